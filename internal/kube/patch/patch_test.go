package patch

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// files maps a path below the directory to its content.
type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// describe writes "IMAGE POLICY" for each image, with "own" for kubeadm's and "-" for no policy.
func describe(dir string, target Target) (string, error) {
	set, err := ReadDir(dir)
	if err != nil {
		return "", err
	}

	images, err := set.Images(target)
	var parts []string
	for _, image := range images {
		parts = append(parts, cmp.Or(image.Name, "own")+" "+cmp.Or(image.PullPolicy, "-"))
	}
	return strings.Join(parts, ", "), err
}

func containers(items string) string { return "spec: {containers: [" + items + "]}\n" }
func setImage(image string) string   { return containers("{name: etcd, image: '" + image + "'}") }

const (
	unchanged = "own IfNotPresent"
	sidecar   = "{name: side, image: 's:1'}"
)

// imageCases patch etcd, unless they have a target.
var imageCases = []struct {
	name   string
	target Target
	files  files
	want   string
}{
	{name: "strategic by default", files: files{"etcd.yaml": setImage("a:1")}, want: "a:1 IfNotPresent"},
	{
		name:  "only the policy",
		files: files{"etcd0+strategic.yaml": containers("{name: etcd, imagePullPolicy: Always}")},
		want:  "own Always",
	},
	{
		name:  "a null removes the policy",
		files: files{"etcd.yaml": containers("{name: etcd, image: a, imagePullPolicy: null}")},
		want:  "a -",
	},
	{name: "a merge patch replaces the list", files: files{"etcd+merge.yaml": setImage("a:1")}, want: "a:1 -"},
	{
		name:  "a json patch",
		files: files{"etcd+json.json": `[{"op": "replace", "path": "/spec/containers/0/image", "value": "a:1"}]`},
		want:  "a:1 IfNotPresent",
	},
	{
		name: "operations on what the outline lacks",
		files: files{"etcd+json.yaml": `
- {op: test, path: /spec/hostNetwork, value: true}
- {op: add, path: /spec/containers/0/command/-, value: --log-level=debug}
- {op: replace, path: /spec/containers/0/livenessProbe/failureThreshold, value: 9}
- {op: replace, path: /spec/volumes/1/hostPath/path, value: /data}
- {op: copy, from: /metadata/labels/tier, path: /metadata/labels/copy}
- {op: remove, path: /spec/volumes/0}`},
		want: unchanged,
	},
	{
		name: "a new container goes first, and so has index 0",
		files: files{
			"etcd1.yaml":      containers(sidecar),
			"etcd2+json.yaml": "[{op: add, path: /spec/containers/0/imagePullPolicy, value: Always}]",
		},
		want: "s:1 Always, " + unchanged,
	},
	{
		name: "a stated order",
		files: files{"etcd.yaml": "spec: {$setElementOrder/containers: [{name: etcd}, {name: side}], " +
			"containers: [" + sidecar + "]}"},
		want: unchanged + ", s:1 -",
	},
	{
		name:  "a deleted container",
		files: files{"etcd.yaml": containers(sidecar) + "---\n" + containers("{name: side, $patch: delete}")},
		want:  unchanged,
	},
	{name: "a replaced list", files: files{"etcd.yaml": containers("{$patch: replace}, " + sidecar)}, want: "s:1 -"},
	{
		name:  "a replaced spec",
		files: files{"etcd.yaml": "spec: {$patch: replace, containers: [" + sidecar + "]}"},
		want:  "s:1 -",
	},
	{
		name: "an init container and image volumes",
		files: files{
			"etcd.yaml":       "spec: {initContainers: [" + sidecar + "], volumes: [{name: v, image: {reference: v}}]}",
			"etcdz+json.yaml": "[{op: add, path: /spec/volumes/3, value: {name: w, image: {reference: w}}}]",
		},
		want: "s:1 -, " + unchanged + ", v -, w -",
	},
	{
		name: "a copy and a move",
		files: files{"etcd+json.yaml": `
- {op: copy, from: /spec/containers, path: /spec/initContainers}
- {op: replace, path: /spec/initContainers/0/image, value: i}
- {op: move, from: /spec/initContainers/0/imagePullPolicy, path: /metadata/labels/policy}`},
		want: "i -, " + unchanged,
	},
	{
		name:  "names are ordered as text",
		files: files{"etcd10.yaml": setImage("a:10"), "etcd9.yaml": setImage("a:9")},
		want:  "a:9 IfNotPresent",
	},
	{
		name: "a subdirectory is read, in the place of its name",
		files: files{
			"old/etcd.yaml": setImage("a:1"), "old-2/etcd.yaml": setImage("a:2"), "etcd.yaml": setImage("a:3"),
		},
		want: "a:2 IfNotPresent",
	},
	{
		name:  "a + after a dot is no type",
		files: files{"etcd.v2+merge.yaml": setImage("a:1")},
		want:  "a:1 IfNotPresent",
	},
	{
		name: "files that are passed over",
		files: files{
			"etcd.yml": setImage("a:1"), "etcd.yaml.bak": setImage("a:1"), "Etcd.yaml": setImage("a:1"),
			"1-etcd.yaml": setImage("a:1"), "kube-scheduler.yaml": setImage("a:1"), "etcd.json": "", "README": "[",
		},
		want: unchanged,
	},
	{
		name:   "the API server",
		target: APIServer,
		files:  files{"kube-apiserver.yaml": containers("{name: kube-apiserver, image: 'a:1'}")},
		want:   "a:1 IfNotPresent",
	},
	{
		name:   "CoreDNS",
		target: CoreDNS,
		files: files{
			"corednsdeployment.yaml": "spec: {template: {spec: {containers: [{name: coredns, image: 'a:1'}]}}}",
			"corednsdeployment+json.yaml": "[{op: replace, path: /spec/replicas, value: 1}, " +
				"{op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: Always}]",
		},
		want: "a:1 Always",
	},
}

func TestImages(t *testing.T) {
	for _, test := range imageCases {
		t.Run(test.name, func(t *testing.T) {
			got, err := describe(test.files.write(t), cmp.Or(test.target, Etcd))

			if err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}

func TestAnImageAndItsPolicyKeepTheirPlaces(t *testing.T) {
	dir := files{
		"etcd1.yaml": "spec:\n  containers:\n  - name: etcd\n    imagePullPolicy: Always\n    image: a:1\n",
		"etcd2.yaml": "#\n" + setImage("a:2"),
	}.write(t)

	set, err := ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	got, err := set.Images(Etcd)

	want := []Image{{
		Object: "Pod/etcd", Name: "a:2", Pos: yamldoc.Pos{File: filepath.Join(dir, "etcd2.yaml"), Line: 2},
		PullPolicy: "Always", PolicyKey: "imagePullPolicy",
		PolicyPos: yamldoc.Pos{File: filepath.Join(dir, "etcd1.yaml"), Line: 4},
	}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestWhatCannotBeFollowedIsAnError(t *testing.T) {
	operation := func(fields string) files { return files{"etcd+json.yaml": "#\n- {" + fields + "}"} }

	tests := []struct {
		files files
		want  string
	}{
		{files{"etcd+patch.yaml": ""}, "no patch type after its +"},
		{files{"etcd.yaml": "a: ["}, "not valid YAML"},
		{files{"etcd.yaml": "[{op: add}]"}, "etcd.yaml:1: a strategic patch must be a mapping"},
		{files{"etcd+json.yaml": setImage("a:1")}, "must be a list of operations"},
		{files{"etcd+json.yaml": "[null]"}, "etcd+json.yaml:1: imgprep cannot"},
		{files{"etcd.yaml": containers("{name: etdc, imagePullPolicy: Never}")}, `"etdc" of etcd without an image`},
		{operation("op: replace, path: /spec/containers/1/image, value: a"), "etcd+json.yaml:2: imgprep cannot"},
		{operation("op: replace, path: /spec/volumes/2/image/reference, value: a"), "points at a field"},
		{operation("op: copy, from: /metadata/name, path: /spec/containers/0/image"), "only kubeadm knows"},
		{operation("op: set, path: /spec"), "its op is none of"},
		{operation("op: add, path: spec"), "no path"},
	}
	for _, test := range tests {
		t.Run(test.want, func(t *testing.T) {
			got, err := describe(test.files.write(t), Etcd)

			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %q and %v", got, err)
			}
		})
	}
}

func TestReadDirRefusesWhatKubeadmCannotRead(t *testing.T) {
	dir := files{"real/etcd.yaml": "", "dangling/README": "", "device/README": ""}.write(t)
	links := map[string]string{"link": "real", "dangling/etcd.yaml": "nowhere", "device/etcd.yaml": os.DevNull}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}

	for _, name := range []string{"absent", "real/etcd.yaml", "link", "dangling", "device"} {
		if _, err := ReadDir(filepath.Join(dir, name)); err == nil {
			t.Errorf("%s is read", name)
		}
	}
}

func TestAnOldKubeadmLacksTheLaterTargets(t *testing.T) {
	if CoreDNS.KnownTo("v1.30.3") || !CoreDNS.KnownTo("v1.31.0") || !CoreDNS.KnownTo("") || !Etcd.KnownTo("v1.22.0") {
		t.Error("wrong targets")
	}
}

const (
	kubeletBase = "imageGCHighThresholdPercent: 70\nclusterDNS: [192.0.2.1]\n"
	threshold   = "imageGCHighThresholdPercent"
	// serverList is a list that every kubeadm accepts.
	serverList = "clusterDNS"
)

// kubeletCases want the threshold, and then the list's items.
var kubeletCases = []struct {
	name  string
	files files
	want  string
}{
	{name: "no patch", want: "70 192.0.2.1"},
	{
		name:  "a strategic patch replaces a list",
		files: files{"kubeletconfiguration.yaml": "{imageGCHighThresholdPercent: 90, clusterDNS: [192.0.2.2]}"},
		want:  "90 192.0.2.2",
	},
	{
		name:  "a merge patch removes a field",
		files: files{"kubeletconfiguration+merge.json": `{"imageGCHighThresholdPercent": null}`},
		want:  " 192.0.2.1",
	},
	{
		name: "a json patch extends a list",
		files: files{"kubeletconfiguration+json.yaml": `
- {op: add, path: /clusterDNS/-, value: 192.0.2.2}
- {op: replace, path: /authentication/anonymous/enabled, value: true}`},
		want: "70 192.0.2.1 192.0.2.2",
	},
}

func describeKubelet(threshold, servers yamldoc.Node) string {
	words := []string{threshold.Text()}
	for _, server := range servers.Items() {
		words = append(words, server.Text())
	}
	return strings.Join(words, " ")
}

func TestKubeletFields(t *testing.T) {
	base, err := yamldoc.First("base", 0, []byte(kubeletBase))
	if err != nil {
		t.Fatal(err)
	}

	for _, test := range kubeletCases {
		t.Run(test.name, func(t *testing.T) {
			set, err := ReadDir(test.files.write(t))
			if err != nil {
				t.Fatal(err)
			}

			fields, err := set.KubeletFields(base, []string{threshold, serverList})
			if got := describeKubelet(fields[threshold], fields[serverList]); err != nil || got != test.want {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}

func FuzzPatches(f *testing.F) {
	for _, test := range imageCases {
		for _, content := range test.files {
			f.Add(content)
		}
	}

	f.Fuzz(func(t *testing.T, content string) {
		patches, err := yamldoc.All("patch", []byte(content))
		if err != nil {
			return
		}

		for _, name := range []string{"etcd.yaml", "etcd+merge.yaml", "etcd+json.yaml"} {
			var set Set
			if err := set.Add(name, patches); err != nil {
				t.Fatal(err)
			}

			images, _ := set.Images(Etcd)
			for _, image := range images {
				if image.Name != "" && image.Pos.Line < 1 {
					t.Errorf("no place: %+v", image)
				}
			}
		}
	})
}
