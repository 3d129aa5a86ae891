package addon

// This file notes each object that the walk meets. account.go decides what becomes of it.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/catalogue"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// object is what is kept of a Kubernetes object until the whole input has been read.
type object struct {
	group, kind, name, namespace string
	pos                          yamldoc.Pos

	// whyUnread is the rule by which the object is not searched, or empty.
	whyUnread string
	// mayNotRun is as in place. isInner: it is inside another object, or in a string.
	mayNotRun, isInner    bool
	isCustom, isEncrypted bool
	hasPullSecret         bool
	// isConfig: it has neither a name nor a spec, so it is a program's settings or a list, and is never applied.
	isConfig bool

	// At most one of these is set, by the object's kind.
	pod      *pod
	role     *role
	binding  *binding
	selector map[string]string // of a Service
	webhooks []service         // those that may change a pod
	defines  string            // the API group of a CustomResourceDefinition
}

func (o object) String() string { return o.kind + "/" + o.name }

// kubernetesGroup matches Kubernetes' own API groups, those of its config files, and their extensions that start no
// pods, such as snapshot.storage.k8s.io. Other projects have groups below k8s.io too.
var kubernetesGroup = regexp.MustCompile(`^[^.]*$|(^|\.)(admissionregistration|apiextensions|apiregistration|` +
	`apiserver|audit|authentication|authorization|autoscaling|certificates|config|coordination|discovery|events|` +
	`metrics|networking|node|resource|scheduling|storage|storagemigration)\.k8s\.io$`)

// unread has the kinds and the API groups that are not searched, and why.
var unread = map[string]string{
	"Secret":                          "it may hold credentials",
	"CustomResourceDefinition":        "it only describes a kind",
	"Event":                           "it is only history",
	"kubeadm.k8s.io":                  "kubeadm's settings are read only from --config",
	"infrastructure.cluster.x-k8s.io": "its images are those of machines",
}

func isObject(mapping yamldoc.Node) bool {
	return mapping.Get("kind").Text() != "" && mapping.Get("apiVersion").Exists()
}

// walkObject is the one way into an object, so none is searched, or passed over, without a record.
func (w *walker) walkObject(node yamldoc.Node, at place) error {
	at.mayNotRun = at.mayNotRun || isHelmTest(node)
	o := describe(node, at)
	isOutermost := at.object == ""
	if isKubeconfig := o.kind == "Config" && o.group == "v1"; isOutermost && !isKubeconfig { // It must not be carried.
		w.Objects++
	}
	if w.setsAside(o, node) {
		return nil
	}

	// Without a name, one inside another is a reference or a piece of config, and a part of that other.
	if !o.isInner || o.name != "" {
		w.objects = append(w.objects, o)
		if !o.mayNotRun && catalogue.Follows(o.group, o.kind) {
			w.facts.Resources = append(w.facts.Resources, catalogue.Resource{Group: o.group, Kind: o.kind, Node: node})
		}
	}
	if o.whyUnread == whyKubeadms {
		at.object, at.namespace = o.String(), o.namespace
		return w.walkKubeadmsPod(node, at)
	}
	if o.whyUnread != "" {
		return nil
	}

	// An object inside another, such as a template, is reported as the outer one.
	if isList := strings.HasSuffix(o.kind, "List") && node.Get("items").IsList(); isOutermost && !isList {
		at.object, at.namespace, at.group, at.isInCustom = o.String(), o.namespace, o.group, o.isCustom
	}
	return w.walkFields(node, at, "status")
}

func describe(node yamldoc.Node, at place) object {
	metadata := node.Get("metadata")
	o := object{
		kind:        node.Get("kind").Text(),
		name:        cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()),
		namespace:   statedNamespace(metadata.Get("namespace")),
		pos:         node.Pos(),
		mayNotRun:   at.mayNotRun,
		isInner:     at.object != "" || at.stringDepth > 0,
		isEncrypted: node.Get("sops", "mac").Exists(),
	}
	o.group, _, _ = strings.Cut(node.Get("apiVersion").Text(), "/")
	o.isCustom = !kubernetesGroup.MatchString(o.group)
	o.hasPullSecret = hasPullSecret(node)
	o.isConfig = o.name == "" && !node.Get("spec").Exists()

	// A custom resource may have the name of a kind that is not read.
	o.whyUnread = unread[o.group]
	if !o.isCustom {
		o.whyUnread = cmp.Or(o.whyUnread, unread[strings.TrimSuffix(o.kind, "List")])
	}

	switch {
	case o.mayNotRun:
	case isKubeadmsPod(node):
		o.whyUnread = whyKubeadms
	case o.isCustom:
		o.pod = podOf(node)
	case o.kind == "Role" || o.kind == "ClusterRole":
		o.role = roleOf(node)
	case o.kind == "RoleBinding" || o.kind == "ClusterRoleBinding":
		o.binding = bindingOf(node)
	case o.kind == "Service":
		o.selector = textsByKey(node.Get("spec", "selector"))
	case o.kind == "MutatingWebhookConfiguration":
		o.webhooks = podWebhooksOf(node)
	case o.kind == "CustomResourceDefinition":
		o.defines = node.Get("spec", "group").Text()
	default:
		o.pod = podOf(node)
	}
	return o
}

// isHelmTest is true for a hook that only `helm test` runs.
func isHelmTest(object yamldoc.Node) bool {
	hook := object.Get("metadata", "annotations", "helm.sh/hook").Text()
	return slices.Contains([]string{"test", "test-success"}, hook)
}

func textsByKey(mapping yamldoc.Node) map[string]string {
	texts := map[string]string{}
	for key, value := range mapping.Pairs() {
		texts[key.Text()] = value.Text()
	}
	return texts
}

// selects reports whether the labels have all of a selector's.
func selects(selector, labels map[string]string) bool {
	for key, value := range selector {
		if labels[key] != value {
			return false
		}
	}
	return true
}

// statedNamespace is empty for a placeholder.
func statedNamespace(value yamldoc.Node) string {
	if strings.ContainsAny(value.Text(), "${<") {
		return ""
	}
	return value.Text()
}

// mayBeSame is also true if either namespace is left to whoever applies the object.
func mayBeSame(namespace, other string) bool {
	return namespace == other || namespace == "" || other == ""
}
