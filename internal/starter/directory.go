package starter

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

const wholeDirectory = "."

// directory is the files of the working directory, sorted by what a project can do with them.
type directory struct {
	configs, lists, manifests []string
	// unread are files that --manifests warns of. loose ones name images, and have no Kubernetes object.
	unread, loose []string
	// broken is the error of a file that is another tool's, such as JSON with comments.
	broken error
}

// FromDirectory adds what the working directory holds to the settings that the user has given.
func FromDirectory(given project.Settings) (*Project, error) {
	sources, err := intake.Sources(wholeDirectory)
	if err != nil && !errors.Is(err, intake.ErrNoYAML) {
		return nil, hint.Wrap(err).Hint("run init in a directory that has only the cluster's files")
	}

	var d directory
	for _, source := range sources {
		if err := d.add(source); err != nil {
			return nil, badFile(err)
		}
	}

	p := &Project{Settings: given}
	if err := p.takeConfig(&d); err != nil {
		return nil, err
	}
	p.takeAddOns(&d)
	if slices.Contains(p.Manifests, wholeDirectory) && d.broken != nil {
		return nil, badFile(d.broken)
	}
	if len(p.Arch) == 0 {
		p.Arch = []string{runtime.GOARCH}
	}
	return p, nil
}

func badFile(err error) error {
	return hint.Wrap(err).Hint("correct that file or move it away, and run init again")
}

func (d *directory) add(source intake.Source) error {
	path := source.Path
	switch {
	case isImageList(path) && !isHidden(path):
		return d.addList(path)
	case source.Form == intake.Plain:
		return d.addPlain(path)
	case source.Form == intake.Unread:
		d.unread = append(d.unread, path)
	case source.Form != intake.Irrelevant:
		d.manifests = append(d.manifests, path)
	}

	// If the directory is itself a chart, a config in it is no part of that.
	if filepath.Dir(path) == wholeDirectory && !isHidden(path) && input.IsRegular(path) {
		file, _ := input.ReadFile(path, input.MaxSettings) // A larger file is no config.
		return d.addConfig(path, file)
	}
	return nil
}

func isHidden(path string) bool { return path != wholeDirectory && strings.HasPrefix(path, ".") }

// isImageList is true for a name such as images.txt.
func isImageList(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.Contains(name, "image") && slices.Contains([]string{".txt", ".list", ".lst"}, filepath.Ext(name)) &&
		input.IsRegular(path)
}

// addList fails for a list with a bad line, since a project without it would lack the images of the other lines.
func (d *directory) addList(path string) error {
	file, err := input.ReadFile(path, input.MaxSettings)
	if err != nil {
		return err
	}

	d.lists = append(d.lists, path)
	_, err = addon.ParseList(path, file.Data)
	return err
}

// addPlain fails for a Kubernetes file that cannot be read, since a project without it would lack its images.
func (d *directory) addPlain(path string) error {
	file, err := input.ReadFile(path, input.MaxInput)
	if err != nil {
		return err
	}

	if err := d.addConfig(path, file); err != nil || slices.Contains(d.configs, path) {
		return err
	}

	var scan addon.Scan
	source, err := intake.Read(&scan, path, file, false)
	namesImages := len(scan.Uses)+len(scan.Cover)+len(scan.Doubts) > 0
	switch {
	case err != nil && bytes.Contains(input.Decode(file.Data), []byte("apiVersion")):
		return err
	case err != nil:
		d.broken = cmp.Or(d.broken, err)
	case source.Form == intake.Unread:
		d.unread = append(d.unread, path)
	case scan.Objects > kubeadmsDocuments(file):
		d.manifests = append(d.manifests, path)
	case namesImages:
		d.loose = append(d.loose, path)
	}
	return nil
}

// addConfig passes over a file that is no config for `kubeadm init`.
func (d *directory) addConfig(path string, file input.File) error {
	config, err := kubeadm.Parse(file.Name, file.Data)
	switch {
	case err != nil && kubeadmsDocuments(file) > 0:
		return err
	case err == nil && (config.Cluster.Exists() || config.Init.Exists()):
		d.configs = append(d.configs, path)
	}
	return nil
}

func kubeadmsDocuments(file input.File) int {
	if len(file.Data) > input.MaxSettings {
		return 0
	}
	docs, _ := yamldoc.All(file.Name, file.Data) // One that is no YAML has none.
	isOther := func(doc yamldoc.Node) bool { return kubeadm.Identify(doc).Group != kubeadm.Group }
	return len(slices.DeleteFunc(docs, isOther))
}

// takeConfig also settles the version, and keeps the config's patches from being taken for add-ons.
func (p *Project) takeConfig(d *directory) error {
	if p.Config == "" && len(d.configs) > 1 {
		return hint.Errorf("there are several kubeadm configs: %s", phrase.Some(d.configs, 5)).
			Hint("choose one: add --config %s", hint.Word(d.configs[0]))
	}
	if p.Config == "" && len(d.configs) == 1 {
		p.Config = d.configs[0]
	}

	config, request := &kubeadm.Config{}, resolver.Request{Kubernetes: p.K8s, Runtimes: p.Runtimes, AddOnsOnly: true}
	if p.Config != "" {
		file, err := input.ReadFile(p.Config, input.MaxSettings)
		if err != nil {
			return err
		}
		if config, err = kubeadm.Parse(file.Name, file.Data); err != nil {
			return err
		}
		for _, patches := range machine.PatchesOf(file) {
			d.forget(patches)
		}
		request.ConfigName, request.Config = file.Name, file.Data
	}

	// A mistake must not get into a file that a second init would not replace.
	if _, err := resolver.Resolve(request); err != nil {
		return err
	}
	p.AddOnsOnly = slices.ContainsFunc(p.K8s, isDistribution)

	if len(p.K8s) == 0 && !kubeadm.IsExact(config.KubernetesVersion.Text()) {
		p.K8s = []string{release.Known().Last.String()}
		p.warn("no file here gives an exact Kubernetes version, so k8s is the newest known one, %s; "+
			"change it to your cluster's", p.K8s[0])
	}
	return nil
}

func (d *directory) forget(paths []string) {
	for _, list := range []*[]string{&d.manifests, &d.unread, &d.loose} {
		*list = slices.DeleteFunc(*list, func(path string) bool { return slices.Contains(paths, path) })
	}
}

// takeAddOns names whole entries of the directory, so that a file that is added to one later is read too. A file that
// cannot be named as manifests is left to the directory that holds it, so that each command takes its images or warns.
func (p *Project) takeAddOns(d *directory) {
	p.ImagesFrom = d.lists
	for _, path := range d.manifests {
		p.Manifests = set.Add(p.Manifests, topOf(path))
	}
	for _, path := range d.unread {
		p.Manifests = set.Add(p.Manifests, topOf(filepath.Dir(path)))
	}

	switch {
	case len(d.loose) == 0:
	case len(p.Manifests)+len(d.configs) == 0:
		p.warnOf(d.loose, "no Kubernetes object is here, so the images in %s are not taken; list them under image")
	default:
		p.Manifests = []string{wholeDirectory}
	}

	if slices.Contains(p.Manifests, wholeDirectory) {
		p.Manifests = []string{wholeDirectory}
	}
	slices.Sort(p.Manifests)
}

// topOf returns the entry of the working directory that holds a path, or wholeDirectory if a project cannot name that.
func topOf(path string) string {
	switch top, _, _ := strings.Cut(filepath.ToSlash(path), "/"); {
	case strings.HasPrefix(top, "."), top == input.StdinPath, !utf8.ValidString(top):
		return wholeDirectory
	case input.IsDir(top):
		return top + "/"
	default:
		return top
	}
}
