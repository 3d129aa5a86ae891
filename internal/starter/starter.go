// Package starter writes a first imgprep.yaml, from the files of a directory or from a running cluster.
package starter

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Project is one that is still to be written.
type Project struct {
	project.Settings
	// Warnings say what it may lack.
	Warnings []string
	// configMap, if set, is the content of the file that Config names.
	configMap []byte
}

func (p *Project) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// text has the keys that are set, and examples of the usual ones that are not.
func (p *Project) text() []byte {
	var page bytes.Buffer
	page.WriteString("# What to take across the air gap. Most flags of `imgprep list --help-all` are keys here too.\n")
	for _, warning := range p.Warnings {
		fmt.Fprintf(&page, "# Warning: %s\n", escape.Line(warning))
	}

	addList(&page, "k8s", p.K8s, "The Kubernetes version. For an upgrade, list each step.", "")
	if p.Config != "" {
		add(&page, "config", p.Config, "kubeadm's config, which can set the version and change the images' names.")
	}
	if p.ImageRepository != "" {
		add(&page, "image-repository", p.ImageRepository, "kubeadm's imageRepository.")
	}
	if p.AddOnsOnly {
		add(&page, "addons-only", true, "kubeadm did not install this cluster, so none of its images are taken.")
	}
	addList(&page, "arch", p.Arch, "The nodes' architectures.", "")
	if !p.AddOnsOnly {
		addList(&page, "runtime", p.Runtimes, "The nodes' runtimes, which decide the sandbox (pause) image.",
			"[containerd@1.7.28]")
	}
	addList(&page, "sandbox-image", p.SandboxImages,
		"The runtimes' own pause images, and those on the nodes. Remove any that no runtime is set to use.", "")
	addList(&page, "manifests", p.Manifests,
		"Your add-ons: Kubernetes YAML, Helm charts, kustomizations, or a tree for Flux or Argo CD.", "[addons/]")
	addList(&page, "images-from", p.ImagesFrom, "Lists of further images.", "")
	if len(p.Running) > 0 {
		add(&page, "running", p.Running, "The add-ons that were running. Remove a digest to follow its tag.")
	}
	return page.Bytes()
}

// addList writes the example as a comment if there are no items. Without either, it writes nothing.
func addList(page *bytes.Buffer, key string, items []string, comment, example string) {
	switch {
	case len(items) > 0:
		add(page, key, items, comment)
	case example != "":
		fmt.Fprintf(page, "\n# %s\n# %s: %s\n", comment, key, example)
	}
}

func add[T string | bool | []string | []project.Running](page *bytes.Buffer, key string, value T, comment string) {
	fmt.Fprintf(page, "\n# %s\n", comment)
	page.Write(marshal(map[string]T{key: value}))
}

func marshal[T any](value T) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(value) // It holds nothing that YAML lacks.
	return text.Bytes()
}

// RequireNone fails if the working directory has a project already.
func RequireNone() error {
	if _, err := os.Lstat(project.FileName); err == nil {
		return alreadyThere(project.FileName)
	}
	return nil
}

func alreadyThere(path string) error {
	return hint.Errorf("%s exists already, and init replaces no file", path).
		Hint("move it away, or run init in another directory")
}

// Write writes the project into the working directory, and returns the names of the new files.
func (p *Project) Write() (written []string, err error) {
	if saved, _ := os.ReadFile(p.Config); p.configMap != nil && !bytes.Equal(saved, p.configMap) {
		if err := writeNew(p.Config, p.configMap); err != nil {
			return nil, err
		}
		written = []string{p.Config}
	}
	return append([]string{project.FileName}, written...), writeNew(project.FileName, p.text())
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return alreadyThere(path)
	}
	if err != nil {
		return err
	}

	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path) // Half a project would pass for a whole one.
	}
	return err
}
