package console

import (
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/imgprep/imgprep/internal/progress"
)

const barWidth = 30

// bars is one progress bar for each image.
type bars struct {
	display *mpb.Progress
	byImage map[string]*imageBar
}

type imageBar struct {
	*mpb.Bar
	total int64
}

// Progress returns nil if the console shows no bars. EndProgress must follow.
func (c *Console) Progress() progress.Tracker {
	if !c.showsBars {
		return nil
	}

	return func(image string, size int64) progress.Report {
		bar := c.addLayer(image, size)
		var reported atomic.Int64
		return func(done int64) { bar.IncrInt64(done - reported.Swap(done)) }
	}
}

// addLayer adds a layer's size to its image's bar.
func (c *Console) addLayer(image string, size int64) *mpb.Bar {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.bars == nil {
		display := mpb.New(mpb.WithOutput(c.out), mpb.WithWidth(barWidth))
		c.bars = &bars{display: display, byImage: map[string]*imageBar{}}
	}

	bar := c.bars.of(image)
	bar.total += size
	bar.SetTotal(bar.total, false)
	return bar.Bar
}

func (b *bars) of(image string) *imageBar {
	if b.byImage[image] == nil {
		name := mpb.PrependDecorators(decor.Name(image, decor.WCSyncSpaceR))
		counters := mpb.AppendDecorators(decor.CountersKibiByte("% .1f / % .1f"))
		b.byImage[image] = &imageBar{Bar: b.display.AddBar(0, name, counters)}
	}
	return b.byImage[image]
}

// EndProgress takes the bars off the screen.
func (c *Console) EndProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.bars == nil {
		return
	}
	for _, bar := range c.bars.byImage {
		bar.Abort(true)
	}
	c.bars.display.Wait()
	c.bars = nil
}
