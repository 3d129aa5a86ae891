// Package project holds what the user asks for: the request keys, as flags and as imgprep.yaml.
package project

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// FileName is the project file's name.
const FileName = "imgprep.yaml"

// Settings is the request flags as data. Each key of a project file is the name of its flag.
type Settings struct {
	K8s             []string `json:"k8s,omitempty" yaml:"k8s,omitempty,flow"`
	Kubeadm         string   `json:"kubeadm,omitempty" yaml:"kubeadm,omitempty"`
	Config          string   `json:"config,omitempty" yaml:"config,omitempty"`
	ImageRepository string   `json:"image-repository,omitempty" yaml:"image-repository,omitempty"`
	Runtime         string   `json:"runtime,omitempty" yaml:"runtime,omitempty"`
	SandboxImage    string   `json:"sandbox-image,omitempty" yaml:"sandbox-image,omitempty"`
	NoCover         bool     `json:"no-cover,omitempty" yaml:"no-cover,omitempty"`
	AsKubeadm       bool     `json:"as-kubeadm,omitempty" yaml:"as-kubeadm,omitempty"`
	Arch            []string `json:"arch,omitempty" yaml:"arch,omitempty,flow"`
	Role            string   `json:"role,omitempty" yaml:"role,omitempty"`
	Image           []string `json:"image,omitempty" yaml:"image,omitempty"`
	ImagesFrom      []string `json:"images-from,omitempty" yaml:"images-from,omitempty"`
	Manifests       []string `json:"manifests,omitempty" yaml:"manifests,omitempty"`
}

// Field points at one setting of a Settings. Just one of its pointers is set.
type Field struct {
	Text   *string
	List   *[]string
	Switch *bool
}

// Fields returns the settings by key.
func (r *Settings) Fields() map[string]Field {
	return map[string]Field{
		"k8s": {List: &r.K8s}, "kubeadm": {Text: &r.Kubeadm}, "config": {Text: &r.Config},
		"image-repository": {Text: &r.ImageRepository}, "runtime": {Text: &r.Runtime}, "sandbox-image": {Text: &r.SandboxImage},
		"no-cover": {Switch: &r.NoCover}, "as-kubeadm": {Switch: &r.AsKubeadm}, "arch": {List: &r.Arch}, "role": {Text: &r.Role},
		"image": {List: &r.Image}, "images-from": {List: &r.ImagesFrom}, "manifests": {List: &r.Manifests},
	}
}

// Override replaces the settings of the given keys with other's.
func (r *Settings) Override(other *Settings, keys []string) {
	mine, theirs := r.Fields(), other.Fields()
	for _, key := range keys {
		switch to, from := mine[key], theirs[key]; {
		case to.Text != nil:
			*to.Text = *from.Text
		case to.List != nil:
			*to.List = *from.List
		default:
			*to.Switch = *from.Switch
		}
	}
}

// KubeadmIsPath reports whether Kubeadm names a binary, and not a version.
func (r *Settings) KubeadmIsPath() bool {
	return strings.ContainsAny(r.Kubeadm, `/\`) || strings.HasPrefix(r.Kubeadm, "kubeadm")
}

// Parse reads the content of a project file.
func Parse(file string, data []byte) (req Settings, err error) {
	fields, seen := req.Fields(), map[string]int{}
	err = yamldoc.Each(file, data, func(doc yamldoc.Node) error {
		if !doc.IsMap() {
			return doc.Errorf("a project file holds KEY: VALUE lines").Hint("start with a line such as `k8s: v1.34.3`")
		}
		for key, value := range doc.Pairs() {
			name := strings.ToLower(key.Text())
			field, known := fields[name]
			if !key.Exists() {
				return doc.Errorf("a key is empty").Hint("the keys are the names of the request flags")
			} else if !known {
				nearest, _ := hint.Nearest(name, slices.Sorted(maps.Keys(fields)))
				if strings.HasPrefix(name, "kubernetes") || name == "version" {
					nearest = "k8s"
				}
				return key.Errorf("unknown key %q", key.Text()).Hint("the nearest key is %q", nearest)
			} else if first, twice := seen[name]; twice {
				return key.Errorf("%s is set again; it is first set at line %d", name, first).Hint("keep one; several values go in a list")
			}
			seen[name] = key.Pos().Line
			if err := field.read(name, value); err != nil {
				return err
			}
		}
		return nil
	})
	return req, err
}

// read takes scalars as they were written, so that 1.30 does not become 1.3.
func (f Field) read(key string, value yamldoc.Node) error {
	var ok bool
	switch {
	case !value.Exists():
	case f.Switch != nil:
		if *f.Switch, ok = value.Bool(); !ok {
			return value.Errorf("%s must be true or false", key).Hint("write it without quotes")
		}
	case f.List != nil && value.IsList():
		for _, item := range value.Items() {
			if err := f.read(key, item); err != nil {
				return err
			}
		}
	case !value.IsScalar():
		return value.Errorf("%s cannot hold this kind of value", key).Hint("give it what the flag --%s takes", key)
	case f.List != nil:
		*f.List = append(*f.List, SplitList(key, value.Text())...)
	default:
		*f.Text = strings.TrimSpace(value.Text())
	}
	return nil
}

// SplitList parts a value at its commas, unless it is a path, which may hold one.
func SplitList(key, value string) (items []string) {
	if key == "images-from" || key == "manifests" || key == "from" {
		return []string{value}
	}
	for item := range strings.SplitSeq(value, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}

// MapPaths returns the request with each of its paths passed through to.
func (r *Settings) MapPaths(to func(string) string) Settings {
	out := *r
	convert := func(path string) string {
		if path == "" || path == "-" {
			return path
		}
		return to(path)
	}
	if out.Config = convert(r.Config); r.KubeadmIsPath() && r.Kubeadm != filepath.Base(r.Kubeadm) {
		if out.Kubeadm = convert(r.Kubeadm); out.Kubeadm == filepath.Base(out.Kubeadm) {
			out.Kubeadm = "./" + out.Kubeadm
		}
	}
	for _, list := range []*[]string{&out.ImagesFrom, &out.Manifests} {
		*list = slices.Clone(*list)
		for i, path := range *list {
			(*list)[i] = convert(path)
		}
	}
	return out
}
