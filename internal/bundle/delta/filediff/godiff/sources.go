package godiff

// This file has the ways to say where a copy comes from.

import "math/bits"

// The ways. Those below recentCount repeat a recent distance.
const (
	recentCount = 4
	nearHome    = iota + recentCount - 1 // a difference from the home distance
	inNewer                              // a distance
	inOld                                // a place
	ways
)

// A copy of homeLength bytes from the old program sets the home distance.
const homeLength = 48

// sources has the distances that are cheap to name.
type sources struct {
	oldSize int32
	recent  [recentCount]int32
	// home is the distance at which the programs last ran side by side.
	home int32
}

func newSources(oldSize int32) sources {
	return sources{oldSize: oldSize, recent: [recentCount]int32{oldSize, 4, 8, 16}, home: oldSize}
}

// cheapest returns the way that an encoder takes, and about how many bits it needs.
func (s *sources) cheapest(at, from int32) (way, cost int) {
	distance := at - from
	for i, recent := range s.recent {
		if distance == recent {
			return i, 2 + i
		}
	}
	if from >= s.oldSize {
		return inNewer, 5 + bits.Len32(uint32(distance))
	}
	if away := bits.Len32(uint32(max(distance-s.home, s.home-distance))); away < 18 {
		return nearHome, 6 + away
	}
	return inOld, 2 + bits.Len32(uint32(s.oldSize))
}

func (s *sources) remember(c copying, way int) {
	moved := min(way, recentCount-1)
	copy(s.recent[1:moved+1], s.recent[:moved])
	s.recent[0] = c.at - c.from
	if c.from < s.oldSize && (way == nearHome || c.length >= homeLength) {
		s.home = c.at - c.from
	}
}
