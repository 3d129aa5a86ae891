package kubeadm

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Validate refuses the APIs and the image settings that kubeadm v refuses. It leaves kubeadm's
// other checks, such as those of addresses and certificates, to kubeadm.
func (c *Config) Validate(v release.Version) error {
	rules := release.RulesFor(v)
	for _, doc := range c.Documents {
		if doc.Group != Group || slices.Contains(rules.ConfigAPIs, doc.API) {
			continue
		}
		err := doc.Errorf("kubeadm %s does not read %s/%s, only %s", v, Group, doc.API, strings.Join(rules.ConfigAPIs, " and "))
		if Since(doc.API, rules.ConfigAPIs[0]) {
			return err.Hint("write the config in that API, or give a later --kubeadm")
		}
		return err.Hint("convert it with `kubeadm config migrate`, using a kubeadm that reads both")
	}
	if c.CoreDNSGate.Exists() && Since(c.Cluster.API, "v1beta1") && !slices.Contains(rules.ConfigAPIs, "v1alpha3") {
		return c.CoreDNSGate.Errorf("kubeadm %s has no CoreDNS feature gate", v).Hint("remove it")
	}
	if kind := c.DNSType.Text(); kind != "" && kind != "CoreDNS" && kind != "kube-dns" {
		return c.DNSType.Errorf("unknown dns.type %q", kind).Hint("write CoreDNS, or remove the line")
	}
	policies := []string{"", "Always", "IfNotPresent", "Never"}
	if rules.ValidatesPullPolicy && !slices.Contains(policies, c.PullPolicy.Text()) {
		return c.PullPolicy.Errorf("unknown imagePullPolicy %q", c.PullPolicy.Text()).Hint("write IfNotPresent")
	}
	for _, repo := range []yamldoc.Node{c.ImageRepository, c.DNS.Repository, c.Etcd.Repository} {
		if err := ref.CheckRepository(repo.Text()); err != nil && rules.ValidatesRepository {
			return repo.Errorf("%w", err).Hint("write it as HOST/PATH, with no scheme and no slash at the end")
		}
	}
	return nil
}
