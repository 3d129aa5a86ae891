package addon

// This file tells kubeadm's own pods from the add-ons, in the output of `kubectl get pods`.

import (
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/podowner"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

const whyKubeadms = "it is one of kubeadm's own pods, whose images follow from the Kubernetes version"

// isKubeadmsPod reports whether an object is a pod that a cluster has listed, and that kubeadm has installed there.
func isKubeadmsPod(object yamldoc.Node) bool {
	if object.Get("kind").Text() != "Pod" {
		return false
	}

	metadata, owner := object.Get("metadata"), ""
	if owners := metadata.Get("ownerReferences").Items(); len(owners) > 0 {
		owner = podowner.Workload(owners[0].Get("kind").Text(), owners[0].Get("name").Text())
	}

	isFromCluster := object.Get("spec", "nodeName").Exists() || object.Get("status", "phase").Exists()
	isFromChart := metadata.Get("labels", "app.kubernetes.io/name").Exists() // kubeadm never sets that label.
	return isFromCluster && !isFromChart && podowner.MayBeKubeadms(metadata.Get("namespace").Text(), owner) &&
		slices.ContainsFunc(object.Get("spec", "containers").Items(), isKubeadmsContainer)
}

func isKubeadmsContainer(container yamldoc.Node) bool {
	component := resolver.ComponentOf(container.Get("image").Text())
	return component != resolver.Extra && component != resolver.Pause
}

// walkKubeadmsPod takes only those containers for add-ons that a patch has added.
func (w *walker) walkKubeadmsPod(pod yamldoc.Node, at place) error {
	spec := pod.Get("spec")
	for _, container := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		if image := container.Get("image"); isKubeadmsContainer(container) {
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
		return resolver.ComponentOf(use.Name).IsVersioned() && isPlanned(use)
	})
	// Without a control plane of its own, a cluster's CoreDNS and kube-proxy are its provider's add-ons.
	isLeftOut := plan.AddOnsOnly && slices.ContainsFunc(s.Kubeadms, func(use Use) bool {
		return resolver.ComponentOf(use.Name) == resolver.APIServer
	})

	var doubts []Doubt
	for _, use := range s.Kubeadms {
		component := resolver.ComponentOf(use.Name)
		isDeployed := slices.ContainsFunc(plan.Images, func(img resolver.Image) bool {
			return img.Component == component
		})
		isSaid := slices.ContainsFunc(doubts, func(d Doubt) bool { return d.Subject == use.Name })
		isReplaced := isPlanned(use) || (isDeployed && !isSameRelease)

		if !isLeftOut && component.RunsOn(plan.Role) && !isReplaced && !isSaid {
			doubts = append(doubts, Doubt{
				Subject: use.Name, Pos: use.Pos,
				What: "kube-system runs " + use.Name + ", which kubeadm does not install with these settings",
				Fix:  "give the cluster's kubeadm config to --config, or add the image with --image",
			})
		}
	}
	return doubts
}
