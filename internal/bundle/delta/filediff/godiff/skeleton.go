package godiff

// This file codes the new skeleton: before each copy its literals, and then those that are left.

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/arith"
	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"
)

const (
	// Literals are coded in blocks. One of at least minRawBlock bytes may go without a model.
	blockSize, minRawBlock = 4096, 512
	// literalSets are the sets of weights for a class: by a literal's place in its run, and by its nibble.
	literalSets = 3 * 3
	// literalClasses are the regions, then the states of a pc-value table.
	literalClasses = int(goprog.Regions) + 4*6
)

// stepModel is for the copies of one region.
type stepModel struct {
	literals [ways]arith.Number
	way      [ways][3]arith.Choice
	length   [ways]arith.Number
	nearHome arith.Signed
	inNewer  arith.Number
	inOld    arith.Number
}

type skeletonCoder struct {
	*pair
	coder      *arith.Coder
	isEncoding bool

	sources  sources
	lastWay  int
	steps    [goprog.Regions]stepModel
	mixer    *arith.Mixer
	isRaw    arith.Flag
	pcReader pcReader
}

// codeSkeleton fills in p.copies and the new skeleton, unless it encodes them.
func (p *pair) codeSkeleton(ctx context.Context, coder *arith.Coder, isEncoding bool) error {
	at, end := int32(len(p.old.Data)), int32(len(p.both))
	s := &skeletonCoder{
		pair: p, coder: coder, isEncoding: isEncoding, sources: newSources(at),
		mixer: arith.NewMixer(tableBits(len(p.copies)*4, 17), literalClasses*literalSets),
	}

	for i := range p.copies {
		c, model := &p.copies[i], &s.steps[s.region(at)]
		literals := model.literals[s.lastWay].Code(coder, uint32(c.at-at))
		if literals >= uint32(end-at) {
			return errMalformed
		}
		c.at = at + int32(literals)
		if err := s.codeLiterals(ctx, at, c.at); err != nil {
			return err
		}
		if err := s.codeCopy(c, model, literals); err != nil {
			return err
		}
		at = c.at + c.length
	}
	return s.codeLiterals(ctx, at, end)
}

// tableBits sizes a table for that many entries.
func tableBits(entries, most int) int { return min(max(bits.Len(uint(entries)), 14), most) }

func (s *skeletonCoder) region(at int32) goprog.Region {
	return s.newer.RegionAt(uint32(at - s.sources.oldSize))
}

func (s *skeletonCoder) codeCopy(c *copying, model *stepModel, literals uint32) error {
	way, _ := s.sources.cheapest(c.at, c.from)
	way = model.way[s.lastWay][min((literals+3)/4, 2)].Code(s.coder, way)
	switch distance := c.at - c.from; {
	case way < recentCount:
		c.from = c.at - s.sources.recent[way]
	case way == nearHome:
		c.from = c.at - s.sources.home - model.nearHome.Code(s.coder, distance-s.sources.home)
	case way == inNewer:
		c.from = c.at - int32(model.inNewer.Code(s.coder, uint32(distance)))
	case way == inOld:
		c.from = int32(model.inOld.Code(s.coder, uint32(c.from)))
	default:
		return errMalformed
	}

	c.length = int32(model.length[way].Code(s.coder, uint32(c.length)))
	if c.from < 0 || c.from >= c.at || c.length <= 0 || c.length > int32(len(s.both))-c.at || s.coder.IsOverrun() {
		return errMalformed
	}
	s.sources.remember(*c, way)
	s.lastWay = way

	// A copy may overlap its source, and then repeats it.
	for at, end := c.at, c.at+c.length; at < end && !s.isEncoding; {
		at += int32(copy(s.both[at:end], s.both[c.from:at]))
	}
	return nil
}

func (s *skeletonCoder) codeLiterals(ctx context.Context, start, end int32) error {
	for at := start; at < end; {
		if err := check(ctx, s.coder); err != nil {
			return err
		}

		block := s.both[at:min(at+blockSize, end)]
		isRaw := len(block) >= minRawBlock && s.isRaw.Code(s.coder, s.isEncoding && looksRandom(block))
		region := s.region(at)
		for i, literal := range block {
			if isRaw {
				block[i] = byte(s.coder.CodeBits(uint32(literal), 8))
			} else {
				block[i] = s.codeLiteral(at, uint32(min(at-start, 2)), region)
			}
			at++
		}
	}
	return nil
}

// codeLiteral takes how many literals precede this one in its run, up to 2.
func (s *skeletonCoder) codeLiteral(at int32, run uint32, region goprog.Region) byte {
	var before, earlier uint64
	if at >= 16 {
		before, earlier = binary.BigEndian.Uint64(s.both[at-8:]), binary.BigEndian.Uint64(s.both[at-16:])
	}
	// facing is the byte with which the last copy would go on.
	var facing, agreed uint32
	if from := at - s.sources.recent[0]; from > 0 && from < at {
		facing = uint32(s.both[from])
		if s.both[from-1] == byte(before) {
			agreed = 1
		}
	}

	last, column := uint32(before), uint32(at-s.sources.oldSize)
	contexts := arith.Contexts{
		last & 0xff, last & 0xffff, last & 0xffffff, hash(before << 24), facing | (run+agreed*4)<<8,
	}
	class := int(region)
	switch region {
	case goprog.Other, goprog.FuncRecords:
		contexts[0] |= column & 7 << 8
		contexts[3] = column&3 | uint32(earlier>>56)<<8 | uint32(before>>56)<<16
	case goprog.PCTables:
		s.pcReader.catchUp(s.both, at)
		s.pcReader.setContexts(&contexts)
		class = int(goprog.Regions) + int(s.pcReader.phase()+4*s.pcReader.style)
	default:
	}
	if run == 0 && region != goprog.PCTables {
		contexts[0] |= (facing + 1) << 16
	}

	literal, prefix, set := uint32(s.both[at]), uint32(region)<<8, class*literalSets+int(run)*3
	high := s.mixer.Code(s.coder, &contexts, prefix, set, literal>>4)
	if set++; high == facing>>4 {
		set++
	}
	return byte(high<<4 | s.mixer.Code(s.coder, &contexts, prefix+16+high, set, literal&15))
}

func hash(value uint64) uint32 { return uint32((value ^ value>>29) * 0x9e3779b185ebca87 >> 32) }
