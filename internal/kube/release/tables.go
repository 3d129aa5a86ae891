// Package release reads the release data in package manifests. It answers only from the rows that
// are there, and never guesses from a neighbouring release.
package release

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/manifests"
)

// Each table is parsed once, when it is first needed: most commands need few of them, or none.
var (
	kubeadmTable      = lazyTable[Kubeadm]("kubeadm.yaml")
	etcdTable         = lazyTable[Etcd]("etcd.yaml")
	rulesTable        = lazyTable[yaml.Node]("rules.yaml")
	sandboxTable      = lazyTable[Sandbox]("sandbox.yaml")
	supportTable      = lazyTable[supportRow]("runtimes.yaml")
	pinningTable      = lazyTable[pinningRow]("pinning.yaml")
	kubeletFlagsTable = lazyTable[kubeletFlagsRow]("kubelet-flags.yaml")
	distributionTable = lazyTable[Distribution]("distributions.yaml")
)

func lazyTable[Row any](file string) func() []Row {
	return sync.OnceValue(func() []Row {
		data, err := manifests.FS.ReadFile(file)
		mustBeValid(file, err)

		var rows []Row
		mustBeValid(file, yaml.Unmarshal(data, &rows))

		return rows
	})
}

// mustBeValid panics on an error in an embedded file. The tests read every row, so a build that has
// passed them cannot panic here.
func mustBeValid(file string, err error) {
	if err != nil {
		panic(fmt.Sprintf("embedded %s: %v", file, err))
	}
}

// Source says how a row is known. manifests/README.md lists the values of Confidence.
type Source struct {
	Confidence string `yaml:"confidence"`
	Evidence   string `yaml:"evidence"`
	Notes      string `yaml:"notes,omitempty"`
}

// shorthands spell out the items that recur in the evidence of the tables. The first that matches counts.
var shorthands = []struct {
	item  *regexp.Regexp
	words string
}{
	{regexp.MustCompile(`^string in kubelet binary `), "found in the real kubelet "},
	{regexp.MustCompile(`^minikube table`), "listed in minikube's table of kubeadm's images"},
	{regexp.MustCompile(`^kURL lists \((\d+ of \d+)\)`), "listed by kURL for $1 patch releases"},
	{regexp.MustCompile(`^source (\d)`), "read in the source code of $1"},
	{regexp.MustCompile(`^source (at|of) `), "read in the source code $1 "},
	{regexp.MustCompile(`^(output|images|image lists|node images) pasted for `), "seen in users' output for "},
	{regexp.MustCompile(`^issue output `), "seen in a bug report for "},
	{regexp.MustCompile(`^changelog `), "stated in the changelog of "},
}

var ranBinaries = regexp.MustCompile(`^binary ((?:v?[\d.]+|to|and|[ ,])+)(?:;|$)`)

// Cite returns the evidence as one line for a user. program is what the row describes. If that was run, the weaker
// evidence is left out.
func (s Source) Cite(program string) string {
	if ran := ranBinaries.FindStringSubmatch(s.Evidence); ran != nil && s.Confidence == "binary" {
		return "checked against the real " + program + " " + ran[1]
	}

	items := strings.Split(s.Evidence, "; ")
	for i, item := range items {
		for _, short := range shorthands {
			if short.item.MatchString(item) {
				items[i] = short.item.ReplaceAllString(item, short.words)
				break
			}
		}
	}

	if s.Confidence == "inferred" {
		return "inferred: " + strings.Join(items, "; ")
	}
	return strings.Join(items, "; ")
}
