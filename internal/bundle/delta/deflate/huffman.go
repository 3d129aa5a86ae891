package deflate

// This file gives the word lengths of a Huffman code from the counts of its symbols. Many codes are equally good, so
// each function settles ties as one family of encoders does. Its results may never change.

import "slices"

// sortedLeaves returns count<<16 | symbol for each symbol that is used.
func sortedLeaves(counts []int) []int {
	leaves := make([]int, 0, len(counts))
	for symbol, count := range counts {
		if count > 0 {
			leaves = append(leaves, count<<16|symbol)
		}
	}
	slices.Sort(leaves)
	return leaves
}

// lengthsByMerging is the package-merge algorithm. A package goes before a symbol of the same weight, and of two
// symbols with the same count the lower never has the shorter word.
func lengthsByMerging(counts []int, limit int) []byte {
	leaves := sortedLeaves(counts)
	lengths := make([]byte, len(counts))
	if len(leaves) <= 2 {
		for _, leaf := range leaves {
			lengths[leaf&0xffff] = 1
		}
		return lengths
	}

	levels := make([][]int32, min(limit, len(leaves)-1))
	var below []int32
	for i := range levels {
		levels[i] = mergeLevel(leaves, below)
		below = levels[i]
	}

	// Each leaf among the items that a level gives makes its symbol's word one bit longer.
	taken := 2*len(leaves) - 2
	for _, level := range slices.Backward(levels) {
		takenLeaves := 0
		for _, item := range level[:taken] {
			takenLeaves += int(item & 1)
		}
		for _, leaf := range leaves[:takenLeaves] {
			lengths[leaf&0xffff]++
		}
		taken = 2 * (taken - takenLeaves)
	}
	return lengths
}

// mergeLevel sorts the leaves among the pairs of the level below. An item is its weight<<1, plus 1 for a leaf.
func mergeLevel(leaves []int, below []int32) []int32 {
	level := make([]int32, 0, len(leaves)+len(below)/2)
	for len(leaves) > 0 || len(below) >= 2 {
		if len(below) >= 2 {
			if pair := below[0]>>1 + below[1]>>1; len(leaves) == 0 || int(pair) <= leaves[0]>>16 {
				level, below = append(level, pair<<1), below[2:]
				continue
			}
		}
		level, leaves = append(level, int32(leaves[0]>>16)<<1|1), leaves[1:]
	}
	return level
}

// lengthsByQueues is Huffman's algorithm with a symbol before a subtree of the same weight. If a word is then too
// long, it is lengthsByMerging.
func lengthsByQueues(counts []int, limit int) []byte {
	leaves := sortedLeaves(counts)
	if len(leaves) <= 2 {
		return lengthsByMerging(counts, limit)
	}

	// The nodes are the leaves, followed by the subtrees in the order in which they are made.
	weights, parents := make([]int, 2*len(leaves)-1), make([]int, 2*len(leaves)-1)
	for i, leaf := range leaves {
		weights[i] = leaf >> 16
	}
	nextLeaf, nextTree := 0, len(leaves)
	for taken := range len(weights) - 1 {
		parent, queue := len(leaves)+taken/2, &nextTree
		if nextLeaf < len(leaves) && (nextTree == parent || weights[nextLeaf] <= weights[nextTree]) {
			queue = &nextLeaf
		}
		parents[*queue] = parent
		weights[parent] += weights[*queue]
		*queue++
	}

	depths := make([]byte, len(weights))
	for node := len(weights) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	if int(depths[0]) > limit {
		return lengthsByMerging(counts, limit)
	}
	lengths := make([]byte, len(counts))
	for i, leaf := range leaves {
		lengths[leaf&0xffff] = depths[i]
	}
	return lengths
}

// subtree is a symbol, or from len(counts) on the parent of two others.
type subtree struct {
	id, weight, height int
}

func (a subtree) goesBefore(b subtree) bool {
	return a.weight < b.weight || a.weight == b.weight && a.height <= b.height
}

// forest is a binary heap. The order of equal subtrees depends on exactly how it sifts.
type forest []subtree

func (f forest) siftDown(at int) {
	for child := 2*at + 1; child < len(f); at, child = child, 2*child+1 {
		if child+1 < len(f) && f[child+1].goesBefore(f[child]) {
			child++
		}
		if f[at].goesBefore(f[child]) {
			return
		}
		f[at], f[child] = f[child], f[at]
	}
}

// newForest adds unused symbols if fewer than two are used.
func newForest(counts []int) forest {
	f := make(forest, 0, len(counts))
	highest := -1
	for symbol, count := range counts {
		if count > 0 {
			f, highest = append(f, subtree{id: symbol, weight: count}), symbol
		}
	}
	for len(f) < 2 {
		added := 0
		if highest < 2 {
			highest++
			added = highest
		}
		f = append(f, subtree{id: added, weight: 1})
	}

	for at := len(f)/2 - 1; at >= 0; at-- {
		f.siftDown(at)
	}
	return f
}

// lengthsByHeap is Huffman's algorithm, followed by a repair of the words that are too long.
func lengthsByHeap(counts []int, limit int) []byte {
	parents := make([]int, 2*len(counts))
	joined := make([]int, 0, len(parents)) // the lightest first

	for f, parent := newForest(counts), len(counts); len(f) > 1; parent++ {
		first := f[0]
		f[0], f = f[len(f)-1], f[:len(f)-1]
		f.siftDown(0)
		second := f[0]
		f[0] = subtree{id: parent, weight: first.weight + second.weight, height: max(first.height, second.height) + 1}
		f.siftDown(0)

		parents[first.id], parents[second.id] = parent, parent
		joined = append(joined, first.id, second.id)
	}

	depths := make([]byte, len(parents))
	tooDeep := 0
	for _, id := range slices.Backward(joined) {
		depth := int(depths[parents[id]]) + 1
		tooDeep += bit(depth > limit)
		depths[id] = byte(min(depth, limit))
	}

	lengths := depths[:len(counts)]
	if tooDeep > 0 {
		symbols := slices.DeleteFunc(joined, func(id int) bool { return id >= len(counts) })
		makeRoom(lengths, symbols, limit, tooDeep)
	}
	return lengths
}

// makeRoom lengthens other words for those that were cut to the limit, and deals the lengths out again.
func makeRoom(lengths []byte, lightestFirst []int, limit, tooDeep int) {
	var words [maxCodeLength + 1]int
	for _, symbol := range lightestFirst {
		words[lengths[symbol]]++
	}

	for ; tooDeep > 0; tooDeep -= 2 {
		length := limit - 1
		for words[length] == 0 {
			length--
		}
		words[length]--
		words[length+1] += 2
		words[limit]--
	}

	length := limit
	for _, symbol := range lightestFirst {
		for words[length] == 0 {
			length--
		}
		words[length]--
		lengths[symbol] = byte(length)
	}
}
