package publish

// This file says how nodes and manifests reach the images after a push.

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Access is how a registry is spoken to.
type Access struct {
	PlainHTTP bool
	// CAFile is the absolute path of the certificate that signed the registry's, if the system does not know that.
	CAFile string
	// CA is that file's content.
	CA []byte
}

func (a Access) scheme() string {
	if a.PlainHTTP {
		return "http"
	}
	return "https"
}

// PushedSettings are all that nodes need to pull the placed images: kubeadm's from the repository, and those that
// keep their names from a mirror.
func PushedSettings(placed []Placed, to Destination, access Access) []Setting {
	var settings []Setting
	if !to.KeepsPaths {
		settings = repositorySettingsFor(placed, to.ImageRepository(), access.PlainHTTP)
	}

	var mirrored []lock.Member
	for _, img := range placed {
		if (to.KeepsPaths || img.IsAddOn()) && !to.holds(img.Name) {
			mirrored = append(mirrored, img.Member)
		}
	}

	more := append(access.trustSettings(to), access.mirrorSettings(hostsOf(mirrored), to)...)
	if len(more) > 0 && (to.KeepsPaths || !access.PlainHTTP) {
		settings = append(settings, hostsDirSettings()...)
	}
	return append(settings, more...)
}

// copyNote says how the CA gets to the nodes, which read only PEM.
func (a Access) copyNote() string {
	if a.CA != nil && !bytes.Contains(a.CA, []byte("-----BEGIN")) {
		return "first put that certificate on each node as PEM, which it is not: `openssl x509 -inform der` converts it"
	}
	return "first copy that certificate to the same path on each node"
}

func (a Access) trustSettings(to Destination) []Setting {
	if a.CAFile == "" || a.PlainHTTP {
		return nil
	}

	host, _, _ := strings.Cut(to.Repository, "/")
	trust := lines("[host."+strconv.Quote("https://"+host)+"]", "  ca = "+strconv.Quote(a.CAFile))

	containerd := containerdHostSetting(host, trust)
	containerd.Note = a.copyNote()
	crio := Setting{For: "CRI-O", File: "/etc/containers/certs.d/" + host + "/ca.crt", Note: "a copy of " + a.CAFile}
	return []Setting{containerd, crio}
}

func (a Access) mirrorSettings(hosts []string, to Destination) []Setting {
	registry, _, _ := strings.Cut(to.Repository, "/")
	if len(hosts) == 0 {
		return nil
	}

	var settings []Setting
	var crio []string
	for _, host := range hosts {
		location := to.below(host)

		address := a.scheme() + "://" + registry + "/v2" + strings.TrimPrefix(location, registry)
		containerd := []string{
			"[host." + strconv.Quote(address) + "]", `  capabilities = ["pull", "resolve"]`, "  override_path = true",
		}
		if a.CAFile != "" && !a.PlainHTTP {
			containerd = append(containerd, "  ca = "+strconv.Quote(a.CAFile))
		}

		settings = append(settings, containerdHostSetting(host, lines(containerd...)))
		crio = append(crio, crioMirror(host, location, a.PlainHTTP))
	}
	return append(settings, Setting{For: "CRI-O", File: crioMirrors, Lines: lines(crio...)})
}

// Rename is one item of a kustomization's images.
type Rename struct {
	Name    string `yaml:"name"`
	NewName string `yaml:"newName"`
	Digest  string `yaml:"digest,omitempty"`
}

// Renames give each spelling of an add-on its new name. kustomize applies them in order, and compares them with the
// text of a name, so those for one digest come before those for its whole repository.
func Renames(placed []Placed) []Rename {
	var exact, general []Rename
	for _, img := range placed {
		if !img.IsAddOn() || img.To == img.Ref {
			continue
		}

		for _, spelling := range append([]string{img.Name}, img.Spellings...) {
			rename := Rename{Name: ref.Split(spelling).Repo, NewName: img.To.Repo}
			switch {
			case img.To.Digest != img.Ref.Digest:
				exact = set.Add(exact, Rename{Name: spelling, NewName: img.To.Repo, Digest: img.To.Digest})
			case !slices.Contains(general, rename):
				general = append(general, rename)
			}
		}
	}
	return append(exact, general...)
}
