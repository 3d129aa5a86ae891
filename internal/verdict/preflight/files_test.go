package preflight

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// writeFiles puts files into a temporary directory, and returns that. They are executable, as some are scripts.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReadFindsMachines(t *testing.T) {
	const object = "{apiVersion: x.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, metadata: {name: a}}"
	tests := []struct {
		name, file string
		want       []string
	}{
		{name: "a plain config", file: initDoc() + clusterDoc(), want: []string{"0"}},
		{
			name: "a List",
			file: "{apiVersion: v1, kind: List, items: [" + object + "]}",
			want: []string{"KubeadmConfig/a"},
		},
		{name: "a Machine with no cluster", file: capiDoc("Machine", "m", "", "{}")},
		{name: "a bare list", file: "[" + object + "]", want: []string{"KubeadmConfig/a"}},
		{
			name: "a kind in lower case",
			file: capiDoc("kubeadmconfig", "a", "x", "{}"),
			want: []string{"KubeadmConfig/a"},
		},
		{
			name: "another provider's kind is skipped",
			file: capiDoc("TalosConfig", "a", "x", "{}") + capiDoc("KubeadmControlPlaneTemplate", "b", "x", "{}"),
			want: []string{"KubeadmControlPlaneTemplate/b"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := namesOf(readFiles(t, test.file).Machines)

			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestReadRefuses(t *testing.T) {
	// Beside a sound object, one that was skipped would go unnoticed.
	besideSound := func(kind string) string {
		return capiDoc("KubeadmConfig", "a", "x", initSpec) + capiDoc(kind, "b", "x", initSpec)
	}

	tests := []struct{ name, file, want string }{
		{name: "broken YAML", file: "a: [", want: "in.yaml"},
		{name: "nothing to judge", file: "apiVersion: v1\nkind: Service", want: "in.yaml contains no kubeadm config"},
		{name: "a config that kubeadm refuses", file: initDoc() + initDoc(), want: "a second InitConfiguration"},
		{name: "a pod with a bad image", file: podDoc("image: two words"), want: "is not an image name"},
		{name: "a mistyped kind", file: besideSound("KubeadmConfg"), want: `in.yaml:7: unknown kind "KubeadmConfg"`},
		{
			name: "a kind with other signs",
			file: besideSound("KubeadmConfig..."),
			want: `unknown kind "KubeadmConfig..."`,
		},
		{name: "no kind", file: besideSound(""), want: `unknown kind ""`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			err := new(machine.Files).Read(input.File{Name: "in.yaml", Data: []byte(test.file)})

			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %s", err, test.want)
			}
		})
	}
}

func TestStaticPodsAreReadAsTheKubeletReadsThem(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"broken.yaml":  "a: [",
		"vip.yaml":     podDoc("image: example.com/vip:2"),
		"vip.yaml.bak": podDoc("image: example.com/vip:1"),
		".hidden.yaml": podDoc("image: example.com/hidden:1"),
		"old/pod.yaml": podDoc("image: example.com/nested:1"),
	})
	if err := os.Symlink("nowhere", filepath.Join(dir, "link.yaml")); err != nil {
		t.Fatal(err)
	}

	var files machine.Files
	skipped := files.ReadStaticPods(dir)

	var got []string
	for _, use := range files.Pods.Uses {
		got = append(got, use.Name)
	}
	if want := []string{"example.com/vip:2", "example.com/vip:1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	if len(skipped) != 2 {
		t.Fatalf("skipped %v, want two files", skipped)
	}
	for i, name := range []string{"broken.yaml", "link.yaml"} {
		if !strings.Contains(skipped[i].Error(), name) {
			t.Errorf("skipped %v, want %s", skipped[i], name)
		}
	}
}

func TestAStaticPodDirectoryMayBeAbsentButNotUnreadable(t *testing.T) {
	dir := writeFiles(t, map[string]string{"file": ""})

	if skipped := new(machine.Files).ReadStaticPods(filepath.Join(dir, "absent")); len(skipped) != 0 {
		t.Errorf("an absent directory gives %v", skipped)
	}
	if skipped := new(machine.Files).ReadStaticPods(filepath.Join(dir, "file")); len(skipped) != 1 {
		t.Errorf("a file in its place gives %v, want one error", skipped)
	}
}
