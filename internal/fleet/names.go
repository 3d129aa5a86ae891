// Package fleet says under which names a registry holds a bundle's images, and writes the settings
// and the DaemonSet that make nodes pull them from there.
package fleet

import (
	"path"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

// Placed is an image with its name in another registry.
type Placed struct {
	bundle.Member
	To ref.Name
}

// Paths returns where an image goes below an imageRepository. kubeadm's images go where the lock's
// kubeadms will look, which on an upgrade path may be two places. An add-on keeps its path.
func Paths(l *lock.Lock, img bundle.Member) (paths []string) {
	switch img.Component {
	case resolver.Extra:
		return []string{img.Ref.Path()}
	case resolver.CoreDNS:
		for _, s := range l.Kubeadm {
			where := path.Base(img.Ref.Repo)
			if v, err := release.ParseVersion(s); err == nil && release.RulesFor(v).KeepCoreDNSPathOnMirror {
				where = "coredns/coredns"
			}
			if !slices.Contains(paths, where) {
				paths = append(paths, where)
			}
		}
		return paths
	default:
		return []string{path.Base(img.Ref.Repo)}
	}
}

// Place names every image under a repository. Different images that would share a name are an error.
func Place(l *lock.Lock, images []bundle.Member, repository string) (placed []Placed, err error) {
	for _, img := range images {
		for _, where := range Paths(l, img) {
			to := ref.Name{Repo: repository + "/" + where, Tag: img.Ref.Tag}
			if img.Ref.Digest != "" {
				to.Digest = img.Whole().Digest.String()
			}
			i := slices.IndexFunc(placed, func(p Placed) bool { return p.To.Repo == to.Repo && p.To.Tag == to.Tag && to.Tag != "" })
			if i >= 0 && placed[i].Whole().Digest != img.Whole().Digest {
				return nil, hint.Errorf("%s and %s are different images, and both would become %s:%s", placed[i].Name, img.Name, to.Repo, to.Tag).
					Hint("pack them in separate bundles, and push those to different paths").Hint("if one is a cover image, pack with --runtime NAME@VERSION to leave it out")
			}
			placed = append(placed, Placed{img, to})
		}
	}
	return placed, nil
}

// Sandbox picks the image for the runtimes to start pods with: kubeadm's newest pause image, or else
// the runtime's own.
func Sandbox(placed []Placed) (name string) {
	rank := func(p Placed) int {
		return slices.Index([]bool{p.Component == resolver.Pause, p.Component == resolver.Sandbox && p.Required, p.Component == resolver.Sandbox, true}, true)
	}
	best := 2
	for _, p := range placed {
		if r := rank(p); r <= best {
			name, best = p.To.String(), r
		}
	}
	return name
}
