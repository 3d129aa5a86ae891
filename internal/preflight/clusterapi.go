package preflight

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const (
	clusterAPIGroup = "cluster.x-k8s.io"
	clusterLabel    = clusterAPIGroup + "/cluster-name"
)

// The kinds of Cluster API that are read.
const (
	kindConfig               = "KubeadmConfig"
	kindConfigTemplate       = "KubeadmConfigTemplate"
	kindControlPlane         = "KubeadmControlPlane"
	kindControlPlaneTemplate = "KubeadmControlPlaneTemplate"
	kindCluster              = "Cluster"
	kindMachine              = "Machine"
)

var (
	clusterAPIKinds = []string{
		kindConfig, kindConfigTemplate, kindControlPlane, kindControlPlaneTemplate, kindCluster, kindMachine,
	}
	wellFormedKind = regexp.MustCompile(`^[A-Za-z0-9]+$`)
)

// Endpoint is the control plane's host in a Cluster object.
type Endpoint struct {
	ClusterName string
	Host        yamldoc.Node
}

// readClusterAPI adds an object of one of clusterAPIKinds, and skips those of other providers.
func (f *Files) readClusterAPI(doc kubeadm.Document) error {
	kind, edits := hint.Nearest(doc.Kind, clusterAPIKinds)
	if edits > 0 {
		// A kind that was meant as one of these must not pass for another provider's.
		mistyped := edits <= 2 || !wellFormedKind.MatchString(doc.Kind)
		if mistyped {
			return doc.Errorf("unknown kind %q", doc.Kind).Hint("it may be meant as %s", kind)
		}
		return nil
	}

	switch kind {
	case kindCluster:
		f.readClusterObject(doc.Node)
	case kindMachine:
		f.readMachineObject(doc.Node)
	default:
		f.Machines = append(f.Machines, newClusterAPIMachine(doc, kind))
	}
	return nil
}

func (f *Files) readClusterObject(object yamldoc.Node) {
	f.Endpoints = append(f.Endpoints, Endpoint{
		ClusterName: namespaced(object, objectName(object)),
		Host:        object.Get("spec", "controlPlaneEndpoint", "host"),
	})
}

// readMachineObject notes which cluster the Machine's KubeadmConfig belongs to.
func (f *Files) readMachineObject(object yamldoc.Node) {
	cluster := declaredCluster(object)
	if cluster == "" {
		return
	}

	if f.clusterOfConfig == nil {
		f.clusterOfConfig = map[string]string{}
	}
	config := object.Get("spec", "bootstrap", "configRef", "name").Text()
	f.clusterOfConfig[namespaced(object, config)] = namespaced(object, cluster)
}

// assignConfigsToClusters goes through all machines, since a Machine object may come before or after its
// KubeadmConfig, and in another file.
func (f *Files) assignConfigsToClusters() {
	for _, m := range f.Machines {
		if m.Kind != kindConfig {
			continue
		}

		if cluster, ok := f.clusterOfConfig[namespaced(m.Object, objectName(m.Object))]; ok {
			m.ClusterName = cluster
		}
	}
}

func newClusterAPIMachine(doc kubeadm.Document, kind string) *Machine {
	object := doc.Node
	settings, count := kubeadmSettings(object.Get("spec"), kind)
	m := &Machine{
		Name:    kind + "/" + objectName(object),
		Count:   count,
		Cluster: settings.Get("clusterConfiguration"),
		Init:    settings.Get("initConfiguration"),
		Join:    settings.Get("joinConfiguration"),
		API:     "v1beta3",
		Object:  object,
		Kind:    kind,
	}

	if doc.API == "v1beta2" { // Its arguments are lists, as in kubeadm's v1beta4.
		m.API = "v1beta4"
	}

	cluster := cmp.Or(declaredCluster(object), m.Cluster.Get("clusterName").Text())
	m.ClusterName = namespaced(object, cluster)
	return m
}

// kubeadmSettings finds the settings in an object's spec, and the least number of machines that get them.
func kubeadmSettings(spec yamldoc.Node, kind string) (settings yamldoc.Node, count int) {
	const several = 2

	switch kind {
	case kindConfigTemplate:
		return spec.Get("template", "spec"), several
	case kindControlPlaneTemplate:
		return spec.Get("template", "spec", "kubeadmConfigSpec"), several
	case kindControlPlane:
		replicas, _ := strconv.Atoi(spec.Get("replicas").Text()) // A placeholder counts as one.
		return spec.Get("kubeadmConfigSpec"), max(replicas, 1)
	default:
		return spec, 1
	}
}

func objectName(object yamldoc.Node) string {
	return object.Get("metadata", "name").Text()
}

// declaredCluster is the cluster that an object says it belongs to, or empty.
func declaredCluster(object yamldoc.Node) string {
	return cmp.Or(object.Get("metadata", "labels", clusterLabel).Text(), object.Get("spec", "clusterName").Text())
}

// namespaced puts an object's namespace before a name.
func namespaced(object yamldoc.Node, name string) string {
	namespace := cmp.Or(object.Get("metadata", "namespace").Text(), "default")
	return namespace + "/" + name
}
