package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/node"
)

func TestAContainerIsJudgedByItsOwnStatus(t *testing.T) {
	const pod = `{kind: Pod, spec: {nodeName: a, containers: [{name: c, image: "a.io/b:1"}]},
		status: {phase: %s, containerStatuses: [{name: c, imageID: %q, state: {waiting: {reason: %q}}}]}}`
	hex := strings.TrimPrefix(digest, "sha256:")

	for _, test := range []struct {
		phase, imageID, reason string
		want                   node.Container
	}{
		{"Running", "a.io/b@" + digest, "", node.Container{Resolved: "a.io/b@" + digest}},
		{"Running", "docker-pullable://a.io/b@" + digest, "", node.Container{Resolved: "a.io/b@" + digest}},
		{"Running", "docker://" + digest, "CrashLoopBackOff", node.Container{Resolved: hex}},
		{"Pending", digest, "", node.Container{Resolved: hex}},
		{"Running", "", "ContainerCreating", node.Container{Waiting: true}},
		{"Running", digest, "ErrImagePull", node.Container{Waiting: true, PullError: "ErrImagePull"}},
	} {
		test.want.Name, test.want.Image, test.want.Spelling = "c", "a.io/b:1", "a.io/b:1"
		got := onlyState(t, fmt.Sprintf(pod, test.phase, test.imageID, test.reason)).Containers[0]
		wantEqual(t, test.imageID+" "+test.reason, got, test.want)
	}
}

func TestAPodsWorkload(t *testing.T) {
	for written, want := range map[string]string{
		"ReplicaSet/web-app-5d4f9c": "web-app",
		"DaemonSet/web-app":         "web-app",
		"Job/backup-29000000":       "backup",
		"Job/migrate-2":             "migrate-2",
		"Node/first":                "",
	} {
		kind, name, _ := strings.Cut(written, "/")
		pod := Object{Metadata: metadata{Owners: []owner{{Kind: kind, Name: name}}}}
		wantEqual(t, written, pod.workload(), want)
	}
}

func TestACutList(t *testing.T) {
	for _, test := range []struct {
		name                 string
		listed, longest      int
		last, runs           string
		isPartial, truncated bool
	}{
		{name: "at the default", listed: 50, longest: 80, isPartial: true, truncated: true},
		{name: "at another round number", listed: 20, longest: 20, isPartial: true, truncated: true},
		{name: "with a pause image", listed: 20, longest: 20, last: "a.io/pause:3"},
		{name: "shorter than another node's", listed: 20, longest: 21, isPartial: true},
		{name: "of no round number", listed: 23, longest: 23, isPartial: true},
		{name: "short", listed: 5, longest: 5},
		{name: "short, whose images were deleted", listed: 1, longest: 1, runs: "a.io/other:1"},
		{name: "of a small node", listed: 10, longest: 10, isPartial: true},
		{name: "without what runs", listed: 12, longest: 12, runs: "a.io/b:1", isPartial: true, truncated: true},
	} {
		state := &node.State{Images: make([]node.StoredImage, test.listed)}
		state.Images[test.listed-1].AddName(test.last)
		if test.runs != "" {
			state.Containers = []node.Container{{Image: test.runs}}
		}

		markIfCut(state, test.longest)
		wantEqual(t, test.name+" is partial", state.Partial != "", test.isPartial)
		wantEqual(t, test.name+" lacks the smallest", state.TruncatedBySize, test.truncated)
	}
}

func TestReadGoesOnWithTheNamespacesThatItMayList(t *testing.T) {
	var asked []string
	kubeconfig, _ := serveAPI(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, strings.TrimPrefix(r.URL.Path, "/api/v1/"))
		if r.URL.Path == "/api/v1/pods" || strings.Contains(r.URL.Path, "closed") {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = fmt.Fprint(w, `{"kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}`)
	})

	nodes, err := Read(t.Context(), Query{
		Kubeconfig: kubeconfig, Namespaces: []string{"closed", "kube-system", "open", "../x"},
		Everywhere: true,
	})
	if err != nil {
		t.Fatal(err)
	}

	wantEqual(t, "the requests", asked, []string{
		"nodes", "pods", "namespaces/kube-system/pods", "namespaces/closed/pods", "namespaces/open/pods",
	})
	states, _ := nodes.States()
	const want = "in all namespaces, nor in closed"
	if doubts := states[0].Doubts; len(doubts) != 1 || !strings.Contains(doubts[0].Evidence, want) {
		t.Errorf("got the doubts %v", doubts)
	}
}
