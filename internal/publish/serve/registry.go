// Package serve runs a read-only registry over bundles' tars.
package serve

import (
	"net/http"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/regserver"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// New serves bundles that can seek. Each image has three paths: its own, which is what a mirror is asked for; that
// path behind its host; and the one that kubeadm asks an imageRepository for. The catalog lists only the first.
//
// failed is told why a layer could not be read, and may be nil.
func New(bundles *bundle.Set, failed func(error)) http.Handler {
	return newRegistry(bundles, bundles, failed)
}

func newRegistry(bundles *bundle.Set, layers oci.Ranges, failed func(error)) http.Handler {
	var catalog []string
	all := repositories{}
	for _, offer := range publish.Offers(bundles) {
		catalog = append(catalog, ownPath(offer.Member))

		// A pod that names a digest does not use the tag, so another image may have that.
		tagged := ref.Name{Repo: offer.Ref.Repo, Tag: offer.Ref.Tag}
		if _, isTaken := bundles.Lock.Find(tagged.String()); isTaken && offer.Ref.Digest != "" {
			offer.Ref.Tag = ""
		}
		all.add(offer.Kubeadm, offer.Member)
	}

	// Whatever a tag has pointed at stays there by its digest, for the pulls that are under way.
	for _, b := range bundles.Bundles {
		for _, member := range b.Members {
			member.Ref.Tag = ""
			all.add(b.Lock.Kubeadm, member)
		}
	}

	slices.Sort(catalog)
	find := func(req *http.Request, path string) *regserver.Repository { return all[pathMeant(req, path)] }
	return withHelmRepository(Charts(bundles), regserver.Handler{
		Name: "the bundle", Find: find, Layers: layers, Catalog: slices.Compact(catalog), Failed: failed,
	})
}

// repositories are by their paths.
type repositories map[string]*regserver.Repository

func (r repositories) add(kubeadm []string, img lock.Member) {
	own := ownPath(img)
	for _, path := range set.Add(publish.Paths(kubeadm, img.Entry), own, behindHost(img.Ref.Host(), own)) {
		if r[path] == nil {
			r[path] = regserver.NewRepository()
		}
		r[path].Add(img.Image)
	}
}

func ownPath(img lock.Member) string {
	if chart.HasNoHost(img.Name) {
		return img.Ref.Repo
	}
	return img.Ref.Path()
}

func behindHost(host, path string) string { return publish.HostPath(host) + "/" + path }

// pathMeant follows the parameter ns, in which containerd tells a mirror the registry that it means. It does so also
// where its settings have put that in the path.
func pathMeant(req *http.Request, path string) string {
	upstream := req.URL.Query().Get("ns")
	if upstream == "" || upstream == req.Host || strings.HasPrefix(path, behindHost(upstream, "")) {
		return path
	}
	return behindHost(upstream, path)
}
