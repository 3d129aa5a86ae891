package preflight

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const lookupEvidence = "kubeadm asks the internet which release that is; " +
	"offline it waits, and then fails or falls back on its own version"

// versionLookup finds configs whose kubernetesVersion kubeadm would have to look up.
func versionLookup(c *checker, m *machine.Machine) {
	// Cluster API writes the version itself, and a node that joins gets it from the cluster.
	if !m.IsInitConfig() {
		return
	}

	version := m.Config.KubernetesVersion
	if kubeadm.IsExact(version.Text()) {
		return
	}

	f := finding.Finding{
		Severity: finding.Error,
		Message:  "kubernetesVersion is not set, and defaults to a label",
		Evidence: lookupEvidence,
		Fix:      "name the exact version",
		Lines:    "kubernetesVersion: " + c.suggestedVersion(),
	}
	switch {
	case version.Exists():
		f.Message = fmt.Sprintf("kubernetesVersion is %s, which is not an exact version", version.Text())
	case !m.Cluster.Exists():
		f.Lines = "---\n" + inDocument(m, "ClusterConfiguration", f.Lines)
	}
	c.report(cmp.Or(version, m.Cluster, m.Init).Pos(), f)
}

// upgradeVersionLookup finds an upgrade whose version kubeadm would have to look up. One with no version gets it
// on the command line.
func upgradeVersionLookup(c *checker, m *machine.Machine) {
	version := m.UpgradeVersion()
	if version.Text() == "" || kubeadm.IsExact(version.Text()) {
		return
	}

	c.report(version.Pos(), finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("the upgrade is to %s, which is not an exact version", version.Text()),
		Evidence: lookupEvidence,
		Fix:      "name the exact version",
		Lines:    under("apply", "kubernetesVersion: "+versionPlaceholder),
	})
}

// versionLookupWithoutConfig is only a reminder, since the user may give kubeadm the version as a flag.
func versionLookupWithoutConfig(c *checker) {
	if len(c.Machines) > 0 {
		return
	}

	flags := "--kubernetes-version " + c.suggestedVersion()
	if c.HasPulled && c.Want != nil && c.Want.ImageRepository != "" {
		flags += " --image-repository " + c.Want.ImageRepository
	}

	c.report(yamldoc.Pos{}, finding.Finding{
		Severity: finding.Info,
		Message:  "no kubeadm config is given, and without one the version defaults to a label",
		Evidence: lookupEvidence,
		Fix:      "run `kubeadm init " + flags + "`",
	})
}

func (in *Input) suggestedVersion() string {
	if in.Want == nil || len(in.Want.Kubernetes) == 0 {
		return versionPlaceholder
	}
	return in.Want.Kubernetes[0]
}

// kubeadmVersion finds a kubeadm that is missing, or is not the one that the images were planned for.
func kubeadmVersion(c *checker) {
	p := program{name: "kubeadm", installed: c.Host.Kubeadm, wanted: c.Want.Kubeadm}
	p.carried = c.carriedProgram(p)
	if p.installed == "" {
		c.report(yamldoc.Pos{}, p.missing())
		return
	}

	match := p.match()
	if match == sameVersion || len(p.wanted) == 0 {
		return
	}

	f := p.differs("CoreDNS, etcd and pause follow the kubeadm binary, not the Kubernetes version")
	f.Fix += ", or pack with --kubeadm " + p.installed

	// If this kubeadm's images are demanded, the check of the images says whether the patch matters.
	if match == sameMinor && c.DemandsKubeadmsImages {
		f.Severity = finding.Warning
	}
	c.report(yamldoc.Pos{}, f)
}

// kubeletVersion finds a kubelet that is missing, or is not of the planned Kubernetes version.
func kubeletVersion(c *checker) {
	p := program{name: "kubelet", installed: c.Host.Kubelet, wanted: c.Want.Kubernetes}
	p.carried = c.carriedProgram(p)
	if p.installed == "" {
		c.report(yamldoc.Pos{}, p.missing())
		return
	}

	match := p.match()
	if match == sameVersion || len(p.wanted) == 0 {
		return
	}

	f := p.differs("a kubelet may be older than its control plane, and never of a newer minor")
	if match == sameMinor || p.isOfOlderMinor() {
		f.Severity = finding.Warning
	}
	c.report(yamldoc.Pos{}, f)
}

// machineVersion finds a kubelet that is not of the version that Cluster API gives this host's machine.
func machineVersion(c *checker) {
	version := c.Own.Version
	p := program{name: "kubelet", installed: c.Host.Kubelet, wanted: []string{version.Text()}}
	if p.installed == "" || !kubeadm.IsExact(version.Text()) || p.match() == sameVersion {
		return
	}

	c.report(version.Pos(), finding.Finding{
		Severity: finding.Warning,
		Message:  fmt.Sprintf("kubelet is %s, and this machine's version is %s", p.installed, version.Text()),
		Evidence: "Cluster API installs no programs, and expects the host to have those of that version",
		Fix:      p.installFix() + ", or correct the version",
	})
}

// program is one of the node's programs.
type program struct {
	name string
	// installed is the version on this host, and wanted are those that the images are for. Add-ons may have none.
	installed string
	wanted    []string
	// carried is the command that installs the first wanted version from the bundle, or empty.
	carried string
}

func (in *Input) carriedProgram(p program) string {
	for _, file := range in.Want.Files {
		if file.Program == p.name && file.Version == lock.FirstVersion(p.wanted) && file.Arch == runtime.GOARCH {
			return fmt.Sprintf("imgprep extract %s -o files && install %s /usr/local/bin",
				hint.Path(cmp.Or(in.Bundle, "BUNDLE")), hint.Path("files/"+file.Path))
		}
	}
	return ""
}

// versionMatch is how close an installed version comes to any of the wanted ones.
type versionMatch int

const (
	otherMinor versionMatch = iota
	sameMinor
	sameVersion
)

func (p program) match() versionMatch {
	installed, err := release.ParseVersion(p.installed)
	if err != nil {
		return otherMinor
	}

	closest := otherMinor
	for _, version := range p.wanted {
		wanted, err := release.ParseVersion(version)
		if err != nil {
			continue
		}

		if wanted.Cmp(installed) == 0 {
			return sameVersion
		}
		if wanted.SameMinor(installed) {
			closest = sameMinor
		}
	}
	return closest
}

// isOfOlderMinor compares the installed version with the last wanted one, where an upgrade path ends.
func (p program) isOfOlderMinor() bool {
	installed, err := release.ParseVersion(p.installed)
	if err != nil {
		return false
	}

	last, err := release.ParseVersion(p.wanted[len(p.wanted)-1])
	return err == nil && installed.Minor() < last.Minor()
}

func (p program) missing() finding.Finding {
	evidence := "the bundle has the node's programs only if it is packed with --binaries"
	if p.carried != "" {
		evidence = "the bundle carries it, and imgprep installs nothing"
	}

	return finding.Finding{
		Severity: finding.Error,
		Message:  "there is no working " + p.name + " on PATH",
		Evidence: evidence,
		Fix:      p.installFix(),
	}
}

func (p program) differs(evidence string) finding.Finding {
	wanted := strings.Join(p.wanted, " and ")
	return finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("%s is %s, and the images are for %s", p.name, p.installed, wanted),
		Evidence: evidence,
		Fix:      p.installFix(),
	}
}

func (p program) installFix() string {
	fix := strings.TrimSpace("install " + p.name + " " + lock.FirstVersion(p.wanted))
	if p.carried != "" {
		fix += " from the bundle, with --key if it is signed: `" + p.carried + "`"
	}
	return fix
}
