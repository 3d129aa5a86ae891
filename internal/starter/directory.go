package starter

import (
	"bytes"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
)

// directory is the files of the working directory, sorted by what a project can do with them.
type directory struct {
	configs, lists, manifests []string
	unread                    []intake.Source
}

// FromDirectory adds what the working directory holds to the settings that the user has given.
func FromDirectory(given project.Settings) (*Project, error) {
	sources, err := intake.Sources(".")
	if err != nil && !errors.Is(err, intake.ErrNoYAML) {
		return nil, hint.Wrap(err).Hint("run init in a directory that has only the cluster's files")
	}

	var d directory
	for _, source := range sources {
		if err := d.add(source); err != nil {
			return nil, hint.Wrap(err).Hint("correct that file or move it away, and run init again")
		}
	}

	p := &Project{Settings: given}
	if err := p.takeConfig(&d); err != nil {
		return nil, err
	}
	p.takeAddOns(&d)
	if len(p.Arch) == 0 {
		p.Arch = []string{runtime.GOARCH}
	}
	return p, nil
}

func (d *directory) add(source intake.Source) error {
	switch path := source.Path; {
	case path != "." && strings.HasPrefix(path, "."): // It is another tool's, as .github is.
	case isImageList(path):
		return d.addList(path)
	case source.Form == intake.Irrelevant:
	case source.Form == intake.Unread:
		d.unread = append(d.unread, source)
	case source.Form == intake.Plain:
		return d.addPlain(path)
	default:
		d.manifests = append(d.manifests, path)
	}
	return nil
}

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

	config, err := kubeadm.Parse(file.Name, file.Data)
	switch {
	case err != nil && hasKubeadmsDocument(file):
		return err
	case err != nil:
	case config.Cluster.Exists() || config.Init.Exists():
		d.configs = append(d.configs, path)
		return nil
	case config.Join.Exists() || config.Upgrade.Exists():
		return nil
	}

	var scan addon.Scan
	switch source, err := intake.Read(&scan, path, file, false); {
	case err != nil && bytes.Contains(input.Decode(file.Data), []byte("apiVersion")):
		return err
	case err != nil:
		return nil //nolint:nilerr // It is another tool's, such as JSON with comments.
	case source.Form == intake.Unread:
		d.unread = append(d.unread, source)
	case scan.Objects > 0:
		d.manifests = append(d.manifests, path)
	}
	return nil
}

func hasKubeadmsDocument(file input.File) bool {
	if len(file.Data) > input.MaxSettings {
		return false
	}
	docs, _ := yamldoc.All(file.Name, file.Data) // One that is no YAML has none.
	return slices.ContainsFunc(docs, func(doc yamldoc.Node) bool {
		return kubeadm.Identify(doc).Group == kubeadm.Group
	})
}

// takeConfig also settles the version, and keeps the config's patches from being taken for add-ons.
func (p *Project) takeConfig(d *directory) error {
	if p.Config == "" && len(d.configs) > 1 {
		return hint.Errorf("there are several kubeadm configs: %s", phrase.Some(d.configs, 5)).
			Hint("choose one, as in `imgprep init --config %s`", hint.Word(d.configs[0]))
	}
	if p.Config == "" && len(d.configs) == 1 {
		p.Config = d.configs[0]
	}

	config := &kubeadm.Config{}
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
	}

	if len(p.K8s) == 0 && !kubeadm.IsExact(config.KubernetesVersion.Text()) {
		p.K8s = []string{release.Known().Last.String()}
		p.warn("no file here gives an exact Kubernetes version, so k8s is the newest known one, %s; "+
			"change it to your cluster's", p.K8s[0])
	}
	return nil
}

func (d *directory) forget(paths []string) {
	d.manifests = slices.DeleteFunc(d.manifests, func(path string) bool { return slices.Contains(paths, path) })
	d.unread = slices.DeleteFunc(d.unread, func(s intake.Source) bool { return slices.Contains(paths, s.Path) })
}

// takeAddOns names whole entries of the directory, so that a file that is added to one later is read too.
func (p *Project) takeAddOns(d *directory) {
	p.ImagesFrom = d.lists
	for _, path := range d.manifests {
		p.Manifests = set.Add(p.Manifests, topOf(path))
	}
	if slices.Contains(p.Manifests, ".") { // The directory itself is a chart or a kustomization.
		p.Manifests = []string{"."}
		return
	}

	for _, source := range d.unread {
		if top := topOf(source.Path); top != source.Path { // Each command will then warn of the file.
			p.Manifests = set.Add(p.Manifests, top)
		} else {
			p.warn("%s is not in the project: %s", source.Path, source.Why)
		}
	}
	slices.Sort(p.Manifests)
}

// topOf returns the entry of the working directory that holds a path.
func topOf(path string) string {
	top, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	if top != "." && input.IsDir(top) {
		return top + "/"
	}
	return top
}
