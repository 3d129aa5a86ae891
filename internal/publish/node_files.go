package publish

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file writes the nodes' settings as files, under the paths that they have on a node.

// nodeFileHeader marks the files that may be replaced. Readers of PEM pass over it too.
const nodeFileHeader = "# Written by imgprep.\n"

// NodeFiles make a runtime pull from one registry.
type NodeFiles struct {
	// Registry is HOST[:PORT].
	Registry string
	Access   Access
	// Mirrors has, by an upstream's host, the HOST[:PORT][/PATH] that stands for it.
	Mirrors map[string]string
	// Runtimes are as in a request. With none, the files are for all.
	Runtimes []string
}

// pushedFiles also send the pause images' host to the registry, so that a runtime keeps its own sandbox image.
func pushedFiles(placed []Placed, to Destination, access Access, runtimes []string) NodeFiles {
	registry, _, _ := strings.Cut(to.Repository, "/")
	files := NodeFiles{Registry: registry, Access: access, Mirrors: map[string]string{}, Runtimes: runtimes}

	for _, img := range imagesOf(placed) {
		if !to.holds(img.Name) && img.To.Repo == to.ownRepository(img.Ref) {
			files.Mirrors[img.Ref.Host()] = to.below(img.Ref.Host())
		}
	}
	return files
}

// ServedFiles are for the mirror that `serve` is at an address.
func ServedFiles(bundles *bundle.Set, address string, access Access) NodeFiles {
	files := NodeFiles{Registry: address, Access: access, Mirrors: map[string]string{}, Runtimes: runtimesOf(bundles)}
	for _, entry := range bundles.Lock.Images {
		host := ref.Split(entry.Name).Host()
		files.Mirrors[host] = address + "/" + HostPath(host)
	}
	return files
}

// runtimesOf returns those that any of the bundles is for.
func runtimesOf(bundles *bundle.Set) (runtimes []string) {
	for _, b := range bundles.Bundles {
		if len(b.Lock.Request.Runtimes) == 0 {
			runtimes = set.Add(runtimes, release.Containerd, release.CRIO)
		}
		runtimes = set.Add(runtimes, b.Lock.Request.Runtimes...)
	}
	return runtimes
}

func (n NodeFiles) isFor(runtimes ...string) bool {
	return len(n.Runtimes) == 0 || slices.ContainsFunc(n.Runtimes, func(requested string) bool {
		name, _ := release.SplitRuntime(requested)
		return slices.Contains(runtimes, name)
	})
}

// contents returns each file by its path on a node.
func (n NodeFiles) contents() map[string]string {
	files := map[string]string{}
	addCA := func(dir string) {
		if ca := certificatesOf(n.Access.CA); ca != "" && !n.Access.PlainHTTP {
			files[dir+"/"+n.Registry+"/ca.crt"] = ca
		}
	}

	if n.isFor(release.Containerd) {
		addCA(containerdHostsDir)
		n.addHostsFiles(files)
	}
	if n.isFor(release.CRIO) {
		addCA("/etc/containers/certs.d")
		n.addRegistriesFiles(files)
	}
	if len(n.Runtimes) > 0 && n.isFor("docker", release.CRIDockerd, release.Dockershim) {
		addCA("/etc/docker/certs.d")
	}
	return files
}

// addHostsFiles name the registry as the server too, so that containerd never waits for upstream. containerd 1.6 takes
// no file without a host.
func (n NodeFiles) addHostsFiles(files map[string]string) {
	locations := map[string]string{n.Registry: n.Registry}
	maps.Copy(locations, n.Mirrors)

	for host, location := range locations {
		path := "/v2" + strings.TrimPrefix(location, n.Registry)
		address := strconv.Quote(n.Access.scheme() + "://" + n.Registry + path)

		settings := []string{`capabilities = ["pull", "resolve"]`, "override_path = true"}
		if host == n.Registry {
			settings = settings[1:]
		}
		if ca := containerdHostsDir + "/" + n.Registry + "/ca.crt"; files[ca] != "" {
			settings = append(settings, "ca = "+strconv.Quote(ca))
		}

		both := lines(settings...)
		file := containerdHostsDir + "/" + host + "/hosts.toml"
		files[file] = lines("server = "+address, both, "", "[host."+address+"]", both)
	}
}

// addRegistriesFiles has a file for each host, so that those of several bundles add up.
func (n NodeFiles) addRegistriesFiles(files map[string]string) {
	path := func(host string) string {
		return "/etc/containers/registries.conf.d/imgprep-" + HostPath(host) + ".conf"
	}

	if n.Access.PlainHTTP {
		files[path(n.Registry)] = lines("[[registry]]", "location = "+strconv.Quote(n.Registry), "insecure = true")
	}
	for host, location := range n.Mirrors {
		files[path(host)] = crioMirror(host, location, n.Access.PlainHTTP)
	}
}

// certificatesOf returns those of a file as PEM, without any private key beside them.
func certificatesOf(data []byte) string {
	const kind = "CERTIFICATE"
	if _, err := x509.ParseCertificate(data); err == nil {
		data = pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})
	}

	var text []byte
	for block, rest := pem.Decode(input.Decode(data)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == kind {
			text = append(text, pem.EncodeToMemory(block)...)
		}
	}
	return strings.TrimSpace(string(text))
}

// places matches the addresses in a file, without their schemes.
var places = regexp.MustCompile(`(?m)^\s*(?:server|location) = "(?:https?://)?(.*)"`)

func placesIn(content string) []string {
	var found []string
	for _, match := range places.FindAllStringSubmatch(content, -1) {
		found = append(found, match[1])
	}
	return found
}

// Check fails if writing to a directory would replace a file that imgprep did not write, or take the mirror from the
// images of an earlier bundle.
func (n NodeFiles) Check(dir string) error {
	contents := n.contents()
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		path := filepath.Join(dir, name)
		switch old, err := os.ReadFile(path); {
		case err != nil:
		case !bytes.HasPrefix(old, []byte(nodeFileHeader)):
			return hint.Errorf("%s exists, and imgprep did not write it", path).
				Hint("give --settings another directory")
		case !slices.Equal(placesIn(string(old)), placesIn(contents[name])):
			return hint.Errorf("%s already points its host at another registry, and can name only one", path).
				Hint("use the same registry and path as before; or remove that file, if no node needs the images there")
		}
	}
	return nil
}

// Write puts the files below a directory, and returns their paths there.
func (n NodeFiles) Write(dir string) ([]string, error) {
	if err := n.Check(dir); err != nil {
		return nil, err
	}

	var written []string
	contents := n.contents()
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := atomicfile.Write(path, []byte(nodeFileHeader+contents[name]+"\n")); err != nil {
			return nil, err
		}
		written = append(written, path)
	}
	return written, nil
}

// Remaining returns the settings that no file of its own can hold. imageRepository may be empty.
func (n NodeFiles) Remaining(imageRepository string) []Setting {
	settings := []Setting{}
	if imageRepository != "" {
		settings = RepositorySettings(imageRepository, "", false)
	}
	if n.isFor(release.Containerd) {
		settings = append(settings, hostsDirSettings()[0])
		settings[len(settings)-1].For = "containerd 1; containerd 2 reads that directory by default"
	}
	return settings
}
