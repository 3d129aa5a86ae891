package resolver_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

// recording is one run of a real `kubeadm config images list`.
type recording struct {
	Kubeadm string
	Args    []string
	Config  string
	Images  []string
	Error   string
}

// refusals maps each recorded refusal to words of the error that must stand for it.
var refusals = map[string]string{
	"kubernetes version too old for this kubeadm": "the oldest that it installs",
	"both local and external etcd set":            "both local and external",
	"same kind in two documents":                  "a second ClusterConfiguration",
	"config API too old":                          "does not read",
	"config API unknown":                          "does not read",
	"config API still experimental":               "does not read",
	"document without kind and apiVersion":        "without kind and apiVersion",
	"number where a string is required":           "must be a string",
	"dns type kube-dns removed":                   "no longer deploys kube-dns",
	"malformed imageRepository":                   "not an image repository",
}

// The kinds of comparison that most recordings get.
const (
	sameList    = "same list"
	sameRefusal = "same refusal"
)

var bareMinor = regexp.MustCompile(`^v1\.\d+$`)

func TestAgreesWithEveryRecording(t *testing.T) {
	data, err := os.ReadFile("../testdata/kubeadm-recordings.jsonl")
	if err != nil {
		t.Fatal(err)
	}

	counts := map[string]int{}
	for line := range bytes.Lines(data) {
		var rec recording
		if err := json.Unmarshal(line, &rec); err != nil {
			t.Fatal(err)
		}

		kind, agrees := replay(rec)
		counts[kind]++

		if !agrees {
			t.Errorf("%s: disagrees with %s", kind, line)
		}
	}

	t.Log(counts)

	if counts[sameList] < 450 || counts[sameRefusal] < 60 {
		t.Errorf("too few recordings were compared: %v", counts)
	}
}

// replay resolves a recording's request. It returns the kind of comparison that applies, and its result.
func replay(rec recording) (kind string, agrees bool) {
	req := resolver.Request{Kubeadm: rec.Kubeadm, AsKubeadm: true, Arch: []string{"amd64"}}
	if rec.Config != "" {
		req.Config = []byte(rec.Config)
	}

	for flag := range slices.Chunk(rec.Args, 2) {
		switch flag[0] {
		case "--kubernetes-version":
			req.Kubernetes = flag[1:]
		case "--image-repository":
			req.ImageRepository = flag[1]
		case "--feature-gates":
			return "by design: no such flag", rec.Error != ""
		default:
			return "unknown flag", false
		}
	}

	plan, err := resolver.Resolve(req)

	switch {
	case req.Config != nil && req.Kubernetes != nil:
		return "by design: a flag contradicts the config", says(err, "but --k8s is")
	case req.Config != nil && req.ImageRepository != "":
		usesFlag := err == nil && strings.HasPrefix(plan.Images[0].Name, req.ImageRepository+"/")
		return "by design: a flag adds to the config", usesFlag
	case req.Kubernetes != nil && bareMinor.MatchString(req.Kubernetes[0]):
		picksPatch := err == nil && strings.HasPrefix(plan.Kubernetes[0], req.Kubernetes[0]+".")
		return "by design: a bare minor", picksPatch
	case rec.Error != "":
		words, known := refusals[rec.Error]
		return sameRefusal, known && says(err, words)
	default:
		return sameList, err == nil && slices.Equal(names(plan), rec.Images)
	}
}
