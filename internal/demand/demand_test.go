package demand

import (
	"reflect"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/resolver"
)

func TestFromLockKeepsTheDigestsAndTheSettings(t *testing.T) {
	entry := lock.Entry{
		Name:     "registry.k8s.io/pause:3.10",
		Required: true,
		Digest:   v1.Hash{Algorithm: "sha256", Hex: strings.Repeat("a", 64)},
	}

	got := FromLock(&lock.Lock{
		Request:    project.Settings{SandboxImage: "pause:1", ImageRepository: "example.com", Config: "kubeadm.yaml"},
		Kubernetes: []string{"v1.34.3"},
		Kubeadm:    []string{"v1.34.1"},
		Arch:       []string{"arm64"},
		Role:       resolver.Worker,
		Images:     []lock.Entry{entry},
	})

	want := &Set{
		Kubernetes:      []string{"v1.34.3"},
		Kubeadm:         []string{"v1.34.1"},
		Arch:            []string{"arm64"},
		Role:            resolver.Worker,
		Images:          []Demand{{Entry: entry}},
		SandboxImage:    "pause:1",
		ImageRepository: "example.com",
		FromConfig:      true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFromPlanGivesFullNamesAndNoDigests(t *testing.T) {
	plan := &resolver.Plan{Images: []resolver.Image{
		{Name: "mirror/pause:3.10", Component: resolver.Pause},
		{Name: "mirror/etcd:3.6", Component: resolver.Etcd, Required: true, Reasons: []resolver.Reason{{Text: "why"}}},
	}}

	got := FromPlan(plan, project.Settings{})

	want := &Set{Images: []Demand{
		{Entry: lock.Entry{
			Name: "docker.io/mirror/etcd:3.6", Component: resolver.Etcd, Required: true, Reasons: []string{"why"},
		}},
		{Entry: lock.Entry{Name: "docker.io/mirror/pause:3.10", Component: resolver.Pause}},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestNarrow(t *testing.T) {
	tests := []struct {
		name, role, sandbox string
		wantRole            resolver.Role
		wantSandbox         string
	}{
		{name: "empty values change nothing", wantRole: resolver.ControlPlane, wantSandbox: "pause:1"},
		{name: "a role in any case", role: "Worker", wantRole: resolver.Worker, wantSandbox: "pause:1"},
		{name: "a sandbox image", sandbox: "pause:2", wantRole: resolver.ControlPlane, wantSandbox: "pause:2"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			set := &Set{Role: resolver.ControlPlane, SandboxImage: "pause:1"}

			if err := set.Narrow(test.role, test.sandbox); err != nil {
				t.Fatal(err)
			}

			if set.Role != test.wantRole || set.SandboxImage != test.wantSandbox {
				t.Errorf("got %q and %q, want %q and %q", set.Role, set.SandboxImage, test.wantRole, test.wantSandbox)
			}
		})
	}
}

func TestNarrowRefusesBadValues(t *testing.T) {
	tests := []struct{ name, role, sandbox, want string }{
		{name: "role", role: "master", want: `unknown role "master"`},
		{name: "sandbox image", sandbox: "two words", want: `"two words" is not an image name`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			err := new(Set).Narrow(test.role, test.sandbox)

			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %s", err, test.want)
			}
		})
	}
}
