package preflight

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const staticPodDir = "/etc/kubernetes/manifests"

// Host is what the rules need to know of this machine.
type Host struct {
	Name      string
	Addresses []netip.Prefix
	// Default is the address that the default route gives, if there is one.
	Default netip.Addr
	// Names is /etc/hosts. DNS is not asked, since behind an air gap it may take minutes to fail.
	Names map[string][]netip.Addr
	// NodeIP is the kubelet's --node-ip, if its own environment file sets one.
	NodeIP   string
	NodeIPAt yamldoc.Pos
	// Kubeadm and Kubelet are the programs' versions, or empty.
	Kubeadm, Kubelet string
}

func (h *Host) has(addr netip.Addr) bool {
	return slices.ContainsFunc(h.Addresses, func(own netip.Prefix) bool { return own.Addr() == addr })
}

// ReadHost looks at this machine.
func ReadHost(ctx context.Context) (*Host, error) {
	name, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	h := &Host{Name: strings.ToLower(name), Names: map[string][]netip.Addr{}}
	addrs, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			h.Addresses = append(h.Addresses, prefix)
		}
	}
	if ip, err := utilnet.ChooseHostInterface(); err == nil { // kubeadm and the kubelet make the same call.
		h.Default, _ = netip.ParseAddr(ip.String())
	}
	h.readHosts()
	h.readKubeletFlags()
	if binary, err := kubeadmbin.Open(ctx, "kubeadm"); err == nil {
		h.Kubeadm = binary.Version
	}
	h.Kubelet = versionOfKubelet(ctx)
	return h, nil
}

// settings returns the lines of a file of the system's, without comments. A missing file has none.
func settings(path string) (lines []string) {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		lines = append(lines, line)
	}
	return lines
}

func (h *Host) readHosts() {
	for _, line := range settings("/etc/hosts") {
		fields := strings.Fields(strings.ToLower(line))
		for _, name := range fields[min(1, len(fields)):] {
			h.Names[name] = append(h.Names[name], addresses(fields[0])...)
		}
	}
}

var nodeIPFlag = regexp.MustCompile(`--node-ip[= ]+["']?([0-9a-fA-F.:,]+)`)

func (h *Host) readKubeletFlags() {
	dropIns, _ := filepath.Glob("/etc/systemd/system/kubelet.service.d/*.conf")
	for _, path := range append(dropIns, "/etc/default/kubelet", "/etc/sysconfig/kubelet") {
		for i, line := range settings(path) {
			if m := nodeIPFlag.FindStringSubmatch(line); m != nil {
				h.NodeIP, h.NodeIPAt = m[1], yamldoc.Pos{File: path, Line: i + 1}
			}
		}
	}
}

func versionOfKubelet(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "kubelet", "--version").Output() // A failure leaves no version.
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "Kubernetes ")
	if _, err := release.ParseVersion(version); err != nil {
		return ""
	}
	return version
}

// Pick returns this host's machine: the only one, or the one with its name or one of its addresses.
// With none, it returns an empty one.
func (h *Host) Pick(machines []*Machine) (own *Machine, found bool) {
	machines = slices.DeleteFunc(slices.Clone(machines), func(m *Machine) bool { return m.Count == 0 })
	has := func(value yamldoc.Node) bool {
		return slices.ContainsFunc(addresses(value.Text()), func(addr netip.Addr) bool { return h.has(addr) && !addr.IsLoopback() })
	}
	for _, fits := range []func(*Machine) bool{
		func(m *Machine) bool { return m.nodeName() == h.Name },
		func(m *Machine) bool { return has(m.advertised()) },
		func(m *Machine) bool { return has(m.nodeIP()) },
		func(m *Machine) bool { return len(machines) == 1 && m.Config != nil },
	} {
		if i := slices.IndexFunc(machines, fits); i >= 0 {
			return machines[i], true
		}
	}
	return &Machine{API: kubeadm.APIs[len(kubeadm.APIs)-1]}, false
}

// ReadStaticPods adds the pods that the kubelet will start from its folder. It reads every file
// there but the hidden ones, as the kubelet does, and returns the errors of those that it cannot.
func (f *Files) ReadStaticPods() (skipped []error) {
	entries, err := os.ReadDir(staticPodDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []error{err}
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.IsDir() {
			continue
		}
		path := filepath.Join(staticPodDir, entry.Name())
		file, err := input.ReadFile(path, input.MaxSettings)
		if err == nil {
			err = f.Pods.Read(path, file.Data)
		}
		if err != nil {
			skipped = append(skipped, err)
		}
	}
	return skipped
}
