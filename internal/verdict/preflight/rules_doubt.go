package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const machinesInSummary = 3

// reportDoubt adds a warning that keeps the verdict from being ready.
func (c *checker) reportDoubt(pos yamldoc.Pos, what, fix string) {
	c.report(pos, finding.Finding{
		Severity: finding.Warning,
		Unproven: true,
		Message:  what,
		Evidence: "so the node may ask for an image that is not there, or pull one that is",
		Fix:      fix,
	})
}

// unreadInput reports what could not be read. Another machine's files leave no doubt about this host.
func unreadInput(c *checker) {
	doubts := slices.Clone(c.Pods.Doubts)
	for _, m := range c.Machines {
		if c.Host == nil || m == c.Own {
			doubts = append(doubts, m.Pods.Doubts...)
		}
	}

	for _, doubt := range doubts {
		c.reportDoubt(doubt.Pos, doubt.What, doubt.Fix)
	}
}

// The values that Kubernetes takes, in just this letter case.
var (
	pullPolicies         = []string{"IfNotPresent", "Never", "Always"}
	verificationPolicies = []string{
		"NeverVerifyPreloadedImages", "NeverVerify", "NeverVerifyAllowlistedImages", "AlwaysVerify",
	}
)

// unknownPolicies finds a policy that is mistyped, or a placeholder, and so may be meant to pull.
func unknownPolicies(c *checker) {
	check := func(policy string, pos yamldoc.Pos, known []string) {
		if policy != "" && !slices.Contains(known, policy) {
			what := fmt.Sprintf("the policy %q is none of %s", policy, strings.Join(known, ", "))
			c.reportDoubt(pos, what, "write "+known[0])
		}
	}

	for _, use := range c.allPods() {
		check(use.PullPolicy, use.PolicyPos, pullPolicies)
	}
	for _, m := range c.Machines {
		upgrade := []yamldoc.Node{m.Upgrade.Get("apply", "imagePullPolicy"), m.Upgrade.Get("node", "imagePullPolicy")}
		for _, policy := range append(m.PullPolicies(), upgrade...) {
			check(policy.Text(), policy.Pos(), pullPolicies)
		}
	}
	for _, config := range c.Kubelets {
		policy := config.Fields[kubelet.PolicyField]
		check(policy.Text(), policy.Pos(), verificationPolicies)
	}
}

// noConfigForHost finds a host that is judged without a config, though some are given.
func noConfigForHost(c *checker) {
	machines := machine.RealMachines(c.Machines)
	if c.Own.Count > 0 || len(machines) == 0 {
		return
	}

	what := "none of the files is known to be for this host, so it is checked without a config: " +
		phrase.Some(namesOf(machines), machinesInSummary)
	fix := "give only this host's config, or set nodeRegistration.name in it to " + c.Host.Name
	if machines[0].Object.Exists() {
		fix = "give --role, and only one Cluster API object for that role"
	}
	c.reportDoubt(yamldoc.Pos{}, what, fix)
}

// unknownCluster finds a host that joins a cluster of which the files tell nothing.
func unknownCluster(c *checker) {
	joins := c.Own.OnlyJoins() || (c.hostIsWorker() && !c.upgrade().Exists())
	if !joins || c.Founder(c.Own).HasClusterSettings() {
		return
	}

	c.reportDoubt(c.Own.MainDocument().Pos(),
		"this host joins a cluster whose version, imageRepository and kubelet settings are not among the files",
		"also give the first control-plane node's config, or the output of "+
			"`kubectl get configmap -n kube-system kubeadm-config kubelet-config -o yaml`")
}

// severalClusters finds a host that joins, where the files do not tell which of their clusters.
func severalClusters(c *checker) {
	founders := c.Founders(c.Own)
	isOtherCluster := func(m *machine.Machine) bool { return !machine.SameCluster(m, founders[0]) }
	if c.Own.Count == 0 || !slices.ContainsFunc(founders, isOtherCluster) {
		return
	}

	what := "the files have several clusters that this host may join, " +
		"and it is checked against that of " + founders[0].Name
	c.reportDoubt(c.Own.MainDocument().Pos(), what, "give the files of one cluster")
}
