package listing_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/listing"
)

const (
	app    = "quay.io/app:1"
	id     = "da86e6ba6ca1"
	digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

	dockerHeader = "REPOSITORY TAG IMAGE ID CREATED SIZE\n"
	appRow       = "quay.io/app 1 " + id + " 10 months ago 742kB\n"
)

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// read names the files file1, file2 and so on.
func read(t *testing.T, files ...string) (states []*node.State, notes []string) {
	t.Helper()
	var reader listing.Reader
	for i, file := range files {
		if err := reader.Read(fmt.Sprint("file", i+1), []byte(file)); err != nil {
			t.Fatal(err)
		}
	}

	states, notes, err := reader.States()
	if err != nil {
		t.Fatal(err)
	}
	return states, notes
}

func isUnknownStoreNote(note string) bool {
	return strings.Contains(note, "assumed to be the node's image list")
}

// readHost requires that the files describe one node, and that no line is passed over or skipped.
func readHost(t *testing.T, files ...string) *node.State {
	t.Helper()
	states, notes := read(t, files...)
	if len(states) != 1 || len(slices.DeleteFunc(notes, isUnknownStoreNote)) > 0 {
		t.Fatalf("got %d nodes and the notes %q, want one node", len(states), notes)
	}
	return states[0]
}

func TestImages(t *testing.T) {
	names := []string{app}
	cases := []struct {
		name string
		file string
		want node.StoredImage
	}{
		{name: "a name", file: app, want: node.StoredImage{Names: names}},
		{name: "in a written list", file: `- "quay.io/app:1", # ours`, want: node.StoredImage{Names: names}},
		{name: "a name and an ID", file: app + " " + id + " 1MB", want: node.StoredImage{ID: id, Names: names}},
		{name: "a row without its header", file: appRow, want: node.StoredImage{ID: id, Names: names}},
		{name: "a wrapped row", file: app + "\n    " + id + " 1.2MB 0B", want: node.StoredImage{ID: id, Names: names}},
		{name: "no name", file: "<none> <none> " + id + " 2 days ago", want: node.StoredImage{ID: id}},
		{name: "no name in Docker 29", file: "<untagged> " + id + " 1MB", want: node.StoredImage{ID: id}},
		{name: "a path and a version", file: "quay.io/app 1", want: node.StoredImage{Names: names}},
		{
			name: "a format without IDs",
			file: "REPOSITORY TAG SIZE\nbusybox latest 4MB\ndocker ps\n",
			want: node.StoredImage{Names: []string{"docker.io/library/busybox:latest"}},
		},
		{
			name: "a whole digest",
			file: "quay.io/app 1 " + digest + " " + id + " 1MB",
			want: node.StoredImage{ID: id, Names: []string{app, "quay.io/app@" + digest}},
		},
		{
			name: "a digest that is cut short",
			file: "IMAGE TAG DIGEST IMAGE ID SIZE\nquay.io/app 1 0123456789abc " + id + " 1MB",
			want: node.StoredImage{ID: id, Names: names},
		},
		{
			name: "a row for each name, and one is pinned",
			file: "IMAGE TAG IMAGE ID SIZE PINNED\nquay.io/app 1 " + id + " 1MB true\n" +
				"quay.io/app 2 " + id + " 1MB false",
			want: node.StoredImage{ID: id, Names: []string{app, "quay.io/app:2"}, Pin: node.Pinned},
		},
		{
			name: "one platform",
			file: "quay.io/app 1 " + id + " 1 day ago linux/arm64/v8 5.9 MiB",
			want: node.StoredImage{ID: id, Names: names, Arch: "arm64"},
		},
		{
			name: "an index of several platforms is of none",
			file: "quay.io/app 1 " + id + " 1 day ago linux/386 0 B\n" +
				"<none> <none> " + id + " 1 day ago linux/amd64 6 MiB",
			want: node.StoredImage{ID: id, Names: names, IndexArches: []string{"386", "amd64"}},
		},
		{
			name: "ctr's labels",
			file: "REF TYPE DIGEST SIZE PLATFORMS LABELS\n" + app + " application/vnd.oci.image.index.v1+json " + id +
				" 1 MiB linux/amd64,linux/arm64 io.cri-containerd.image=managed,io.cri-containerd.pinned=pinned",
			want: node.StoredImage{ID: id, Names: names, Pin: node.Pinned, IndexArches: []string{"amd64", "arm64"}},
		},
		{
			name: "crictl's JSON",
			file: `{"images": [{"id": "` + id + `", "repoTags": ["quay.io/app:1"], "pinned": false}]}`,
			want: node.StoredImage{ID: id, Names: names, Pin: node.Unpinned},
		},
		{
			name: "docker image inspect",
			file: `[{"Id": "` + id + `", "RepoTags": ["quay.io/app:1"], "Architecture": "aarch64"}]`,
			want: node.StoredImage{ID: id, Names: names, Arch: "arm64"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			images := readHost(t, c.file).Images
			for i := range images {
				images[i].HiddenDigestsIn = nil // TestWhichRowsHideDigests has those.
			}
			wantEqual(t, "images", images, []node.StoredImage{c.want})
		})
	}
}

func TestContainers(t *testing.T) {
	const (
		header      = "CONTAINER ID IMAGE COMMAND CREATED STATUS PORTS NAMES\n"
		rowStart    = "9c5498675433 " + app + ` "/app" 2 days ago `
		kubeletName = "k8s_app_app-x_default_uid_0"
	)
	ofPod := []node.Container{{Name: "app", Pod: "app-x", Namespace: "default", Image: app}}
	foreign := []node.Container{{Name: "web", Image: app, Foreign: true}}

	cases := []struct {
		name string
		file string
		want []node.Container
	}{
		{name: "Docker's", file: rowStart + "Up 2 days " + kubeletName, want: ofPod},
		{name: "exited", file: rowStart + "Exited (0) 1 day ago " + kubeletName},
		{name: "dead", file: rowStart + "Dead " + kubeletName},
		{name: "not of Kubernetes", file: header + rowStart + "Up 2 days web", want: foreign},
		{
			name: "cut before its name",
			file: header + "9c5498675433 " + app + " /app",
			want: []node.Container{{Name: "/app", Image: app}},
		},
		{name: "nerdctl's", file: rowStart + "Up k8s://default/app-x/app", want: ofPod},
		{
			name: "nerdctl's sandbox",
			file: rowStart + "Up k8s://default/app-x",
			want: []node.Container{{Pod: "app-x", Namespace: "default", Image: app, Sandbox: true}},
		},
		{
			name: "crictl's",
			file: "9c54986754 " + app + " 2 days ago Running app 0 8dc5f810ca app-x default",
			want: ofPod,
		},
		{name: "crictl's, exited", file: "9c54986754 " + app + " 2 days ago Exited app 0 8dc5f810ca app-x default"},
		{
			name: "an old crictl's",
			file: "9c54986754 " + id + " 2 days ago Running app 0 8dc5f810ca",
			want: []node.Container{{Name: "app", ImageID: id}},
		},
		{
			name: "ctr's",
			file: "CONTAINER IMAGE RUNTIME\n9c5498675433f6a2 quay.io/pause:3 io.containerd.runc.v2\n" +
				"web " + app + " io.containerd.runc.v2",
			want: []node.Container{
				{Name: "9c5498675433", Image: "quay.io/pause:3", Sandbox: true, Waiting: true},
				{Name: "web", Image: app, Foreign: true, Waiting: true},
			},
		},
		{
			name: "JSON with a name",
			file: `{"Image": "quay.io/app:1", "Names": "web", "Status": "Up 2 days"}`,
			want: foreign,
		},
		{name: "JSON, stopped", file: `{"Image": "quay.io/app:1", "Names": "web", "State": "exited"}`},
		{
			name: "docker container inspect",
			file: `[{"Image": "quay.io/app:1", "Name": "/` + kubeletName + `", "State": {"Status": "running"}}]`,
			want: ofPod,
		},
		{
			name: "JSON with the kubelet's labels",
			file: `{"Image": "quay.io/app:1", "Names": ["web"], "State": "running",
				"Labels": {"io.kubernetes.container.name": "app",
				"io.kubernetes.pod.name": "app-x", "io.kubernetes.pod.namespace": "default"}}`,
			want: ofPod,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { wantEqual(t, "containers", readHost(t, c.file).Containers, c.want) })
	}
}

func TestDockerIsKnownByItsCommand(t *testing.T) {
	for command, want := range map[string]string{
		"$ docker images\n": "docker", "$ podman images\n": "", "$ nerdctl -n k8s.io images\n": "", "": "",
	} {
		wantEqual(t, command, readHost(t, command+dockerHeader+appRow).Runtime, want)
	}
}

func TestNotes(t *testing.T) {
	cases := []struct {
		name, file, want string
	}{
		{
			name: "prose",
			file: "Here is our node.\n[\n\"quay.io/app:1\"\n]\n-\n",
			want: "file1: skipped text that is not an image or a container, at line 1, 5",
		},
		{name: "noise", file: "# node 1\n---\nE0102 failed\nme@node:~$\n" + app},
		{name: "nerdctl in CRI's namespace", file: "$ nerdctl -n k8s.io images\n" + appRow},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, notes := read(t, c.file)
			wantEqual(t, "notes", strings.Join(slices.DeleteFunc(notes, isUnknownStoreNote), "\n"), c.want)
		})
	}
}

func TestRowsOfAnotherTableAreNoImages(t *testing.T) {
	states, _ := read(t, "NAME READY STATUS\npod/web-1 1\n$ crictl images\n"+appRow)

	wantEqual(t, "tags", tags(states[0]), []string{app})
}

func TestSeveralFilesAndForms(t *testing.T) {
	const (
		nodeInJSON = `{"kind": "Node", "metadata": {"name": "b"}}`
		session    = "kind: Node\n\n# a comment\nmetadata:\n  name: a\n# crictl images\n" + appRow
	)

	states, notes := read(t, nodeInJSON, session, "$ docker images --format x | grep :2\nquay.io/app:2\n")

	var names []string
	for _, state := range states {
		names = append(names, state.Name)
	}
	wantEqual(t, "nodes", names, []string{"a", "b", "file2, file3"})
	wantEqual(t, "tags of the host", tags(states[len(states)-1]), []string{app, "quay.io/app:2"})
	wantEqual(t, "notes", notes, nil)
}

func TestErrors(t *testing.T) {
	const (
		nothing = "file contains no image or container that imgprep can read"
		badJSON = "file:2: the JSON that starts here cannot be read"
	)
	cases := []struct{ name, file, want string }{
		{name: "empty", want: nothing},
		{name: "a failed command", file: "bash: docker: command not found\n", want: nothing},
		{name: "an empty object", file: "{}", want: nothing},
		{name: "a table of nodes", file: "NAME STATUS ROLES AGE\nnode1 Ready control-plane 1d\n", want: nothing},
		{name: "crictl's pods", file: `[{"id": "` + id + `", "metadata": {"name": "a"}}]`, want: nothing},
		{name: "JSON that is cut short", file: appRow + `{"images": [{"id": "sha`, want: badJSON},
		{name: "JSON with a number for names", file: appRow + `{"repoTags": 1}`, want: badJSON},
		{
			name: "a Node with a list for a name",
			file: appRow + `{"kind": "Node", "metadata": {"name": []}}`,
			want: badJSON,
		},
		{name: "YAML of another shape", file: appRow + appRow + "kind: Node\nitems: 1\n", want: "file:3: "},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			err := new(listing.Reader).Read("file", []byte(c.file))
			if err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}
