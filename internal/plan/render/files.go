package render

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Files returns those of a chart that was rendered from a directory, by their paths below it, with any dependencies
// that were added. Otherwise they are those of `helm package`, whose archive itself has other bytes each time.
func (c *Chart) Files(ctx context.Context) ([]input.File, error) {
	if c.completed != nil {
		return c.completed, nil
	}

	dir := c.Dirs[0]
	archive, err := archiveOf(ctx, "package", asArgument(dir))
	if err != nil {
		return nil, hint.Wrap(err).Hint("`helm package %s` has to work here", hint.Path(dir))
	}
	return filesOfArchive(bytes.NewReader(archive))
}

func filesOfArchive(archive io.Reader) ([]input.File, error) {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return nil, hint.Errorf("it is not a chart's archive: %w", err).Hint("check that it is a Helm chart")
	}

	var files []input.File
	for entries := tar.NewReader(io.LimitReader(plain, input.MaxInput)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}

		if header.Typeflag != tar.TypeReg {
			continue
		}

		data, err := io.ReadAll(entries)
		if err != nil {
			return nil, err
		}
		// Each starts with the chart's name. An archive from Windows may have backslashes.
		_, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
		files = append(files, input.File{Name: path.Clean(name), Data: data})
	}
}

// archiveOfFiles does not compress, since the result is read at once.
func archiveOfFiles(files []input.File) ([]byte, error) {
	var archive bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression) // That level exists.
	entries := tar.NewWriter(packer)
	for _, file := range files {
		header := &tar.Header{Name: "chart/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}
		if err := entries.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := entries.Write(file.Data); err != nil {
			return nil, err
		}
	}

	err := cmp.Or(entries.Close(), packer.Close())
	return archive.Bytes(), err
}
