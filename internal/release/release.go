// Package release reads the release data in package manifests. It answers only from the rows that
// are there, and never from a neighbour.
package release

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/manifests"
)

// Source says how a row is known.
type Source struct {
	Confidence string `yaml:"confidence"`
	Evidence   string `yaml:"evidence"`
	Notes      string `yaml:"notes,omitempty"`
}

// Cite is the evidence as one line.
func (s Source) Cite() string {
	if s.Confidence == "inferred" {
		return "inferred: " + s.Evidence
	}
	return s.Evidence
}

// Kubeadm is what a run of kubeadm releases picks by default.
type Kubeadm struct {
	Span       `yaml:",inline"`
	Registry   string   `yaml:"registry"`
	ArchSuffix []string `yaml:"archSuffix,omitempty,flow"`
	Pause      string   `yaml:"pause"`
	Etcd       string   `yaml:"etcd"`
	CoreDNS    string   `yaml:"coreDNS"`
	KubeDNS    string   `yaml:"kubeDNS,omitempty"`
	Source     `yaml:",inline"`
}

// Etcd is the etcd tag that a run of kubeadm releases picks for other Kubernetes minors than its own.
type Etcd struct {
	Span     `yaml:",inline"`
	Previous string `yaml:"previous,omitempty"`
	Newer    string `yaml:"newer,omitempty"`
	Source   `yaml:",inline"`
}

// Distribution is an image that an installer ran in place of kubeadm's.
type Distribution struct {
	Kubernetes Range  `yaml:"kubernetes"`
	Component  string `yaml:"component"`
	Image      string `yaml:"image"`
	Reason     string `yaml:"reason"`
	Evidence   string `yaml:"evidence"`
}

// Each table is parsed when it is first needed, to keep a command's start short.
var (
	Etcds         = table[Etcd]("etcd.yaml")
	Distributions = table[Distribution]("distributions.yaml")

	// The longest table is parsed a row at a time, since a command needs one minor of it.
	kubeadmRows = sync.OnceValue(func() []string { return strings.Split(read("kubeadm.yaml"), "\n"+rowStart)[1:] })
)

const rowStart = "- first: "

// Tests read every table, so these two cannot fail.
func read(file string) string {
	data, err := manifests.FS.ReadFile(file)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func parse[Row any](text string) (rows []Row) {
	if err := yaml.Unmarshal([]byte(text), &rows); err != nil {
		panic(fmt.Sprintf("embedded release data: %v", err))
	}
	return rows
}

func table[Row any](file string) func() []Row {
	return sync.OnceValue(func() []Row { return parse[Row](read(file)) })
}

// kubeadms returns the rows of one minor. No row spans two.
func kubeadms(major, minor uint64) (rows []Kubeadm) {
	prefix := fmt.Sprintf("v%d.%d.", major, minor)
	for _, text := range kubeadmRows() {
		if strings.HasPrefix(text, prefix) {
			rows = append(rows, parse[Kubeadm](rowStart+text)...)
		}
	}
	return rows
}

func find[Row interface{ Holds(Version) bool }](rows []Row, v Version) (row Row, ok bool) {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Holds(v) }); i >= 0 {
		return rows[i], true
	}
	return row, false
}

// FindKubeadm returns the defaults of kubeadm v.
func FindKubeadm(v Version) (Kubeadm, bool) { return find(kubeadms(v.Major(), v.Minor()), v) }

// FindEtcd returns the etcd tag that kubeadm picks for a Kubernetes version of another minor.
func FindEtcd(kubeadm, kubernetes Version) (tag string, source Source) {
	row, _ := find(Etcds(), kubeadm)
	if kubernetes.Core().Cmp(kubeadm) < 0 {
		return row.Previous, row.Source
	}
	return row.Newer, row.Source
}

// NewestPatch returns the newest known release of a minor.
func NewestPatch(major, minor uint64) (Version, bool) {
	if rows := kubeadms(major, minor); len(rows) > 0 {
		return rows[len(rows)-1].Last, true
	}
	return Version{}, false
}

// Known spans the oldest and the newest kubeadm in the data.
func Known() Span {
	rows := kubeadmRows()
	return Span{parse[Kubeadm](rowStart + rows[0])[0].First, parse[Kubeadm](rowStart + rows[len(rows)-1])[0].Last}
}
