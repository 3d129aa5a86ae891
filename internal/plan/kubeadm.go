package plan

import (
	"context"
	"os/exec"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/kubeadmbin"
	"github.com/imgprep/imgprep/resolver"
)

const kubeadmOnPath = "kubeadm"

// KubeadmFetcher downloads the official kubeadm. With the zero value, none is downloaded.
type KubeadmFetcher struct {
	// Download takes the mirrors of the project file.
	Download func(ctx context.Context, version string, mirrors []string) (*kubeadmbin.Binary, error)
	// IsOptional: the user did not ask for a download. It is tried only for a later patch of a known minor, and a
	// failure leaves the doubt about that patch.
	IsOptional bool
}

// chooseKubeadm takes the version from a binary where the request calls for that, and gives the
// resolver a way to ask one.
func (in *Inputs) chooseKubeadm(ctx context.Context, request *resolver.Request) error {
	if in.Settings.KubeadmIsPath() {
		given, err := kubeadmbin.Open(ctx, in.Settings.Kubeadm)
		if err != nil {
			return err
		}

		request.Kubeadm, in.askedKubeadm = given.Version, true
		request.Ask = func(q resolver.Question) ([]string, error) { return given.List(ctx, q) }
		return nil
	}

	request.Ask = func(q resolver.Question) ([]string, error) { return in.AskKubeadm(ctx, q) }
	if request.AddOnsOnly || !lacksVersion(request) || !isOnPath(kubeadmOnPath) {
		return nil
	}

	found, err := kubeadmbin.Open(ctx, kubeadmOnPath)
	if err != nil {
		return err
	}
	in.options.Note("no --k8s is given, so the version is that of the kubeadm on PATH, %s", found.Version)
	request.Kubernetes = []string{found.Version}
	return nil
}

func isOnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// lacksVersion reports whether nothing in the request names a version. A config that cannot be read
// is left to the resolver, which says why.
func lacksVersion(request *resolver.Request) bool {
	if len(request.Kubernetes) > 0 || request.Kubeadm != "" {
		return false
	}
	if request.Config == nil {
		return true
	}

	config, err := kubeadm.Parse(request.ConfigName, request.Config)
	return err == nil && !kubeadm.IsExact(config.KubernetesVersion.Text())
}

// AskKubeadm answers a question that the release data cannot: with the kubeadm on PATH if it is that
// version, or else with a download if one is allowed. It returns nil if no kubeadm is asked.
func (in *Inputs) AskKubeadm(ctx context.Context, q resolver.Question) ([]string, error) {
	if q.Known {
		return nil, nil
	}

	binary, err := in.findKubeadm(ctx, q)
	if binary == nil {
		in.lackedKubeadm = true
		return nil, err
	}

	in.askedKubeadm = true
	return binary.List(ctx, q)
}

// findKubeadm returns nil if there is no kubeadm to ask.
func (in *Inputs) findKubeadm(ctx context.Context, q resolver.Question) (*kubeadmbin.Binary, error) {
	found, err := kubeadmbin.Open(ctx, kubeadmOnPath)
	if err == nil && found.Version == q.Kubeadm {
		in.options.Note("imgprep's table of releases is incomplete for kubeadm %s, "+
			"so %s is asked", q.Kubeadm, found.Path)
		return found, nil
	}

	fetch := in.options.FetchKubeadm
	if fetch.Download == nil || (fetch.IsOptional && !q.LaterPatch) {
		return nil, nil
	}

	in.options.Note("imgprep's table of releases is incomplete for kubeadm %s, "+
		"so its official binary is asked", q.Kubeadm)
	fetched, err := fetch.Download(ctx, q.Kubeadm, in.Settings.Mirror)
	if err != nil && fetch.IsOptional && ctx.Err() == nil {
		in.options.Note("%v", err)
		return nil, nil
	}
	return fetched, err
}
