package embedded

// This file says which hosts a name from an image may have. A list is safe where a check of addresses is not, since
// any name in the DNS can point at a private one.

import (
	"slices"
	"strings"
)

var publicHosts = []string{
	"cgr.dev", "container-registry.oracle.com", "docker.elastic.co", "docker.io", "gcr.io", "ghcr.io", "icr.io",
	"mcr.microsoft.com", "nvcr.io", "public.ecr.aws", "quay.io", "registry.access.redhat.com",
	"registry.connect.redhat.com", "registry.gitlab.com", "registry.k8s.io", "registry.redhat.io", "registry.suse.com",
}

// publicSuffixes are those of Google's regional registries.
var publicSuffixes = []string{".gcr.io", "-docker.pkg.dev"}

func (s *Search) allows(host string) bool {
	return slices.Contains(s.Hosts, host) || slices.Contains(publicHosts, host) ||
		slices.ContainsFunc(publicSuffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}
