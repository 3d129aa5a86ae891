package preflight

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const (
	// defaultClusterName is kubeadm's, so a config with this name is like one with none.
	defaultClusterName = "kubernetes"
)

// Files is what the user's files hold.
type Files struct {
	Machines []*Machine
	// Pods are the add-ons' and the static pods'.
	Pods addon.Scan
	// Endpoints are the hosts in Cluster API's Cluster objects, by cluster.
	Endpoints []Endpoint

	// clusterOfConfig has the cluster of each KubeadmConfig that a Machine object refers to. Keys and
	// values are NAMESPACE/NAME.
	clusterOfConfig map[string]string
}

// Read adds one machine's kubeadm config, or a file of Cluster API or other Kubernetes objects.
func (f *Files) Read(file string, data []byte) error {
	docs, err := yamldoc.All(file, data)
	if err != nil {
		return err
	}

	if slices.ContainsFunc(docs, isKubeadmDocument) {
		return f.readConfig(file, data)
	}

	before := f.count()
	if err := f.readObjects(docs); err != nil {
		return err
	}
	if f.count() == before {
		return hint.Errorf("%s holds no kubeadm config, Cluster API object or pod", file).
			Hint("give the file that `kubeadm init --config` or `kubeadm join --config` will get")
	}

	f.assignConfigsToClusters()
	return nil
}

func isKubeadmDocument(doc yamldoc.Node) bool {
	return kubeadm.Identify(doc).Group == kubeadm.Group
}

// count is the number of things read so far that a rule can use.
func (f *Files) count() int {
	return len(f.Machines) + len(f.Endpoints) + len(f.Pods.Uses) + len(f.clusterOfConfig)
}

func (f *Files) readConfig(file string, data []byte) error {
	config, err := kubeadm.Parse(file, data)
	if err != nil {
		return err
	}

	m := &Machine{
		Name:    file,
		Count:   1,
		Cluster: config.Cluster.Node,
		API:     cmp.Or(config.Node.API, config.Cluster.API),
		File:    data,
		Config:  config,
	}
	for _, doc := range config.Documents {
		switch doc.Kind {
		case "InitConfiguration", "MasterConfiguration":
			m.Init = doc.Node
		case "JoinConfiguration", "NodeConfiguration":
			m.Join = doc.Node
		case "KubeletConfiguration":
			m.Kubelet = doc.Node
		}
	}

	// A MasterConfiguration holds the kubelet's settings itself.
	m.Kubelet = firstSet(m.Kubelet, m.Cluster.Get("kubeletConfiguration", "baseConfig"))

	clusterName := m.Cluster.Get("clusterName").Text()
	if clusterName != defaultClusterName {
		m.ClusterName = clusterName
	}

	f.Machines = append(f.Machines, m)
	return nil
}

func (f *Files) readObjects(objects []yamldoc.Node) error {
	for _, object := range objects {
		if err := f.readObject(object); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) readObject(object yamldoc.Node) error {
	list := firstSet(object.Get("items"), object)
	if list.IsList() {
		return f.readObjects(list.Items())
	}

	doc := kubeadm.Identify(object)
	switch {
	case doc.Kind == "KubeletConfiguration":
		f.Machines = append(f.Machines, &Machine{Name: object.Pos().File, Kubelet: object, API: newestAPI()})
		return nil
	case strings.HasSuffix(doc.Group, clusterAPIGroup):
		return f.readClusterAPI(doc)
	default:
		return f.Pods.Add(object)
	}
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
	return f.Pods.Read(path, file.Data)
}
