package planning

import (
	"context"
	"os/exec"

	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/resolver"
)

// Fetch downloads the kubeadm of a version.
type Fetch func(ctx context.Context, version string) (*kubeadmbin.Binary, error)

// versionless reports whether nothing in the request names a version. A config that cannot be read
// is left to the resolver, which says why.
func versionless(q *resolver.Request) bool {
	if len(q.Kubernetes) > 0 || q.Kubeadm != "" {
		return false
	} else if q.Config == nil {
		return true
	}
	config, err := kubeadm.Parse(q.ConfigName, q.Config)
	return err == nil && !kubeadm.IsExact(config.KubernetesVersion.Text())
}

// findKubeadm sets the kubeadm version from a binary where the request calls for that, and gives the
// resolver a way to ask one.
func (r *Inputs) findKubeadm(ctx context.Context, q *resolver.Request) (err error) {
	var given *kubeadmbin.Binary
	if r.Settings.KubeadmIsPath() {
		if given, err = kubeadmbin.Open(ctx, r.Settings.Kubeadm); err != nil {
			return err
		}
		q.Kubeadm = given.Version
	} else if _, absent := exec.LookPath("kubeadm"); absent == nil && versionless(q) {
		found, err := kubeadmbin.Open(ctx, "kubeadm")
		if err != nil {
			return err
		}
		r.Note("no --k8s is given, so the version is that of the kubeadm on PATH, %s", found.Version)
		q.Kubernetes = []string{found.Version}
	}
	q.Ask = func(question resolver.Question) ([]string, error) {
		binary, err := r.binaryFor(ctx, question, given)
		if binary == nil {
			return nil, err
		}
		return binary.List(ctx, question)
	}
	return nil
}

// binaryFor returns nil if the data is to answer, or no kubeadm can.
func (r *Inputs) binaryFor(ctx context.Context, q resolver.Question, given *kubeadmbin.Binary) (*kubeadmbin.Binary, error) {
	if given != nil || q.Known {
		return given, nil
	}
	if found, err := kubeadmbin.Open(ctx, "kubeadm"); err == nil && found.Version == q.Kubeadm {
		r.Note("the release data does not settle kubeadm %s, so %s is asked", q.Kubeadm, found.Path)
		return found, nil
	}
	if r.Fetch == nil {
		return nil, nil
	}
	r.Note("the release data does not settle kubeadm %s, so its official binary is asked", q.Kubeadm)
	return r.Fetch(ctx, q.Kubeadm)
}
