package filediff

// This file has quick looks at files, which save slow work that would gain nothing.

import (
	"bytes"
	"iter"

	"github.com/cespare/xxhash/v2"
)

// minSampled is the size below which the slow work is quick enough.
const minSampled = 256 << 10

// isCompressible reports whether samples of the data shrink by a fiftieth.
func isCompressible(data []byte) bool {
	const samples, sampleSize = 32, 4 << 10
	if len(data) < minSampled {
		return true
	}

	var buffer []byte
	saved := 0
	for i := range samples {
		buffer = quickEncoder().EncodeAll(data[i*(len(data)/samples):][:sampleSize], buffer[:0])
		saved += max(sampleSize-len(buffer), 0)
	}
	return saved > samples*sampleSize/50
}

// areRelated reports whether a search of old may pay. It is slowest where it finds nothing, as in two compressed files.
func areRelated(old, newer []byte) bool {
	if len(old) == 0 || isCompressible(newer) {
		return len(old) > 0
	}

	inOld := map[uint64]bool{}
	for anchor := range anchors(old) {
		inOld[anchor] = true
	}
	all, shared := 0, 0
	for anchor := range anchors(newer) {
		all++
		if inOld[anchor] {
			shared++
		}
	}
	return shared*100 >= all
}

// anchors yields hashes of places that their content picks: in random data, one in 4096.
func anchors(data []byte) iter.Seq[uint64] {
	const first, size, minGap = 0xa7, 16, 256
	return func(yield func(uint64) bool) {
		for {
			at := bytes.IndexByte(data, first)
			if at < 0 || at+minGap > len(data) {
				return
			}
			if data = data[at+1:]; data[0]%16 != 0 {
				continue
			}
			if !yield(xxhash.Sum64(data[:size])) {
				return
			}
			data = data[minGap-1:]
		}
	}
}
