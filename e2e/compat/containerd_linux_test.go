package compat

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// On containerd, what a release loaded is recorded in labels.
func TestContainerdLabelsOfARelease(t *testing.T) {
	needRecordedPlatform(t)

	eachRelease(t, func(t *testing.T, r *release) {
		released := r.build(t)
		options := lab.ContainerdOptions{Binary: lab.Containerd1, Sandbox: "registry.k8s.io/pause:3.10.1"}
		containerd := lab.StartContainerd(t, options)
		onNode := " -o json --socket " + containerd.Socket

		w := newWorld(t)
		w.addFixtures(r)
		w.require(0, released, "imgprep load old/bundle.tar"+onNode)

		t.Log("today's build finds every name and pin in place")
		w.require(0, today(t), "imgprep check --strict --bundle old/bundle.tar"+onNode)
		var load struct {
			Images []struct{ Name, Action string }
		}
		check(t, json.Unmarshal(w.require(0, today(t), "imgprep load old/bundle.tar"+onNode).stdout, &load))
		for _, img := range load.Images {
			if img.Action != "unchanged" {
				t.Errorf("%s is %s", img.Name, img.Action)
			}
		}

		t.Log("after an upgrade, it prunes just what the release would")
		w.require(0, today(t), "imgprep load old/delta.tar"+onNode)
		var want, got struct{ Removed []string }
		check(t, json.Unmarshal(w.require(0, released, "imgprep prune --dry-run old/next.lock"+onNode).stdout, &want))
		check(t, json.Unmarshal(w.require(0, today(t), "imgprep prune old/next.lock"+onNode).stdout, &got))
		if !slices.Equal(got.Removed, want.Removed) {
			t.Errorf("removed %q, want %q", got.Removed, want.Removed)
		}

		if containerd.Status("registry.k8s.io/kube-proxy:v1.34.2") != nil {
			t.Error("the release's kube-proxy is still there")
		}
		w.require(0, today(t), "imgprep check --strict --bundle old/delta.tar"+onNode)
	})
}
