package addon

// This file tells kubeadm's own pods from the add-ons, in the output of `kubectl get pods`.

import (
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

const whyKubeadms = "it is one of kubeadm's own pods, whose images follow from the Kubernetes version"

// isKubeadmsPod reports whether an object is a pod that a cluster has listed, and that kubeadm has installed there.
func isKubeadmsPod(object yamldoc.Node) bool {
	metadata := object.Get("metadata")
	if object.Get("kind").Text() != "Pod" || metadata.Get("namespace").Text() != "kube-system" {
		return false
	}

	isFromCluster := object.Get("spec", "nodeName").Exists() || object.Get("status", "phase").Exists()
	isFromChart := metadata.Get("labels", "app.kubernetes.io/name").Exists() // kubeadm never sets that label.
	isOwn := func(container yamldoc.Node) bool { return isKubeadmsContainer(object, container) }
	return isFromCluster && !isFromChart && slices.ContainsFunc(object.Get("spec", "containers").Items(), isOwn)
}

func isKubeadmsContainer(pod, container yamldoc.Node) bool {
	switch resolver.ComponentOf(container.Get("image").Text()) {
	case resolver.Extra, resolver.Pause:
		return false
	case resolver.Etcd: // Add-ons have their own, and only kubeadm's is a static pod.
		isWorkload := func(owner yamldoc.Node) bool { return owner.Get("kind").Text() != "Node" }
		return !slices.ContainsFunc(pod.Get("metadata", "ownerReferences").Items(), isWorkload)
	default:
		return true
	}
}

// walkKubeadmsPod takes only those containers for add-ons that a patch has added.
func (w *walker) walkKubeadmsPod(pod yamldoc.Node, at place) error {
	spec := pod.Get("spec")
	for _, container := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		if image := container.Get("image"); isKubeadmsContainer(pod, container) {
			w.Kubeadms = append(w.Kubeadms, Use{Name: ref.Full(image.Text()), Pos: image.Pos()})
		} else if err := w.walkContainer(container, at); err != nil {
			return err
		}
	}
	return nil
}

// DoubtsAboutKubeadms has a doubt for each image that was taken for kubeadm's, and that the plan does not replace: its
// kubeadm deploys no such component, or deploys another image for the very release that the pods are of.
func (s *Scan) DoubtsAboutKubeadms(plan *resolver.Plan) []Doubt {
	isPlanned := func(use Use) bool {
		return slices.ContainsFunc(plan.Images, func(img resolver.Image) bool { return img.Name == use.Name })
	}
	isSameRelease := slices.ContainsFunc(s.Kubeadms, func(use Use) bool {
		return resolver.ComponentOf(use.Name) == resolver.Proxy && isPlanned(use)
	})

	var doubts []Doubt
	for _, use := range s.Kubeadms {
		component := resolver.ComponentOf(use.Name)
		isDeployed := slices.ContainsFunc(plan.Images, func(img resolver.Image) bool {
			return img.Component == component
		})
		isSaid := slices.ContainsFunc(doubts, func(d Doubt) bool { return d.Subject == use.Name })
		isReplaced := isPlanned(use) || (isDeployed && !isSameRelease)

		if !plan.AddOnsOnly && component.RunsOn(plan.Role) && !isReplaced && !isSaid {
			doubts = append(doubts, Doubt{
				Subject: use.Name, Pos: use.Pos,
				What: "kube-system runs " + use.Name + ", which kubeadm does not install with these settings",
				Fix:  "give the cluster's kubeadm config to --config, or add the image with --image",
			})
		}
	}
	return doubts
}
