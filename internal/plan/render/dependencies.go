package render

// This file adds the dependencies that a chart's directory lacks, as `helm dependency build` would.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const buildDependencies = "run `helm dependency build` in the chart"

// dependency is an entry of Chart.yaml, or of Chart.lock.
type dependency struct{ name, version, repository string }

func dependenciesIn(doc yamldoc.Node) []dependency {
	var all []dependency
	for _, item := range doc.Get("dependencies").Items() {
		field := func(key string) string { return item.Get(key).Text() }
		all = append(all, dependency{field("name"), field("version"), field("repository")})
	}
	return all
}

func (d dependency) isLocal() bool { return strings.HasPrefix(d.repository, "file://") }

// dirFrom returns where a local dependency of the chart in a directory lies.
func (d dependency) dirFrom(parent string) string {
	dir := filepath.FromSlash(strings.TrimPrefix(d.repository, "file://"))
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(parent, dir)
}

// lockedIn returns a remote dependency at the first locked version that still fits it.
func (d dependency) lockedIn(locked []dependency) dependency {
	for _, entry := range locked {
		fits := checkVersion(project.Chart{Version: d.version}, entry.version) == nil
		if fits && !d.isLocal() && entry.name == d.name && entry.repository == d.repository {
			return entry
		}
	}
	return d
}

// missing returns the dependencies that are not in charts/. As for helm, only their names count.
func (files chartFiles) missing() ([]dependency, error) {
	list := func(name, olderName string) ([]dependency, error) {
		doc, err := files.parse(name)
		older, errOlder := files.parse(olderName)
		if older.Get("dependencies").Exists() {
			doc = older
		}
		return dependenciesIn(doc), cmp.Or(err, errOlder)
	}
	wanted, err := list(chartFile, "requirements.yaml")
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	locked, err := list("Chart.lock", "requirements.lock")

	present := files.subchartNames()
	var missing []dependency
	for i, d := range wanted {
		if !slices.Contains(present, d.name) {
			// One chart may stand twice, under two aliases. The lock has them in the same order.
			missing = append(missing, d.lockedIn(slices.Concat(locked[min(i, len(locked)):], locked)))
		}
	}
	return missing, err
}

// subchartNames leaves out those that cannot be read, which helm reports.
func (files chartFiles) subchartNames() []string {
	var names []string
	for _, file := range files {
		if isArchive, _ := path.Match("charts/[^._]*.tgz", file.Name); isArchive {
			metadata, _ := chart.Describe(file.Data)
			names = append(names, metadata.Name)
		} else if isUnpacked, _ := path.Match("charts/[^._]*/"+chartFile, file.Name); isUnpacked {
			metadata, _ := chartFiles{file}.parse(file.Name)
			names = append(names, metadata.Get("name").Text())
		}
	}
	return names
}

// dependencyBuilder completes one chart.
type dependencyBuilder struct {
	reader *dirReader
	// fetch is nil to pass over remote dependencies.
	fetch func(context.Context, chart.Origin) ([]byte, error)

	// dirs are those of the file:// dependencies. hasPrivate: other users may not read one of their files.
	dirs       []string
	hasPrivate bool
}

// DependencyDirs returns the directories of the file:// dependencies that are rendered with a local chart.
func DependencyDirs(ctx context.Context, dir string) ([]string, error) {
	if !input.IsDir(dir) {
		return nil, nil
	}

	builder := dependencyBuilder{reader: &dirReader{}}
	files, err := builder.reader.read(dir)
	if err == nil {
		_, err = builder.complete(ctx, files, []string{dir})
	}
	return builder.dirs, err
}

// complete returns a chart's files with more below charts/. chain has the directories that lead to it, and its own.
func (b *dependencyBuilder) complete(ctx context.Context, files chartFiles, chain []string) (chartFiles, error) {
	missing, err := files.missing()
	if err != nil {
		return nil, err
	}

	files = slices.Clip(files)
	for _, d := range missing {
		var more chartFiles
		if d.isLocal() {
			more, err = b.local(ctx, d, chain)
		} else if b.fetch != nil {
			more, err = b.remote(ctx, d)
		}
		if err != nil {
			return nil, fmt.Errorf("its dependency %s: %w", d.name, err)
		}

		isAdded := func(file input.File) bool { return file.Name == more[0].Name }
		if len(more) > 0 && !slices.ContainsFunc(files, isAdded) {
			files = append(files, more...)
		}
	}
	return files, nil
}

func (b *dependencyBuilder) remote(ctx context.Context, d dependency) (chartFiles, error) {
	origin := chart.Origin{Chart: d.name, Repo: d.repository, Version: d.version}
	switch {
	case d.repository == "":
		return nil, hint.Errorf("it has no repository, and is not in charts/").Hint("put it there")
	case !strings.Contains(d.repository, "://"):
		return nil, hint.Errorf("its repository %.100q is an alias, which only your helm knows", d.repository).
			Hint("write the repository's URL in its place, or " + buildDependencies)
	case strings.HasPrefix(d.repository, "oci://"):
		origin = chart.Origin{Chart: origin.Address(), Version: d.version}
	}

	archive, err := b.fetch(ctx, origin)
	if err != nil {
		return nil, err
	}
	if b.reader.bytes += len(archive); b.reader.bytes > input.MaxInput {
		return nil, input.TooLarge("the chart with its dependencies", input.MaxInput)
	}
	place, err := d.placeOf(filesOfArchive(bytes.NewReader(archive)))
	return chartFiles{{Name: place + ".tgz", Data: archive}}, err
}

func (b *dependencyBuilder) local(ctx context.Context, d dependency, chain []string) (chartFiles, error) {
	dir := d.dirFrom(chain[len(chain)-1])
	switch {
	case slices.ContainsFunc(chain, func(other string) bool { return input.SameFile(dir, other) }):
		return nil, hint.Errorf("the chart in %s depends on itself", dir).Hint("remove one dependency of the cycle")
	case len(chain) > maxDepth:
		return nil, hint.Errorf("the dependencies have over %d levels", maxDepth).Hint(buildDependencies)
	}

	files, err := b.reader.read(dir)
	place, err := d.placeOf(files, err)
	if err != nil {
		return nil, err
	}
	b.dirs = set.Add(b.dirs, dir)
	b.hasPrivate = b.hasPrivate || slices.ContainsFunc(files, func(file input.File) bool {
		return input.IsPrivate(dir, filepath.Join(dir, file.Name))
	})

	whole, err := b.complete(ctx, files, append(slices.Clip(chain), dir))
	for i := range whole {
		whole[i].Name = place + "/" + whole[i].Name
	}
	return whole, err
}

// placeOf returns charts/NAME-VERSION, if the files were read and are those of the dependency. helm would apply no
// alias and no condition to another chart.
func (d dependency) placeOf(files chartFiles, errRead error) (string, error) {
	var found Chart
	if err := found.setName(files, errRead); err != nil {
		return "", err
	}

	base := found.Name + "-" + found.Version
	if found.Name != d.name || strings.ContainsAny(base, `/\`) {
		return "", hint.Errorf("the chart there is %.200q", base).Hint("correct the dependency's name or repository")
	}
	return "charts/" + base, checkVersion(project.Chart{Version: d.version}, found.Version)
}
