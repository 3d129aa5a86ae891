package listing_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/node/listing"
)

const (
	other = "quay.io/other:1"

	crictlHeader = "IMAGE TAG IMAGE ID SIZE\n"
	ctrHeader    = "REF TYPE DIGEST SIZE PLATFORMS LABELS\n"
	otherRow     = "quay.io/other 1 0123456789ab 1MB\n"
	pulledOther  = "[config/images] Pulled " + other + "\n"
	managed      = "io.cri-containerd.image=managed"
)

func ctrRow(name, rest string) string {
	return name + " application/vnd.oci.image.index.v1+json " + digest + " " + rest + "\n"
}

// Each block names another image, and follows the table of a node that has only app.
func TestBlocksThatShowNoImageOfTheNode(t *testing.T) {
	const (
		plan      = "it lists the images that a node needs"
		elsewhere = "an image list, a bundle or a registry"
		unread    = "save `kubectl get nodes,pods -A -o json`"
	)
	unlabelled := ctrHeader + ctrRow(other, "1 MiB linux/amd64 -")

	cases := []struct{ name, block, lines, why string }{
		{"kubeadm's list", "$ kubeadm config images list\n" + other + "\n" + other, "4-5", plan},
		{"kubeadm's JSON", "{\"kind\": \"Images\",\n\"images\": [\"" + other + "\"]}", "3-4", plan},
		{"kubeadm's YAML", "kind: Images\nimages:\n- " + other + "\n", "3-5", plan},
		{"kubeadm's list in a command", "$ echo $(kubeadm config images list)\n" + other, "4", plan},
		{"imgprep's list", "$ imgprep list\n" + other, "4", plan},
		{"imgprep's plan as JSON", `{"images": [{"name": "` + other + `", "required": true}]}`, "3", elsewhere},
		{"a dry run of load", `{"images": [{"name": "` + other + `", "id": "` + digest + `"}]}`, "3", elsewhere},
		{"a dry run as YAML", "images:\n- name: " + other + "\n  id: " + digest + "\n", "3-5", elsewhere},
		{"kubeadm's list without its kind", `{"images": ["` + other + `"]}`, "3", elsewhere},
		{"an archive's manifest.json", `[{"RepoTags": ["` + other + `"], "Layers": ["a.tar"]}]`, "3", elsewhere},
		{"a plan's entries", `[{"name": "` + other + `", "component": "add-on"}]`, "3", elsewhere},
		{"an entry of load", `{"name": "` + other + `", "id": "` + digest + `", "action": "added"}`, "3", elsewhere},
		{"an entry of push", `{"name": "` + other + `", "as": "a.test/b:1"}`, "3", elsewhere},
		{"imgprep's diff", "$ imgprep diff a b\n- " + other, "4", plan},
		{"a pull", "$ docker pull " + other + "\n" + other, "4", unread},
		{"removed names", "$ ctr -n k8s.io images rm x\n" + other, "4", unread},
		{"a table of pods", "NAME READY STATUS\nweb 1/1 Running\n\ndb 1/1 Running", "3-6", unread},
		{"a table of pods' images", "NAME IMAGE\nweb " + other, "3-4", unread},
		{"kubectl describe", "$ kubectl describe pod a\nName: a\n  Image: " + other, "4-5", unread},
		{"a Deployment", `{"kind": "Deployment"}`, "3", unread},
		{"IDs", "$ crictl images -q\n" + digest, "4", "it has IDs and no names"},
		{"ctr without -n", "$ ctr images ls -q\n" + other, "4", "ctr was run without -n k8s.io"},
		{"ctr over ssh", "$ ssh -t n1 'sudo ctr images ls -q'\n" + other, "4", "ctr was run without -n k8s.io"},
		{"k8s.io in a filter", "$ ctr images ls -q | grep k8s.io\n" + other, "4", "without -n k8s.io"},
		{"nerdctl elsewhere", "$ nerdctl --namespace=moby images\n" + otherRow, "4", "in the namespace moby"},
		{"ctr without its command", unlabelled, "3-4", "no row has CRI's label"},
		{
			"a variable of another line", "$ export CONTAINERD_NAMESPACE=k8s.io\n$ ctr i ls -q\n" + other,
			"5", "without -n k8s.io",
		},
		{"a short name in containerd", "$ ctr -n k8s.io i ls -q\nbusybox:1", "4", "does not find busybox:1"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			states, notes := read(t, crictlHeader+appRow+c.block)

			wantEqual(t, "tags", tags(states[0]), []string{app})
			wantEqual(t, "partial", states[0].Partial, "")

			for _, note := range notes {
				if strings.HasPrefix(note, "file1:"+c.lines+": skipped: ") && strings.Contains(note, c.why) {
					return
				}
			}
			t.Errorf("got the notes %q, want one on the lines %s with %q", notes, c.lines, c.why)
		})
	}
}

func TestFilesThatShowNoNode(t *testing.T) {
	for name, file := range map[string]string{
		"prune's YAML":        "dryRun: false\nremoved:\n  - " + app + "\nunpinned: []\n",
		"prune's text":        "$ imgprep prune --dry-run\nwould remove " + app + "\nremoved  " + app + "\n",
		"diff's YAML":         "added:\n  - " + app + "\n",
		"a diff of settings":  "~ kubernetes v1.34.2 -> none\n- " + app + "\n",
		"a diff of images":    "- " + app + "\n+ " + other + "\n",
		"a project file":      "k8s: v1.34.3\nimage:\n  - " + app + "\n",
		"a key and a comment": "image:  # ours\n  - " + app + "\n",
		"list with its notes": "imgprep: note: the image list has no network plugin\n" + app + "\n",
		"checksums":           strings.TrimPrefix(digest, "sha256:") + "  bundle.tar.001\n",
	} {
		if err := new(listing.Reader).Read("f", []byte(file)); err == nil {
			t.Errorf("%s was read as a node", name)
		}
	}
}

func TestWaysToReachCRIsNamespace(t *testing.T) {
	for _, start := range []string{
		"$ ctr -n k8s.io images ls -q",
		"$ sudo ctr -n=k8s.io i ls -q >out.txt",
		"$ ctr -a /run/k3s/containerd.sock --namespace k8s.io images list -q",
		"$ CONTAINERD_NAMESPACE=k8s.io ctr images ls -q",
		"$ sudo k3s ctr images ls -q",
		"$ microk8s.ctr images ls -q",
		"$ docker exec kind-worker ctr -n k8s.io images ls -q",
		"$ nerdctl -n k8s.io images --no-trunc --format '{{.Repository}}:{{.Tag}}'",
		"$ ctr images ls\n" + ctrHeader + ctrRow(app, "1 MiB linux/amd64 "+managed) + "$",
	} {
		state := readHost(t, start+"\n"+strings.Repeat(app, 1-strings.Count(start, app)))

		wantEqual(t, start+": tags", tags(state), []string{app})
		wantEqual(t, start+": partial", state.Partial, "")
	}
}

func TestImgprepsListAfterATableOfContainers(t *testing.T) {
	states, _ := read(t, "CONTAINER IMAGE CREATED STATE NAME ATTEMPT POD ID POD\n"+
		"0123456789abc abcdef0123451 2 days ago Running etcd 0 0123456789abd etcd-n\n"+
		"imgprep: note: the image list has no network plugin\n"+app)

	wantEqual(t, "images", len(states[0].Images), 0)
}

func TestEmptyListsAreOfAnEmptyNode(t *testing.T) {
	for _, file := range []string{crictlHeader, dockerHeader, ctrHeader, `{"images": []}`, "images: []\n"} {
		state := readHost(t, file)

		wantEqual(t, file+": images", state.Images, nil)
		wantEqual(t, file+": partial", state.Partial, "")
	}
}

func TestWhatCtrShowsOfContent(t *testing.T) {
	for rest, want := range map[string]bool{
		"complete (3/3) 1 MiB/1 MiB true":    false,
		"complete (3/3) 1 MiB/1 MiB false":   false,
		"incomplete (1/3) 1 KiB/1 MiB true":  false,
		"incomplete (1/3) 1 KiB/1 MiB false": true,
		"unavailable (0/?) 0.0 B/? false":    true,
		"error - false":                      true,
		"1.0 MiB linux/amd64 -":              false,
		"948.0 B - -":                        true,
		"0.0 B linux/amd64,linux/arm64 -":    true,
	} {
		// crictl's row has another ID, and comes first in the node's images.
		img, _ := readHost(t, ctrRow(app, rest)+crictlHeader+appRow).Find(app)
		wantEqual(t, rest, img.Incomplete, want)
	}
}

func TestShortAliasesInCtrsTable(t *testing.T) {
	rowOf := func(name string) string { return ctrRow(name, "1 MiB linux/amd64 "+managed) }
	ofOtherImage := strings.Replace(rowOf("app:old"), "0123", "4567", 1)

	for _, c := range []struct{ name, rows, repair string }{
		{"one that sorts first", rowOf("app:old"), "tag " + app + " docker.io/library/app:old`"},
		{"one with a path", rowOf("team/app:old"), "tag " + app + " docker.io/team/app:old`"},
		{"one that is also stored in full", rowOf("app:old") + rowOf("docker.io/library/app:old"), ""},
		{"one that sorts later", rowOf("app:old") + rowOf("a.test/app:1"), ""},
		{"one by digest, which sorts after a tag", rowOf("app@" + digest), ""},
		{"one of another image", ofOtherImage, ""},
	} {
		states, _ := read(t, crictlHeader+appRow+ctrHeader+c.rows+rowOf(app))

		img, _ := states[0].Find(app)
		if img.Incomplete != (c.repair != "") || !strings.HasSuffix(img.Repair, c.repair) {
			t.Errorf("%s: got %+v, want the repair %q", c.name, img, c.repair)
		}
	}
}

func TestWhichRowsHideDigests(t *testing.T) {
	const withDigest = "quay.io/app 1 " + digest + " " + id + " 1MB"
	for file, hides := range map[string]bool{
		appRow:                     true,
		"quay.io/app <none> " + id: true,
		app + " " + id:             true,
		"IMAGE TAG DIGEST IMAGE ID\n" + withDigest:                        true,
		`{"Repository": "quay.io/app", "Tag": "1", "Digest": "<none>"}`:   true,
		"REPOSITORY TAG DIGEST IMAGE ID\n" + withDigest:                   false,
		`{"images": [{"id": "` + id + `", "repoTags": ["` + app + `"]}]}`: false,
		ctrRow(app, "1 MiB linux/amd64 -"):                                false,
	} {
		wantEqual(t, file, len(readHost(t, file).Images[0].HiddenDigestsIn) == 1, hides)
	}
}

func TestImagesOfPodsProveNothing(t *testing.T) {
	for _, file := range []string{
		"      2 " + app,
		"$ kubectl get pods -A -o jsonpath='{..image}'\n" + app + " " + app,
		"$ docker ps -a --format '{{.Image}}'\n" + app,
		"containers:\n- image: " + app,
	} {
		state := readHost(t, file)

		wantEqual(t, file+": images", state.Images, nil)
		wantEqual(t, file+": partial", state.Partial != "", true)
		wantEqual(t, file+": image", state.Containers[0].Image, app)
		wantEqual(t, file+": waiting", state.Containers[0].Waiting, true)
	}
}

// The limit is many times what these take.
func TestLargeInputsTakeNoLongTime(t *testing.T) {
	long := "quay.io/" + strings.Repeat("a", 100_000) + ":1"
	aliases := "[&a " + long + strings.Repeat(", *a", 1000) + "]"

	var rows strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&rows, "quay.io/app %d %s 1MB\n", i, id)
	}

	for name, file := range map[string]string{
		"many names of one image":  rows.String(),
		"aliases in crictl's YAML": "images:\n- id: " + id + "\n  repoTags: " + aliases,
		"aliases in a Node":        "kind: Node\nstatus:\n  images: [{names: " + aliases + "}]",
		"many blocks of YAML":      strings.Repeat("\n", 200_000) + strings.Repeat("images: []\n$\n", 2000),
	} {
		begun := time.Now()
		read(t, file)
		if took := time.Since(begun); took > 5*time.Second {
			t.Errorf("%s took %s", name, took)
		}
	}
}
