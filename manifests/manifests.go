// Package manifests embeds the release data: what each kubeadm and each container runtime and operator picks,
// with the evidence for every row. Package resolver is the way to use it.
package manifests

import "embed"

// FS holds the YAML files of this directory. Their layout is not a stable interface.
//
//go:embed *.yaml operators/*.yaml
var FS embed.FS
