package addon

// This file finds the controllers: the workloads that may start pods.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/catalogue"
)

// workload is an object that has a pod, with what the rest of the input says of it.
type workload struct {
	object
	rights rights
	// isKnown: it is a controller of the catalogue, or a part of one.
	isKnown bool
	// startsPods says why it may, or is empty.
	startsPods string
}

func (w *workload) account() account { return account{w.namespace, w.pod.account} }

func (w *workload) unknownImages() []string {
	return slices.DeleteFunc(slices.Clone(w.pod.programs), catalogue.HasImage)
}

// isUnknownController is true for a workload that is a doubt.
func (w *workload) isUnknownController() bool { return w.startsPods != "" && !w.isKnown }

// cluster is the input as a whole, as far as it tells who starts pods.
type cluster struct {
	workloads []*workload
	byPod     map[*pod]*workload
	services  []object
	// served has the API groups of unknown custom resources whose controller is among the workloads.
	served map[string]bool
	// names has, by kind, the name of its objects, or * if they have several.
	names map[string]string
	// absent is as in Scan.
	absent []string
}

func newCluster(objects []object) *cluster {
	c := &cluster{byPod: map[*pod]*workload{}, served: map[string]bool{}, names: map[string]string{}}
	var roles rbac
	for i, o := range objects {
		c.noteName(o)
		switch {
		case o.pod != nil && len(o.pod.images) > 0:
			c.byPod[o.pod] = &workload{object: o}
			c.workloads = append(c.workloads, c.byPod[o.pod])
		case o.role != nil:
			roles.roles = append(roles.roles, &objects[i])
		case o.binding != nil:
			roles.bindings = append(roles.bindings, &objects[i])
		case len(o.selector) > 0:
			c.services = append(c.services, o)
		}
	}

	c.findKnown()
	c.findByRBAC(roles)
	c.findByWebhooks(objects)
	c.findByResources(objects)
	return c
}

func (c *cluster) noteName(o object) {
	if earlier, isSeen := c.names[o.kind]; isSeen && earlier != o.name {
		o.name = "*"
	}
	c.names[o.kind] = o.name
}

// findKnown takes a workload for a part of a known controller if it shares that one's service account.
func (c *cluster) findKnown() {
	accounts := map[account]bool{}
	for _, w := range c.workloads {
		w.isKnown = len(w.unknownImages()) == 0
		if w.isKnown && w.pod.account != defaultAccount {
			accounts[w.account()] = true
		}
	}

	for _, w := range c.workloads {
		w.isKnown = w.isKnown || accounts[w.account()]
	}
}

func (c *cluster) findByRBAC(roles rbac) {
	byAccount := map[account]rights{}
	for _, w := range c.workloads {
		if _, isDone := byAccount[w.account()]; !isDone {
			byAccount[w.account()] = roles.rightsOf(w.account())
		}
		w.rights = byAccount[w.account()]
		w.startsPods = w.rights.startsPods
	}
}

func (c *cluster) findByWebhooks(objects []object) {
	for _, o := range objects {
		for _, called := range o.webhooks {
			for _, w := range c.behind(called) {
				w.startsPods = cmp.Or(w.startsPods, o.String()+" lets it add containers")
			}
		}
	}
}

// behind returns the workloads that a service leads to.
func (c *cluster) behind(called service) []*workload {
	var found []*workload
	for _, s := range c.services {
		if s.name != called.name || !mayBeSame(s.namespace, called.namespace) {
			continue
		}
		for _, w := range c.workloads {
			if mayBeSame(w.namespace, s.namespace) && selects(s.selector, w.pod.labels) {
				found = append(found, w)
			}
		}
	}
	return found
}

// findByResources looks for the controller of each API group that the catalogue lacks, by its RBAC or else by its name.
func (c *cluster) findByResources(objects []object) {
	var groups []string
	isDefined, seen := map[string]bool{}, map[string]bool{}
	for _, o := range objects {
		isDefined[o.defines] = true
		if group := cmp.Or(o.defines, o.unknownGroup()); group != "" && !seen[group] {
			groups, seen[group] = append(groups, group), true
		}
	}

	for _, group := range groups {
		reconciles := func(w *workload) bool { return w.rights.reconciles(group, isDefined[group]) }
		c.served[group] = slices.ContainsFunc(c.workloads, reconciles) || c.findByName(group)
	}
}

// unknownGroup is empty but for a custom resource of which the catalogue knows nothing.
func (o object) unknownGroup() string {
	if !o.isCustom || o.isConfig || o.mayNotRun || o.whyUnread != "" || catalogue.HasResource(o.group, o.kind) {
		return ""
	}
	return o.group
}

// findByName reports whether a workload is named after an API group, and its RBAC does not rule it out.
func (c *cluster) findByName(group string) bool {
	names := namesOfGroup(group)

	found := false
	for _, w := range c.workloads {
		image := w.pod.images[0]
		usesAPI := w.pod.account != defaultAccount || containsAny(image, "operator", "controller")
		if !w.isKnown && usesAPI && (!w.rights.isBound || w.startsPods != "") && containsAny(image, names...) {
			w.startsPods = cmp.Or(w.startsPods, "it comes with custom resources of "+group+", and without its RBAC")
			found = true
		}
	}
	return found
}

// hasInjector reports whether a known controller fills in the images of pods in any namespace.
func (c *cluster) hasInjector() bool {
	return slices.ContainsFunc(c.workloads, (*workload).isInjector)
}

func (w *workload) isInjector() bool { return slices.ContainsFunc(w.pod.images, catalogue.IsInjector) }

// answersForTemplates reports whether a controller in the namespace may be what fills in a pod template there. The
// catalogue then knows its images, or it is a doubt itself.
func (c *cluster) answersForTemplates(namespace string) bool {
	return slices.ContainsFunc(c.workloads, func(w *workload) bool {
		return mayBeSame(w.namespace, namespace) && (w.isUnknownController() || w.isInjector())
	})
}

// gatewayGroup is an API of Kubernetes whose controllers are other projects', and start a proxy for each Gateway.
const gatewayGroup = "gateway.networking.k8s.io"

// mayServeGateways reports whether a workload does by its RBAC, or is a known one that came without any.
func (c *cluster) mayServeGateways() bool {
	return slices.ContainsFunc(c.workloads, func(w *workload) bool {
		return w.rights.reconciles(gatewayGroup, true) || (w.isKnown && !w.rights.isBound)
	})
}

// isPatch reports whether a workload with images is given under this object's name, or with a prefix before that.
func (c *cluster) isPatch(o object) bool {
	return slices.ContainsFunc(c.workloads, func(w *workload) bool {
		return w.pod != o.pod && !w.pod.lacksImage && w.kind == o.kind && strings.HasSuffix("-"+w.name, "-"+o.name)
	})
}

// namesOfGroup returns the parts of an API group after which its controller may be named.
func namesOfGroup(group string) []string {
	const shortestName = 4

	labels := strings.Split(group, ".")
	return slices.DeleteFunc(labels[:len(labels)-1], func(label string) bool {
		return len(label) < shortestName || slices.Contains([]string{"operator", "apps", "core", "config"}, label)
	})
}
