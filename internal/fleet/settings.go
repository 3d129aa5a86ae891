package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
)

// Setting is some lines to put in a file.
type Setting struct {
	For   string `json:"for" yaml:"for"`
	File  string `json:"file" yaml:"file"`
	Lines string `json:"lines" yaml:"lines"`
}

const (
	containerdConfig = "/etc/containerd/config.toml"
	containerdHosts  = "/etc/containerd/certs.d"
	crioRegistries   = "/etc/containers/registries.conf.d/imgprep.conf"
)

// hostsFolder has containerd read the hosts.toml files. A running containerd must be restarted for it.
func hostsFolder() []Setting {
	line := fmt.Sprintf("\n  config_path = %q", containerdHosts)
	return []Setting{
		{"containerd 1.x", containerdConfig, `[plugins."io.containerd.grpc.v1.cri".registry]` + line},
		{"containerd 2.x", containerdConfig, `[plugins."io.containerd.cri.v1.images".registry]` + line},
	}
}

// RepositorySettings make kubeadm and the runtime ask a repository for their images.
func RepositorySettings(repository, sandbox string, plainHTTP bool) []Setting {
	settings := []Setting{{"kubeadm", "the ClusterConfiguration", "imageRepository: " + repository}}
	if sandbox != "" {
		settings = append(settings,
			Setting{"containerd 1.x", containerdConfig, fmt.Sprintf("[plugins.\"io.containerd.grpc.v1.cri\"]\n  sandbox_image = %q", sandbox)},
			Setting{"containerd 2.x", containerdConfig, fmt.Sprintf("[plugins.\"io.containerd.cri.v1.images\".pinned_images]\n  sandbox = %q", sandbox)},
			Setting{"CRI-O", "/etc/crio/crio.conf.d/imgprep.conf", fmt.Sprintf("[crio.image]\npause_image = %q", sandbox)},
			Setting{"cri-dockerd", "its command line", "--pod-infra-container-image=" + sandbox},
		)
	}
	if !plainHTTP {
		return settings
	}
	host, _, _ := strings.Cut(repository, "/")
	return slices.Concat(settings, hostsFolder(), []Setting{
		{"containerd", containerdHosts + "/" + host + "/hosts.toml", fmt.Sprintf("server = %q", "http://"+host)},
		{"CRI-O", crioRegistries, fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true", host)},
	})
}

// MirrorSettings make the runtime fetch the images from an address, under the names that they have.
func MirrorSettings(images []bundle.Member, scheme, address string) []Setting {
	var hosts, crio []string
	for _, img := range images {
		hosts = append(hosts, img.Ref.Host())
	}
	slices.Sort(hosts)
	settings := hostsFolder()
	for _, host := range slices.Compact(hosts) {
		settings = append(settings, Setting{"containerd", containerdHosts + "/" + host + "/hosts.toml",
			fmt.Sprintf("[host.%q]\n  capabilities = [\"pull\", \"resolve\"]", scheme+"://"+address)})
		crio = append(crio, fmt.Sprintf("[[registry]]\nlocation = %q\n[[registry.mirror]]\nlocation = %q\ninsecure = %t", host, address+"/"+HostPath(host), scheme == "http"))
	}
	return append(settings, Setting{"CRI-O", crioRegistries, strings.Join(crio, "\n")})
}

// HostPath is a registry's host as a part of a repository's path, which can hold no colon.
func HostPath(host string) string { return strings.ToLower(strings.ReplaceAll(host, ":", "-")) }
