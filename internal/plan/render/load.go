package render

// This file brings a chart into memory. helm renders a private archive of it, so what is looked at here is all that
// helm sees.

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const (
	chartFile = "Chart.yaml"
	// maxDepth limits the levels of subcharts and of file:// dependencies.
	maxDepth = 10
)

// chartFiles are those of one chart, by their paths below it.
type chartFiles []input.File

// load returns a chart's files, and the Chart without what is rendered.
func (h Helm) load(ctx context.Context, wanted project.Chart, keep Kept) (*Chart, chartFiles, error) {
	if wanted.IsRemote() {
		archive, err := h.archive(ctx, wanted, keep)
		if err != nil {
			return nil, nil, err
		}
		result := &Chart{Archive: archive, Digest: oci.Sum(archive).String()}
		files, err := filesOfArchive(bytes.NewReader(archive))
		return result, files, result.setName(files, err)
	}

	result, reader := &Chart{}, &dirReader{within: h.Within}
	files, err := reader.readChart(wanted.Chart)
	if err := result.setName(files, err); err != nil {
		return nil, nil, err
	}
	if result.Digest, err = DigestOf(wanted.Chart); err != nil || !input.IsDir(wanted.Chart) {
		return result, files, err
	}

	builder := dependencyBuilder{reader: reader, fetch: h.FetchFound}
	whole, err := builder.complete(ctx, files, []string{wanted.Chart})
	result.Dirs = append([]string{wanted.Chart}, builder.dirs...)
	if len(whole) > len(files) {
		result.completed, result.HasPrivateDependency = whole, builder.hasPrivate
	}
	return result, whole, err
}

// readChart takes a directory or an archive.
func (r *dirReader) readChart(path string) (chartFiles, error) {
	if input.IsDir(path) {
		return r.read(path)
	}
	if err := r.requireWithin(path); err != nil {
		return nil, err
	}

	file, err := input.ReadFile(path, input.MaxInput)
	if err != nil {
		return nil, hint.Wrap(err).Hint("give a directory, an archive, an oci:// address, or a name with repo")
	}
	return filesOfArchive(bytes.NewReader(file.Data))
}

// describe returns a local chart's name, version and digest.
func describe(path string) (*Chart, error) {
	result := &Chart{}
	if err := result.setName(new(dirReader).readChart(path)); err != nil {
		return nil, err
	}

	var err error
	result.Digest, err = DigestOf(path)
	return result, err
}

// setName sets the name and the version, unless the files could not be read.
func (c *Chart) setName(files chartFiles, errRead error) error {
	metadata, err := files.parse(chartFile)
	if err := cmp.Or(errRead, err); err != nil {
		return err
	}

	if c.Name, c.Version = metadata.Get("name").Text(), metadata.Get("version").Text(); c.Name == "" {
		return hint.Errorf("it has no Chart.yaml with a name").Hint("check that it is a Helm chart")
	}
	return nil
}

// parse returns an absent value for an absent file.
func (files chartFiles) parse(name string) (yamldoc.Node, error) {
	for _, file := range slices.Backward(files) {
		if file.Name != name {
			continue
		}
		docs, err := yamldoc.All(name, file.Data)
		if len(docs) == 0 {
			return yamldoc.Node{}, err
		}
		return docs[0], err
	}
	return yamldoc.Node{}, nil
}

// unpacked has the files of each subchart's archive in its place. It fails if some may be lacking.
func (files chartFiles) unpacked() (chartFiles, error) {
	type nested struct {
		input.File
		depth int
	}
	var queue []nested
	for _, file := range files {
		queue = append(queue, nested{File: file})
	}

	var all chartFiles
	for size := 0; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if size += len(file.Data); size > input.MaxInput || file.depth > maxDepth {
			return nil, hint.Errorf("its subcharts have over %d levels, or over %d MiB", maxDepth, input.MaxInput>>20).
				Hint("render it with `helm template`, and give that to --manifests")
		}
		if !strings.HasPrefix(file.Name, "charts/") || !strings.HasSuffix(file.Name, ".tgz") {
			all = append(all, file.File)
			continue
		}

		inner, _ := filesOfArchive(bytes.NewReader(file.Data)) // helm reports a subchart's faults.
		for _, innerFile := range inner {
			queue = append(queue, nested{innerFile, file.depth + 1})
		}
	}
	return all, nil
}
