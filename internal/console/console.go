// Package console writes notes, warnings, errors and progress bars to standard error.
package console

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/progress"
)

// Console is standard error: notes, and on a terminal a bar for each image.
type Console struct {
	mu      sync.Mutex
	display *mpb.Progress
	bars    map[string]*imageBar
}

type imageBar struct {
	*mpb.Bar
	total int64
}

// Say writes one line of a kind: note, warning, error or hint.
func (c *Console) Say(kind, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var to io.Writer = os.Stderr
	if c.display != nil {
		to = c.display // It prints above the bars.
	}
	_, _ = fmt.Fprintf(to, "imgprep: %s: %s\n", kind, escape.Line(fmt.Sprintf(format, args...)))
}

// Note says what was assumed or done.
func (c *Console) Note(format string, args ...any) { c.Say("note", format, args...) }

// Warn says what may go wrong later.
func (c *Console) Warn(format string, args ...any) { c.Say("warning", format, args...) }

// Progress returns nil unless standard error is a terminal. EndProgress must follow.
func (c *Console) Progress() progress.Tracker {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func(image string, size int64) progress.Report {
		bar := c.grow(image, size)
		var last atomic.Int64
		return func(done int64) { bar.IncrInt64(done - last.Swap(done)) }
	}
}

func (c *Console) grow(image string, size int64) *mpb.Bar {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.display == nil {
		c.display, c.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30)), map[string]*imageBar{}
	}
	bar := c.bars[image]
	if bar == nil {
		bar = &imageBar{Bar: c.display.AddBar(0,
			mpb.PrependDecorators(decor.Name(image, decor.WCSyncSpaceR)), mpb.AppendDecorators(decor.CountersKibiByte("% .1f / % .1f")))}
		c.bars[image] = bar
	}
	bar.total += size
	bar.SetTotal(bar.total, false)
	return bar.Bar
}

// EndProgress takes the bars off the screen.
func (c *Console) EndProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.display == nil {
		return
	}
	for _, bar := range c.bars {
		bar.Abort(true)
	}
	c.display.Wait()
	c.display = nil
}
