package containerd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	images "github.com/containerd/containerd/api/services/images/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// claimLabel is followed by a bundle's name. Each has its own label, so that two loads at once lose neither.
const claimLabel = "imgprep/bundle."

// Home implements runtime.Runtime. A host may run several, as k3s does beside the system's.
func (rt *Runtime) Home() string {
	return "containerd-" + oci.Sum([]byte(input.RealPath(rt.Socket))).Hex[:8]
}

// Claims implements runtime.Runtime.
func (rt *Runtime) Claims(ctx context.Context) ([]runtime.Claim, error) {
	list, err := rt.images.List(inCRINamespace(ctx), &images.ListImagesRequest{})
	if err != nil {
		return nil, rt.Explain(err)
	}

	var claims []runtime.Claim
	for _, stored := range list.GetImages() {
		if touchedByLoad(stored) && !slices.Contains(rt.literalSandbox, stored.GetName()) {
			claims = append(claims, runtime.Claim{Name: stored.GetName(), Bundles: bundlesOf(stored)})
		}
	}
	return claims, nil
}

func bundlesOf(stored *images.Image) map[string]int {
	bundles := map[string]int{}
	for label, value := range stored.GetLabels() {
		if name, isClaim := strings.CutPrefix(label, claimLabel); isClaim && value != "" {
			serial, _ := strconv.Atoi(value)
			bundles[name] = max(serial, 1)
		}
	}
	return bundles
}

// claimLabels has an empty value, which removes the label, for each claim that ends.
func claimLabels(bundles map[string]int) map[string]string {
	labels := map[string]string{}
	for name, serial := range bundles {
		if labels[claimLabel+name] = strconv.Itoa(serial); serial == 0 {
			labels[claimLabel+name] = ""
		}
	}
	return labels
}

// Reclaim implements runtime.Runtime.
func (rt *Runtime) Reclaim(ctx context.Context, changes []runtime.Claim) error {
	for _, change := range changes {
		err := rt.setLabels(inCRINamespace(ctx), change.Name, claimLabels(change.Bundles))
		if err != nil && !isNotFound(err) {
			return rt.Explain(err)
		}
	}
	return nil
}
