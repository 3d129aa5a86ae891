// Command gzip compresses its standard input with the compress/gzip of the Go release that builds it.
package main

import (
	"compress/gzip"
	"flag"
	"io"
	"log"
	"os"
)

func main() {
	level := flag.Int("level", gzip.DefaultCompression, "from 1 to 9, or -1 for the default")
	flag.Parse()

	w, err := gzip.NewWriterLevel(os.Stdout, *level)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(w, os.Stdin); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
}
