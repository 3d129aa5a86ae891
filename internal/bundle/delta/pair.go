package delta

import (
	"slices"
	"strings"
	"unicode"
)

// This file finds the earlier version of a file, among all that the other side will have by then.

const (
	// These bound the catalogue's memory and time. Beyond them, only gain is lost.
	maxCatalogued = 1_000_000
	maxSamples    = 2_000_000
	maxOfAName    = 64
	maxOfASample  = 4
)

// catalogue has the files of the sources that have been read.
type catalogue struct {
	count    int
	byName   map[string][]*item
	byStem   map[string][]*item // by the name without its digits, which may be a version
	bySum    map[uint64]*item
	bySample map[uint32][]*item
}

func newCatalogue() *catalogue {
	return &catalogue{
		byName: map[string][]*item{}, byStem: map[string][]*item{}, bySum: map[uint64]*item{},
		bySample: map[uint32][]*item{},
	}
}

func (c *catalogue) add(items ...*item) {
	for _, i := range items {
		if c.count++; c.count > maxCatalogued && i.size() < largeFile {
			continue
		}

		stem := withoutDigits(i.name)
		c.byName[i.name], c.byStem[stem] = withLatest(c.byName[i.name], i, maxOfAName), withLatest(c.byStem[stem], i, 4)
		if c.bySum[i.sum] == nil {
			c.bySum[i.sum] = i
		}
		for _, sample := range i.samples {
			if len(c.bySample) < maxSamples {
				c.bySample[sample] = withLatest(c.bySample[sample], i, maxOfASample)
			}
		}
	}
}

// withLatest keeps the first half of a full list, since the base's files come first, and then the latest.
func withLatest(list []*item, i *item, limit int) []*item {
	if len(list) == limit {
		list = slices.Delete(list, limit/2, limit/2+1)
	}
	return append(list, i)
}

func withoutDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, name)
}

// match is an earlier file, with how much of the new one it seems to have.
type match struct {
	*item
	// likeness is from 0 to 1, and more for a file of the same name, or with the same content.
	likeness float64
}

// find prefers, among equals, a file of the source near, and then the one that is nearest in size.
func (c *catalogue) find(wanted *item, near *source) (best match) {
	shared := map[*item]int{}
	var candidates []*item
	for _, sample := range wanted.samples {
		for _, other := range c.bySample[sample] {
			if shared[other]++; shared[other] == 1 {
				candidates = append(candidates, other)
			}
		}
	}

	// A common sample lists only a few of its files, so those of the same name are counted in full.
	for _, other := range c.byName[wanted.name] {
		shared[other] = countShared(wanted.samples, other.samples)
	}
	candidates = slices.Concat(c.byName[wanted.name], c.byStem[withoutDigits(wanted.name)], candidates)
	if same := c.bySum[wanted.sum]; same != nil {
		candidates = append(candidates, same)
	}

	distance := func(i *item) int64 { return max(i.size()-wanted.size(), wanted.size()-i.size()) }
	for _, other := range candidates {
		found := match{other, likenessOf(wanted, other, shared[other])}
		isNearer := best.item != nil && best.source != near &&
			(other.source == near || distance(other) < distance(best.item))
		if found.likeness > best.likeness || (found.likeness == best.likeness && isNearer) {
			best = found
		}
	}
	return best
}

func countShared(samples, sorted []uint32) (count int) {
	for _, sample := range samples {
		if _, isShared := slices.BinarySearch(sorted, sample); isShared {
			count++
		}
	}
	return count
}

func likenessOf(wanted, other *item, sharedSamples int) float64 {
	const ofSameContent, ofSameName, ofSameStem, fewestSamples = 10, 0.02, 0.01, 4

	likeness := float64(sharedSamples) / float64(max(len(wanted.samples), fewestSamples))
	likeness = min(likeness, float64(other.size())/float64(max(wanted.size(), 1)))
	switch {
	case other.sum == wanted.sum && other.size() == wanted.size():
		likeness = ofSameContent
	case wanted.size() < largeFile && other.size() > groupSize/4: // It would crowd out the group's other files.
		return 0
	}

	switch {
	case other.name == wanted.name: // A program's own last version is worth more than its samples tell.
		return likeness*2 + ofSameName
	case withoutDigits(other.name) == withoutDigits(wanted.name):
		return likeness + ofSameStem
	default:
		return likeness
	}
}
