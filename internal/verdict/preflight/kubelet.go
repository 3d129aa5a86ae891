package preflight

// This file works out what a kubelet will be told. From the weakest up, that is the cluster's
// KubeletConfiguration, the machine's patches, the drop-ins, kubeadm's kubeletExtraArgs, and the host's own flags.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/kube/kubeletbin"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const (
	dropInsFlag  = "config-dir"
	nodeIPFlag   = "node-ip"
	evictionFlag = "eviction-hard"
	cgroupFlag   = "fail-cgroupv1"
)

// kubeletFlags returns the flags that this host's kubelet will get, in their order.
func (in *Input) kubeletFlags() []kubeletbin.Flag {
	// init and join write kubeadm's file anew. An upgrade keeps it, and takes out the flag that 1.35 dropped.
	isRewritten := func(flag kubeletbin.Flag) bool {
		isKept := in.upgrade().Exists() && flag.Name != "pod-infra-container-image"
		return flag.Value.Pos().File == kubelet.KubeadmsFlagsFile && !isKept
	}
	return append(extraArgsOf(in.Own), slices.DeleteFunc(slices.Clone(in.Host.KubeletFlags), isRewritten)...)
}

func extraArgsOf(m *machine.Machine) []kubeletbin.Flag {
	return slices.Concat(
		kubeletbin.FromExtraArgs(m.Join.Get("nodeRegistration", "kubeletExtraArgs")),
		kubeletbin.FromExtraArgs(m.Init.Get("nodeRegistration", "kubeletExtraArgs")),
	)
}

// kubeletFlag returns the last value of one of the flags of this host's kubelet.
func (in *Input) kubeletFlag(name string) yamldoc.Node {
	for _, flag := range slices.Backward(in.kubeletFlags()) {
		if flag.Name == name {
			return flag.Value
		}
	}
	return yamldoc.Node{}
}

// upgrade is the UpgradeConfiguration of a host that runs neither init nor join.
func (in *Input) upgrade() yamldoc.Node {
	for _, m := range in.Machines {
		if in.Own.Count == 0 && m.Upgrade.Exists() {
			return m.Upgrade
		}
	}
	return yamldoc.Node{}
}

// comingKubelet is the version that this host's kubelet will have: an upgrade's target, or else the one that it has.
func (in *Input) comingKubelet() (release.Version, error) {
	if target, err := release.ParseVersion(in.upgrade().Get("apply", "kubernetesVersion").Text()); err == nil {
		return target, nil
	}
	return release.ParseVersion(in.Host.Kubelet)
}

// readKubeletsFiles lays this host's drop-ins and flags over its configs, and reads the paths that they name.
func (in *Input) readKubeletsFiles() {
	if err := in.Host.KubeletUnread; err != nil {
		in.Pods.AddDoubt(yamldoc.Pos{}, "the kubelet's flags are not all known: "+err.Error(),
			cmp.Or(strings.Join(hint.Of(err), "; "), "run imgprep as root"))
	}
	dropIns := in.readDropIns()

	var staticPodDirs []string
	for _, config := range in.Kubelets {
		for _, dropIn := range dropIns {
			mergeInto(config.Fields, dropIn)
		}
		maps.Copy(config.Fields, in.fieldsOfFlags())

		dir := config.Fields[kubelet.StaticPodDirField].Text()
		staticPodDirs = append(staticPodDirs, cmp.Or(dir, in.Host.StaticPodDir))
		in.resolvers = append(in.resolvers, in.readResolverFile(config.Fields[kubelet.ResolvConfField]))

		if url := config.Fields[kubelet.StaticPodURLField]; url.Text() != "" {
			in.Pods.AddDoubt(url.Pos(), "the static pods that the kubelet takes from a URL are not checked",
				"put them in the kubelet's directory of static pods")
		}
	}

	for _, dir := range set.Sorted(staticPodDirs) {
		for _, err := range in.ReadStaticPods(dir) {
			in.Pods.AddDoubt(yamldoc.Pos{}, "a static pod is not checked: "+err.Error(),
				"correct the file, or move it out of "+dir)
		}
	}
}

// fieldsOfFlags returns the fields that this host's flags replace.
func (in *Input) fieldsOfFlags() kubelet.Fields {
	fields := kubelet.Fields{}
	for flag, field := range kubelet.FieldOfFlag {
		if value := in.kubeletFlag(flag); value.Exists() {
			fields[field] = value
		}
	}

	if fails := in.kubeletFlag(cgroupFlag); fails.Exists() {
		fields[machine.FailCgroupV1Field] = fails
	}
	if thresholds := in.kubeletFlag(evictionFlag); thresholds.Exists() { // It is SIGNAL<VALUE,...
		var pairs []string
		for threshold := range strings.SplitSeq(thresholds.Text(), ",") {
			signal, value, _ := strings.Cut(threshold, "<")
			pairs = append(pairs, strings.TrimSpace(signal), strings.TrimSpace(value))
		}
		fields["evictionHard"] = yamldoc.Map(pairs, thresholds.Pos())
	}
	return fields
}

// mergeInto applies a drop-in as the kubelet does: it adds to a mapping, and replaces any other value.
func mergeInto(fields, dropIn kubelet.Fields) {
	for name, field := range dropIn {
		if field.IsMap() {
			field = yamldoc.Map(append(pairsOf(fields[name]), pairsOf(field)...), field.Pos())
		}
		fields[name] = field
	}
}

func pairsOf(mapping yamldoc.Node) []string {
	var pairs []string
	for key, value := range mapping.Pairs() {
		pairs = append(pairs, key.Text(), value.Text())
	}
	return pairs
}

// readDropIns returns the fields of each file in the kubelet's --config-dir.
func (in *Input) readDropIns() []kubelet.Fields {
	dir := in.kubeletFlag(dropInsFlag)
	if dir.Text() == "" {
		return nil
	}

	var all []kubelet.Fields
	for _, path := range kubelet.DropIns(dir.Text()) {
		fields, err := kubelet.ReadFields(path)
		if err != nil {
			in.Pods.AddDoubt(dir.Pos(), "the kubelet's drop-ins are not all checked: "+err.Error(),
				"put them there, in files that you may read")
		}
		all = append(all, fields)
	}
	return all
}

// KubeletSettings returns what this host's kubelet will have, given what it has now. If the files are for several
// runs, those are the first one's, with the harshest garbage collection of all.
func (in *Input) KubeletSettings(now kubelet.Settings) kubelet.Settings {
	now = now.Reinstalled(kubelet.EndpointOf(in.Own.CRISocket(), "criSocket in "+in.Own.Name))
	settings := settingsOf(in.Kubelets[0], now)
	for _, config := range in.Kubelets[1:] {
		other := settingsOf(config, now)
		if other.DeletionPercent() < settings.DeletionPercent() {
			settings.GCThreshold, settings.EvictionPercent = other.GCThreshold, other.EvictionPercent
		}
		settings.MaxImageAge = cmp.Or(settings.MaxImageAge, other.MaxImageAge)
		settings.Unread = cmp.Or(settings.Unread, other.Unread)
	}
	return settings
}

func settingsOf(k machine.KubeletConfig, now kubelet.Settings) kubelet.Settings {
	if k.IsWhole { // kubeadm writes it over the one on the host.
		now = now.WithoutFile()
	}

	return now.With(k.Fields)
}
