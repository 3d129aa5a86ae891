package deflate

import "math"

// matcher imitates an encoder's choice of tokens.
type matcher interface {
	// predict returns the token at its window's place, where fill has found a byte. It is asked at every token, and
	// after every stored block.
	predict() token
	// release ends the matcher's use.
	release()
}

// method is how a recipe predicts.
type method struct {
	name string
	// newMatcher takes the size of the stream's pieces, which is 0 unless hasPieces.
	newMatcher func(plain *window, pieceSize int) matcher
	hasPieces  bool
	batch      batchLimit
}

// methods are known by their index, which is the first byte of a recipe. New ones go at the end.
//
// "go1.26" is Go's compress/flate up to that release. "go1.27" is the later one, and klauspost/compress, which it
// comes from. "zlib" is GNU gzip and pigz too.
var methods = []method{
	chained("go1.26-6", effort{lazy: 16, nice: 128, tries: 128}),
	chained("go1.26-9", effort{lazy: 258, nice: 258, tries: 4096}),
	chained("go1.26-8", effort{lazy: 128, nice: 258, tries: 1024}),
	chained("go1.26-7", effort{lazy: 32, nice: 128, tries: 256}),
	chained("go1.26-5", effort{lazy: 16, nice: 32, tries: 32}),
	chained("go1.26-4", effort{lazy: 4, nice: 16, tries: 16}),

	chunked("go1.27-6", func() parser { return &twoTables{isThorough: true} }),
	chunked("go1.27-5", func() parser { return &twoTables{} }),
	chunked("go1.27-1", func() parser { return &oneTable{} }),
	chunked("go1.26-1", func() parser { return &snappy{} }),

	chained("zlib-6", effort{isZlib: true, good: 8, lazy: 16, nice: 128, tries: 128}),
	chained("zlib-9", effort{isZlib: true, good: 32, lazy: 258, nice: 258, tries: 4096}),
	chained("zlib-8", effort{isZlib: true, good: 32, lazy: 128, nice: 258, tries: 1024}),
	chained("zlib-7", effort{isZlib: true, good: 8, lazy: 32, nice: 128, tries: 256}),
	chained("zlib-5", effort{isZlib: true, good: 8, lazy: 16, nice: 32, tries: 32}),
	chained("zlib-4", effort{isZlib: true, good: 4, lazy: 4, nice: 16, tries: 16}),
	chained("zlib-3", effort{isZlib: true, skipAbove: 6, nice: 32, tries: 32}),
	chained("zlib-2", effort{isZlib: true, skipAbove: 5, nice: 16, tries: 8}),
	chained("zlib-1", effort{isZlib: true, skipAbove: 4, nice: 8, tries: 4}),

	chained("go1.26-3", effort{skipAbove: 6, nice: 32, tries: 32}),
	chained("go1.26-2", effort{skipAbove: 5, nice: 16, tries: 8}),

	weighed("go1.27-9", effort{lazy: 258, nice: 258, tries: 1024}),
	weighed("go1.27-8", effort{lazy: 30, nice: 40, tries: 64}),
	weighed("go1.27-7", effort{lazy: 12, nice: 16, tries: 24}),
}

func chained(name string, e effort) method {
	return method{
		name:       name,
		newMatcher: func(plain *window, _ int) matcher { return newLazyMatcher(plain, e) },
		batch:      batchLimit{tokens: maxBatch, bytes: math.MaxInt},
	}
}

func chunked(name string, newParser func() parser) method {
	return method{
		name: name,
		newMatcher: func(plain *window, pieceSize int) matcher {
			c := &chunker{plain: plain, newParser: newParser, parser: newParser(), pieceSize: pieceSize}
			return &planMatcher{plain: plain, plan: c.plan}
		},
		hasPieces: true,
		batch:     batchLimit{tokens: maxBatch, bytes: chunkSize},
	}
}

func weighed(name string, e effort) method {
	return method{
		name: name,
		newMatcher: func(plain *window, _ int) matcher {
			return &planMatcher{plain: plain, plan: (&weigher{effort: e, plain: plain}).plan}
		},
		batch: batchLimit{tokens: 1 << 15, bytes: math.MaxInt},
	}
}
