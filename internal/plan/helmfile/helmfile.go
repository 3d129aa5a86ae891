// Package helmfile reads the releases of a helmfile that needs no evaluation: one without templates, or the output of
// `helmfile build --embed-values`.
//
// It never runs helmfile. Even `helmfile build` runs hooks and secret back-ends, no variable turns all of that off,
// and a template can hide it from any search.
package helmfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// The ways out of a doubt.
const (
	// BuildIt is for a File that is not read.
	BuildIt = "give the output of `helmfile build --embed-values` to --manifests, as a file named NAME.helmfile.yaml"
	// TemplateIt is for what is not followed.
	TemplateIt = "give the output of `helmfile template` to --manifests"
)

// builtHeading starts each state in the output of `helmfile build`. The path of its source follows.
const builtHeading = "---\n#  Source: "

// File is a helmfile.
type File struct {
	// Obstacle is set if only helmfile can tell the releases. It completes "this helmfile ...".
	Obstacle string
	Releases []Release
	// Unfollowed are the keys outside the releases that may change the images.
	Unfollowed []string
}

// IsNamedSo reports whether a path has a helmfile's name.
func IsNamedSo(path string) bool {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gotmpl")
	extension := filepath.Ext(name)
	isInItsDirectory := filepath.Base(filepath.Dir(path)) == "helmfile.d"
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) &&
		(isInItsDirectory || strings.HasSuffix("."+name, ".helmfile"+extension))
}

// Read reads a helmfile, and the values files that it names.
func Read(path string) File {
	if !input.IsRegular(path) {
		return File{Obstacle: "is no regular file"}
	}
	file, err := input.ReadFile(path, input.MaxInput)
	if err != nil {
		return File{Obstacle: "cannot be read"}
	}

	var result File
	if text := input.Decode(file.Data); bytes.HasPrefix(text, []byte(builtHeading)) {
		result.addBuilt(text)
	} else {
		result.addWritten(path, text)
	}
	if result.Obstacle == "" && len(result.Releases) == 0 {
		result.Obstacle = "has no release to install"
	}
	return result
}

func (f *File) addBuilt(text []byte) {
	for _, piece := range bytes.Split(append([]byte("\n"), text...), []byte("\n"+builtHeading))[1:] {
		source, rest, _ := bytes.Cut(piece, []byte("\n"))
		f.add(state{dir: filepath.Dir(string(source)), isBuilt: true}, append(slices.Clip(rest), '\n'))
	}
}

func (f *File) addWritten(path string, text []byte) {
	f.add(state{dir: filepath.Dir(path)}, text)

	stem := strings.TrimSuffix(path, ".gotmpl")
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	switch {
	case bytes.Contains(text, []byte("{{")):
		f.Obstacle = "has templates"
	case input.Exists(stem + ".lock"):
		f.Obstacle = "has a lock file"
	}
}

func (f *File) add(s state, text []byte) {
	var err error
	if s.parts, err = yamldoc.All("", text); err != nil {
		f.Obstacle = "is not valid YAML"
		return
	}

	seen := map[string]bool{}
	for _, part := range s.parts {
		for key := range part.Pairs() {
			if seen[key.Text()] {
				f.Obstacle = fmt.Sprintf("has %.40q twice", key.Text())
			}
			seen[key.Text()] = true
		}
		f.Unfollowed = append(f.Unfollowed, f.unfollowedIn(s, part, stateKeys)...)
	}
	f.Unfollowed = append(f.Unfollowed, f.unfollowedIn(s, s.get("helmDefaults"), neutralKeys)...)

	for _, entry := range s.get("releases").Items() {
		if !s.installs(entry) {
			continue
		}
		release := s.release(entry)
		release.Unfollowed = append(release.Unfollowed, f.unfollowedIn(s, entry, releaseKeys)...)
		if slices.ContainsFunc(release.Files, func(path string) bool { return filepath.Ext(path) == ".gotmpl" }) {
			f.Obstacle = "has templates"
		}
		f.Releases = append(f.Releases, release)
	}
}

// unfollowedIn returns the keys that are set and not known. It takes one that helmfile must evaluate for an Obstacle.
func (f *File) unfollowedIn(s state, mapping yamldoc.Node, known []string) []string {
	var keys []string
	for key, value := range mapping.Pairs() {
		switch name := key.Text(); {
		case isUnset(value) || slices.Contains(known, name):
		case !slices.Contains(evaluatedKeys, name):
			keys = append(keys, fmt.Sprintf("%.40s", name))
		case !s.isBuilt:
			f.Obstacle = "has " + name
		}
	}
	return keys
}

func isUnset(value yamldoc.Node) bool {
	for range value.Pairs() {
		return false
	}
	return len(value.Items()) == 0 && (value.Text() == "" || value.Text() == "false")
}

// Each key that is not listed here is a doubt.
var (
	// evaluatedKeys have had their effect in the output of `helmfile build`.
	evaluatedKeys = strings.Fields(`bases helmfiles inherit defaultInherit lockFilePath
		valuesTemplate setTemplate installedTemplate verifyTemplate waitTemplate`)

	// neutralKeys, of a release or of helmDefaults, change no image.
	neutralKeys = strings.Fields(`atomic cascade cleanupOnFail createNamespace deleteTimeout deleteWait description
		diffArgs disableAutoDetectedKubeVersionForDiff disableOpenAPIValidation disableValidation
		disableValidationOnInstall force forceConflicts historyMax insecureSkipTLSVerify keyring kubeContext kubeVersion
		labels missingFileHandlerConfig needs plainHttp recreatePods skipCRDs skipDeps skipRefresh skipSchemaValidation
		suppressDiff suppressOutputLineRegex syncReleaseLabels takeOwnership timeout trackLogs trackMode trackTimeout
		unitTests updateStrategy verify wait waitForJobs waitRetries`)

	releaseKeys = append(strings.Fields(`name namespace chart chartPath version values set setString installed
		condition apiVersions missingFileHandler`), neutralKeys...)

	stateKeys = strings.Fields(`releases repositories namespace apiVersions helmDefaults missingFileHandler
		missingFileHandlerConfig environments values renderedvalues templates commonLabels filepath helmBinary
		kustomizeBinary kubeContext kubeVersion`)
)
