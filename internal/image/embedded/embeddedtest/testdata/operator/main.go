// Operator names images in the ways that real ones do. It imports next to nothing, so that it builds quickly.
package main

import _ "embed"

//go:embed pod.yaml
var template string

var (
	linked  string // The linker sets it.
	repo    = "ghcr.io/acme/backup"
	version = "v3.1.0"
	table   = []struct {
		port      int
		repo, tag string
	}{{1, "quay.io/other/exporter", "0.9.1"}}
	sink []string
)

type container struct{ name, image string }

//go:noinline
func use(texts ...string) { sink = append(sink, texts...) }

//go:noinline
func start(image string) { use(image) }

//go:noinline
func argument() { start("ghcr.io/acme/agent:v1.2.3") }

//go:noinline
func field() *container { return &container{name: "cache", image: "redis:7.2-alpine"} }

//go:noinline
func fallback(image string) string {
	if image == "" {
		image = "registry.k8s.io/kubectl:v1.30.0" // 31 bytes, which arm64 loads as a mask
	}
	return image
}

//go:noinline
func database(tag string) {
	if tag == "" {
		tag = "16.4"
	}
	start("docker.io/other/database:" + tag)
}

//go:noinline
func variables() { start(repo + ":" + version) }

//go:noinline
func sidecar(tag string) { start("ghcr.io/acme/sidecar:" + tag) }

//go:noinline
func withoutVersion(tag string) { start("ghcr.io/other/unversioned:" + tag) }

//go:noinline
func others() {
	use("localhost:8080", "application/json", "1.0.0", "system:masters", "15:04:05", "k8s.io/api/core")
}

//go:noinline
func elsewhere() { start("registry.corp.example/tool:1.0") }

func main() {
	argument()
	database(linked)
	variables()
	sidecar(linked)
	withoutVersion(linked)
	others()
	elsewhere()
	use(field().image, fallback(linked), template, table[len(sink)%len(table)].repo)
}
