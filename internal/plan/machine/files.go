// Package machine reads the kubeadm settings of a cluster's machines, from configs, Cluster API objects and patches,
// and finds the pods that those bring.
package machine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/patch"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// defaultClusterName is kubeadm's, so a config with this name is like one with none.
const defaultClusterName = "kubernetes"

// Files is what the user's files hold.
type Files struct {
	Machines []*Machine
	// Pods are those of add-ons, and the host's static pods.
	Pods addon.Scan
	// Endpoints are the hosts in Cluster API's Cluster objects, by cluster.
	Endpoints []Endpoint

	// Static are the images of this host's static pods.
	Static []addon.Use

	// ApplyPatches sets these. One of Patched has no name if a patch leaves kubeadm's image as it is.
	Patched  []addon.Use
	Kubelets []KubeletConfig

	owners []owner
	// configMaps are the names of those that were read, and resourceSets the ClusterResourceSets, which refer to them.
	configMaps   []string
	resourceSets []kubeadm.Document
	// copiesAreBeside: a patches directory is looked for beside its config, and not among the arguments.
	copiesAreBeside bool
	// patchCopies are the directories among the files that have the name of a config's patches directory.
	patchCopies []string
}

// Read adds files, each of which is one machine's kubeadm config, holds Cluster API or other Kubernetes objects,
// or is a patch in a copy of the directory that one of the others names.
func (f *Files) Read(files ...input.File) error {
	var mayBePatches []input.File
	for _, file := range files {
		if looksLikePatch(file) {
			mayBePatches = append(mayBePatches, file)
		} else if err := f.readFile(file.Name, file.Data); err != nil {
			return err
		}
	}

	for _, file := range mayBePatches {
		if f.notePatchCopy(file.Name) {
			continue
		}
		if err := f.readFile(file.Name, file.Data); err != nil {
			return err
		}
	}

	f.linkObjects()
	f.doubtResourceSets()
	return nil
}

// looksLikePatch goes by the name, which a static pod may have too. The config of a machine named etcd1 is none.
func looksLikePatch(file input.File) bool {
	if _, hasTarget := patch.TargetOf(filepath.Base(file.Name)); !hasTarget {
		return false
	}

	docs, _ := yamldoc.All(file.Name, file.Data) // Whatever reads the file reports its faults.
	return !slices.ContainsFunc(docs, isKubeadmDocument)
}

func (f *Files) readFile(file string, data []byte) error {
	docs, err := yamldoc.All(file, data)
	if err != nil {
		return err
	}

	before := f.count()
	objects := kubeadm.Flatten(docs...)
	if slices.ContainsFunc(objects, hasKubeadmSettings) {
		config, err := kubeadm.FromNodes(file, docs)
		if err != nil {
			return err
		}

		f.Machines = append(f.Machines, newMachine(file, data, config))
		objects = slices.DeleteFunc(objects, config.Took)
	}

	for _, object := range objects {
		if err := f.readObject(object); err != nil {
			return err
		}
	}
	if f.count() == before {
		return hint.Errorf("%s contains no kubeadm config, Cluster API object or pod", file).
			Hint("give the file that `kubeadm init --config` or `kubeadm join --config` will get")
	}
	return nil
}

// IsEmpty reports whether nothing was read.
func (f *Files) IsEmpty() bool {
	return f.count() == 0 && f.Pods.Objects == 0
}

func isKubeadmDocument(doc yamldoc.Node) bool {
	return kubeadm.Identify(doc).Group == kubeadm.Group
}

func hasKubeadmSettings(object kubeadm.Document) bool {
	return object.Group == kubeadm.Group || kubeadm.IsConfigMap(object.Node)
}

// count is the number of things read so far that a rule can use.
func (f *Files) count() int {
	return len(f.Machines) + len(f.Endpoints) + len(f.Pods.Uses) + len(f.Pods.Cover) + len(f.owners) +
		len(f.Pods.Doubts) + len(f.resourceSets)
}

func newMachine(file string, data []byte, config *kubeadm.Config) *Machine {
	m := &Machine{
		Name:    file,
		Count:   1,
		Cluster: config.Cluster.Node,
		Init:    config.Init.Node,
		Join:    config.Join.Node,
		Upgrade: config.Upgrade.Node,
		// A MasterConfiguration holds the kubelet's settings itself.
		Kubelet: cmp.Or(config.Kubelet.Node, config.Cluster.Get("kubeletConfiguration", "baseConfig")),
		API:     cmp.Or(config.Node.API, config.Cluster.API, config.Upgrade.API),
		File:    data,
		Config:  config,
	}
	if config.IsDerived && !config.IsLive { // The Cluster API objects beside an upgrade are machines of their own.
		m.Cluster = yamldoc.Node{}
	}
	if !m.MainDocument().Exists() || config.IsLive {
		m.Count = 0
	}

	clusterName := m.Cluster.Get("clusterName").Text()
	if clusterName != defaultClusterName {
		m.ClusterName = clusterName
	}
	return m
}

// ReadStaticPods adds the pods that the kubelet will start from its directory. It reads every file
// there but the hidden ones, as the kubelet does, and returns the errors of those that it cannot.
func (f *Files) ReadStaticPods(dir string) (skipped []error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		skipped = append(skipped, err) // The entries before the fault are still read.
	}

	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.IsDir() {
			continue
		}

		if err := f.readStaticPod(filepath.Join(dir, entry.Name())); err != nil {
			skipped = append(skipped, err)
		}
	}
	return skipped
}

func (f *Files) readStaticPod(path string) error {
	file, err := input.ReadFile(path, input.MaxSettings)
	if err != nil {
		return err
	}

	var scan addon.Scan
	err = scan.Read(path, file.Data)
	f.Pods.Merge(scan)
	f.Static = append(f.Static, scan.Uses...)
	return err
}
