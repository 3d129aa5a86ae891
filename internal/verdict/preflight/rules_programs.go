package preflight

// This file finds what kubeadm or the kubelet does not start with.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/kube/kubeletbin"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// refusedConfig reports what this host's kubeadm said of the files that it will be given.
func refusedConfig(c *checker) {
	for _, r := range c.answers.refusals {
		c.report(r.pos, finding.Finding{
			Severity: finding.Error,
			Message:  fmt.Sprintf("`kubeadm %s` refuses this config: %v", r.command, r.cause),
			Evidence: fmt.Sprintf("%s is %s", c.Host.KubeadmPath, c.Host.Kubeadm),
			Fix: cmp.Or(strings.Join(hint.Of(r.cause), "; "),
				"correct that; `kubeadm config print "+strings.Fields(r.command)[0]+"-defaults` shows the form"),
		})
	}
}

// droppedExtraArgs goes by the version, for a machine whose kubelet cannot be asked.
func droppedExtraArgs(c *checker, m *machine.Machine) {
	version, err := release.ParseVersion(cmp.Or(m.KubernetesVersion(), c.Founder(m).KubernetesVersion()).Text())
	if err != nil || m == c.Own {
		return
	}

	for _, flag := range extraArgsOf(m) {
		c.reportIfDropped(flag, version)
	}
}

func (c *checker) reportIfDropped(flag kubeletbin.Flag, version release.Version) {
	if release.KubeletDropped(flag.Name, version) {
		c.report(flag.Value.Pos(), unknownFlag(flag, version.String(), "earlier releases had it"))
	}
}

// refusedKubeletFlags reports what this host's kubelet said of its flags.
func refusedKubeletFlags(c *checker) {
	const badValue = "the kubelet %s refuses the value of --%s, and will not start"

	for _, r := range c.answers.flags {
		f := unknownFlag(r.Flag, c.Host.Kubelet, c.Host.KubeletPath+" was asked")
		if !r.IsUnknown {
			f.Message = fmt.Sprintf(badValue, c.Host.Kubelet, r.Name)
			f.Fix = "correct it, and leave out any space; `kubelet --help` shows the form"
		}
		c.report(r.Value.Pos(), f)
	}
}

// unlistedGates finds a feature gate that may be left over from an older release. The kubelet does not start with one
// that it no longer knows, and its help does not tell those from the ones that are about to go.
func unlistedGates(c *checker) {
	for _, config := range c.Kubelets {
		gates := config.Fields.Gates()
		for _, name := range slices.Sorted(maps.Keys(gates)) {
			if len(c.answers.gates) == 0 || slices.Contains(c.answers.gates, name) {
				continue
			}
			c.report(gates[name].Pos(), finding.Finding{
				Severity: finding.Warning, Unproven: true,
				Message:  fmt.Sprintf("the kubelet %s does not list the feature gate %s", c.Host.Kubelet, name),
				Evidence: "it does not start with an unknown one; a stable or deprecated one is not listed either",
				Fix:      "remove it, or correct its name",
			})
		}
	}
}

// crossedThresholds finds thresholds of garbage collection that fail the kubelet's validation.
func crossedThresholds(c *checker) {
	for _, config := range c.Kubelets {
		high, low := config.Fields[kubelet.GCThresholdField], config.Fields[kubelet.GCLowField]
		highPercent, highErr := strconv.Atoi(cmp.Or(high.Text(), "85"))
		lowPercent, lowErr := strconv.Atoi(cmp.Or(low.Text(), "80"))
		if highErr != nil || lowErr != nil || (lowPercent >= 0 && lowPercent < highPercent && highPercent <= 100) {
			continue
		}

		c.report(cmp.Or(high, low).Pos(), finding.Finding{
			Severity: finding.Error,
			Message:  "the kubelet refuses its thresholds for deleting images, and will not start",
			Evidence: fmt.Sprintf("%s is %d, and %s is %d",
				kubelet.GCLowField, lowPercent, kubelet.GCThresholdField, highPercent),
			Fix: "set both, from 0 to 100, with the low one below the high one",
		})
	}
}

// flagsDroppedByUpgrade goes by the version, since the kubelet that will get the flags is not installed yet.
func flagsDroppedByUpgrade(c *checker) {
	version, err := c.comingKubelet()
	if err != nil || version.String() == c.Host.Kubelet {
		return
	}

	for _, flag := range c.kubeletFlags() {
		isThis := func(refused kubeletbin.Refusal) bool { return refused.Name == flag.Name }
		if !slices.ContainsFunc(c.answers.flags, isThis) {
			c.reportIfDropped(flag, version)
		}
	}
}

func unknownFlag(flag kubeletbin.Flag, version, evidence string) finding.Finding {
	fix := "remove it, or correct its name"
	if flag.Name == "pod-infra-container-image" {
		fix = "remove it; the sandbox (pause) image is a setting of the runtime"
	}

	return finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("the kubelet %s has no flag --%s, and will not start", version, flag.Name),
		Evidence: evidence,
		Fix:      fix,
	}
}

// cgroupV1 finds a kubelet that does not start on this host's control groups. From 1.35 that is the default, and
// kubeadm's check SystemVerification fails too, whatever the kubelet is told.
func cgroupV1(c *checker) {
	const firstToRefuse = 35

	version, err := c.comingKubelet()
	if !c.Host.CgroupV1 || err != nil {
		return
	}
	refusesByDefault := version.Minor() >= firstToRefuse

	for _, config := range c.Kubelets {
		setting := config.Fields[machine.FailCgroupV1Field]
		if isFalse(setting) || (!setting.Exists() && !refusesByDefault) {
			continue
		}

		c.report(setting.Pos(), finding.Finding{
			Severity: finding.Error,
			Message:  fmt.Sprintf("this host has cgroup v1, on which the kubelet %s will not start", version),
			Evidence: machine.FailCgroupV1Field + " is true, as it is by default from 1.35",
			Fix: "boot with systemd.unified_cgroup_hierarchy=1; or set this in the cluster's KubeletConfiguration, " +
				"and add SystemVerification to ignorePreflightErrors",
			Lines: machine.FailCgroupV1Field + ": false",
		})
		return
	}

	upgrade := c.upgrade()
	settings := cmp.Or(c.Own.Init, c.Own.Join, upgrade.Get("apply"), upgrade.Get("node"))
	isIgnored := func(check string) bool { return check == "all" || check == "systemverification" }
	if refusesByDefault && !slices.ContainsFunc(ignoredChecks(settings), isIgnored) {
		c.report(settings.Pos(), finding.Finding{
			Severity: finding.Warning,
			Unproven: true, // The user may give kubeadm a flag instead.
			Message:  "this host has cgroup v1, at which kubeadm's check SystemVerification stops",
			Evidence: "with a kubelet from 1.35 it does so even where " + machine.FailCgroupV1Field + " is false",
			Fix:      "add SystemVerification to ignorePreflightErrors",
		})
	}
}

// isFalse knows the words of a flag, and those of YAML 1.1.
func isFalse(setting yamldoc.Node) bool {
	return slices.Contains([]string{"false", "f", "0", "no", "n", "off"}, strings.ToLower(setting.Text()))
}
