package resolver_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

// document writes one document of a kubeadm config. Its own lines start at line 3.
func document(api, kind string, lines ...string) string {
	head := []string{"apiVersion: kubeadm.k8s.io/" + api, "kind: " + kind}

	return strings.Join(append(head, lines...), "\n") + "\n"
}

func masterConfig(api string, lines ...string) []byte {
	return []byte(document(api, "MasterConfiguration", lines...))
}

func clusterConfig(api string, lines ...string) []byte {
	return []byte(document(api, "ClusterConfiguration", lines...))
}

func initConfig(api string, lines ...string) []byte {
	return []byte(document(api, "InitConfiguration", lines...))
}

func k8s(versions ...string) []string {
	return versions
}

// mustResolve resolves for amd64 unless the request says otherwise, so that every host gets the same plan.
func mustResolve(t *testing.T, req resolver.Request) *resolver.Plan {
	t.Helper()

	if req.Arch == nil {
		req.Arch = []string{"amd64"}
	}

	plan, err := resolver.Resolve(req)
	if err != nil {
		t.Fatal(err)
	}

	return plan
}

func names(plan *resolver.Plan) []string {
	var all []string
	for _, img := range plan.Images {
		all = append(all, img.Name)
	}

	return all
}

// namesOf returns the names of the images of some components. That of a cover image ends in " (cover)".
func namesOf(plan *resolver.Plan, components ...resolver.Component) []string {
	var found []string
	for _, img := range plan.Images {
		if !slices.Contains(components, img.Component) {
			continue
		}

		if img.Required {
			found = append(found, img.Name)
		} else {
			found = append(found, img.Name+" (cover)")
		}
	}

	return found
}

func says(err error, words string) bool {
	return err != nil && strings.Contains(err.Error(), words)
}

func checkEqual(t *testing.T, what string, got, want []string) {
	t.Helper()

	if !slices.Equal(got, want) {
		t.Errorf("%s:\ngot  %q\nwant %q", what, got, want)
	}
}
