package cluster

import (
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
)

// pullErrors are the reasons for which the kubelet lets a container wait when it cannot get the image.
var pullErrors = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError", "InvalidImageName",
	"RegistryUnavailable", "SignatureValidationFailed",
}

func (n *Nodes) addPod(o *Object) {
	if !o.isActivePod() {
		n.addIdlePod(o)
		return
	}

	state := n.stateOf(o.Spec.NodeName)
	statuses := slices.Concat(o.Status.InitContainers, o.Status.Containers)
	pod := node.Container{
		Pod:       o.Metadata.Name,
		Namespace: shared(o.Metadata.Namespace),
		Owner:     shared(o.workload()),
		Waiting:   o.Status.Phase == "Pending",
	}

	for _, spec := range o.Spec.imageUsers() {
		c := pod
		c.Name = shared(spec.Name)
		c.Image, c.Spelling, c.PullsAlways = n.askedName(spec.Image), shared(spec.Image), spec.PullPolicy == "Always"
		if c.Image == "" {
			continue
		}

		if i := slices.IndexFunc(statuses, func(s containerStatus) bool { return s.Name == spec.Name }); i >= 0 {
			n.applyStatus(&c, statuses[i])
		}
		state.Containers = append(state.Containers, c)
	}
}

func (n *Nodes) addIdlePod(o *Object) {
	for _, spec := range o.Spec.imageUsers() {
		c := node.Container{
			Namespace: o.Metadata.Namespace, Owner: o.workload(), Waiting: true,
			Image: n.askedName(spec.Image), Spelling: spec.Image, PullsAlways: spec.PullPolicy == "Always",
		}
		if c.Image != "" && !n.notLinux[o.Spec.NodeName] {
			n.idle[c] = true
		}
	}
}

// Idle returns the containers of the pods that have ended or have no node yet, in no order. States lacks those.
func (n *Nodes) Idle() []node.Container { return slices.Collect(maps.Keys(n.idle)) }

// applyStatus goes by the container and not by its pod, which is Running as soon as any container is.
func (n *Nodes) applyStatus(c *node.Container, status containerStatus) {
	reason := status.State.Waiting.Reason
	if slices.Contains(pullErrors, reason) {
		c.PullError = shared(reason)
		c.Waiting = true
		return // Any imageID is that of an earlier image.
	}

	c.Waiting = status.ImageID == "" && (c.Waiting || reason != "")

	// Docker puts docker:// or docker-pullable:// before it.
	resolved := status.ImageID
	if _, rest, hasScheme := strings.Cut(resolved, "://"); hasScheme {
		resolved = rest
	}

	if id := node.ID(resolved); id != "" {
		c.Resolved = shared(id)
	} else if strings.Contains(resolved, "@") {
		c.Resolved = n.askedName(resolved)
	}
}

// askedName returns a pod's image in full form, with both its tag and its digest, or "" if it is no name.
func (n *Nodes) askedName(spelling string) string {
	name, known := n.askedNames[spelling]
	if !known {
		if parsed, err := ref.Parse(spelling); err == nil {
			name = parsed.String()
		}
		n.askedNames[spelling] = name
	}
	return name
}

// shared keeps one copy of a text that thousands of pods have.
func shared(text string) string { return unique.Make(text).Value() }
