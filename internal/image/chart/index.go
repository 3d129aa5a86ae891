package chart

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file reads and writes the index.yaml of a Helm repository.

// maxIndex is over twice the size of the largest public one.
const maxIndex = 64 << 20

// Release is one entry of an index.
type Release struct {
	Metadata `yaml:",inline"`
	// Digest is the hex of the archive's SHA-256. URLs may be relative to the index.
	Digest string   `json:"digest"`
	URLs   []string `json:"urls"`
}

type index struct {
	APIVersion string               `json:"apiVersion"`
	Entries    map[string][]Release `json:"entries"`
}

// WriteIndex writes JSON, which helm takes for an index.yaml.
func WriteIndex(releases []Release) []byte {
	all := index{APIVersion: "v1", Entries: map[string][]Release{}}
	for _, release := range releases {
		all.Entries[release.Name] = append(all.Entries[release.Name], release)
	}

	text, _ := json.Marshal(all) // It holds only text.
	return text
}

func parseIndex(data []byte) (index, error) {
	var parsed index
	if err := yaml.Unmarshal(input.Decode(data), &parsed); err != nil || parsed.Entries == nil {
		return index{}, hint.Errorf("its repository's index.yaml is malformed").
			Hint("check repo, and that no proxy answers in its place")
	}
	return parsed, nil
}

// choose picks a version as helm does: the very one that is wanted, or else the highest in the range. An empty range
// has no pre-release.
func choose(versions []string, wanted string) (string, error) {
	if wanted != "" && slices.Contains(versions, wanted) {
		return wanted, nil
	}

	var best *semver.Version
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	for _, text := range versions {
		version, errVersion := semver.NewVersion(text)
		if err == nil && errVersion == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}

	if best == nil {
		return "", hint.Errorf("its repository has no release of it that matches %q", cmp.Or(wanted, "*")).
			Hint("check its name, repo and version")
	}
	return best.Original(), nil
}

// ChooseTag is choose among a registry's tags, which have _ for a version's +.
func ChooseTag(tags []string, wanted string) (string, error) {
	var versions []string
	for _, tag := range tags {
		versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
	}
	version, err := choose(versions, wanted)
	return strings.ReplaceAll(version, "+", "_"), err
}
