package intake

// This file judges a single file by its type, its name and its content.

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/helmfile"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
)

var (
	proseExtensions = []string{".md", ".markdown", ".rst", ".adoc", ".html", ".css", ".svg"}
	// proseNames may have any extension but YAML's. A Dockerfile's images are needed to build, and not to run.
	proseNames       = []string{"readme", "license", "changelog", "notes", "dockerfile", "containerfile"}
	sumExtensions    = []string{".sha256", ".sha512", ".md5", ".sig", ".asc", ".prov"}
	backupExtensions = []string{".bak", ".orig", ".old", ".rej", "~"}

	templateExtensions = []string{
		".j2", ".jinja", ".jinja2", ".gotmpl", ".tmpl", ".tpl", ".tftpl", ".template", ".erb", ".mustache", ".hbs",
	}
	// programExtensions are of languages that make manifests, and may take all of them from a library.
	programExtensions = []string{".jsonnet", ".cue", ".dhall", ".pkl", ".k"}
)

const renderIt = "render it, and give the result to --manifests"

func sourceOfFile(path string) Source {
	switch {
	case isOnlyProse(path):
		return irrelevant(path, "it is documentation, a Dockerfile or a checksum")
	case isBackup(path):
		return irrelevant(path, "it is a backup of the file beside it")
	case !isReachable(path):
		return unread(path, "this link leads nowhere", "restore what it points at, or remove it")
	case !input.IsRegular(path):
		return unread(path, "this is a pipe, a socket or a device, which is not read", "save its content to a file")
	case helmfile.IsNamedSo(path):
		return sourceOfHelmfile(path)
	case hasYAMLExtension(path):
		return Source{Form: Plain, Path: path}
	case hasExtension(path, programExtensions...):
		return unread(path, "this program makes manifests, and is not run", renderIt)
	case isChartArchive(path):
		return Source{Form: Chart, Path: path}
	case isArchiveOfYAML(path):
		return unread(path, "this archive holds YAML, and is not read", "unpack it")
	default:
		return sourceOfContent(path)
	}
}

func isProse(path string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
	isNamedSo := slices.Contains(proseNames, stem) && !isNamedAfterYAML(path)
	return isNamedSo || hasExtension(path, proseExtensions...) || hasExtension(path, sumExtensions...)
}

func isBackup(path string) bool {
	return slices.ContainsFunc(backupExtensions, func(ending string) bool {
		original, hasEnding := strings.CutSuffix(path, ending)
		return hasEnding && input.IsRegular(original)
	})
}

func isReachable(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isNamedAfterYAML is true for pod.yaml.j2 and pod.yaml.gz.
func isNamedAfterYAML(path string) bool {
	return hasYAMLExtension(strings.TrimSuffix(path, filepath.Ext(path)))
}

// sourceOfHelmfile has a doubt in any case, for a caller that renders nothing.
func sourceOfHelmfile(path string) Source {
	if obstacle := helmfile.Read(path).Obstacle; obstacle != "" {
		return unread(path, "this helmfile "+obstacle+", so its releases are not read", helmfile.BuildIt)
	}
	return Source{Form: Helmfile, Path: path, Why: "this helmfile is not rendered", Fix: "give it to --manifests"}
}

// sourceOfContent is for a file whose name does not say that it is YAML.
func sourceOfContent(path string) Source {
	text, err := readText(path)
	switch {
	case err != nil:
		return unread(path, "this file is too large to search, or may not be read",
			"if it holds manifests, name it to --manifests")
	case text == nil && isNamedAfterYAML(path):
		return unread(path, "this YAML is compressed or encrypted, and is not read", "give it as plain text")
	case text == nil:
		return irrelevant(path, "it is no text")
	case bytes.HasPrefix(text, []byte(lockHeader)):
		return irrelevant(path, "it is imgprep's lock")
	case isTemplateOfYAML(path) && hasTemplateMarks(text):
		return sourceOfTemplate(path, text)
	case objectsIn(text) != nil:
		return Source{Form: Plain, Path: path}
	default:
		return sourceOfText(path, text)
	}
}

const lockHeader = "# Written by imgprep."

func isTemplateOfYAML(path string) bool {
	return hasExtension(path, ".gotmpl") || (hasExtension(path, templateExtensions...) && isNamedAfterYAML(path))
}

// readText returns nil for a file that is no text.
func readText(path string) ([]byte, error) {
	const startSize = 8 << 10

	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	start, err := io.ReadAll(io.LimitReader(file, startSize))
	if err != nil || bytes.ContainsRune(input.Decode(start), 0) {
		return nil, err
	}

	whole, err := input.ReadFile(path, input.MaxSettings)
	return append([]byte{}, input.Decode(whole.Data)...), err
}

// objectsIn returns nil unless a text can be read, and has a Kubernetes object.
func objectsIn(text []byte) *addon.Scan {
	var scan addon.Scan
	if !bytes.Contains(text, []byte("apiVersion")) || scan.Read("", text) != nil || scan.Objects == 0 {
		return nil
	}
	return &scan
}

func sourceOfTemplate(path string, text []byte) Source {
	if makesNoPod(text) {
		return irrelevant(path, "this template makes only kinds that have no image")
	}
	return unread(path, "this template is not rendered, so its images are not read", renderIt)
}

// sourceOfText is for any other text, such as a script or a file of Terraform's.
func sourceOfText(path string, text []byte) Source {
	if mayMakePods(text) || imageKey.Match(text) || installsFromElsewhere.Match(text) || chartKey.Match(text) {
		return unread(path, "this file speaks of images, charts or manifests, and is not Kubernetes YAML",
			"give what it installs to --manifests, or its images to --image")
	}

	source := unread(path, "this file names images, and is not Kubernetes YAML", "give a list to --images-from")
	if source.Images = wholeNamesIn(text); len(source.Images) == 0 {
		return irrelevant(path, "it speaks of no image, chart or manifest")
	}
	return source
}

// sourceOfAside reads nothing, since such a place is full of samples and of other tools' settings. But it doubts what
// would give images elsewhere.
func sourceOfAside(e entry) Source {
	source := unread(e.path, "this is hidden, or lies beside a chart's templates, so its images are not read",
		"if it is applied, name it to --manifests")
	if e.isChart || e.isKustomization {
		return source
	}

	var text []byte
	if input.IsRegular(e.path) && !isOnlyProse(e.path) && !isBackup(e.path) {
		var err error
		if text, err = readText(e.path); err != nil && hasYAMLExtension(e.path) {
			return source
		}
	}

	scan := objectsIn(text)
	switch {
	case scan == nil && mayMakePods(text) && imageKey.Match(text),
		scan != nil && len(scan.Doubts)+len(scan.Installers) > 0:
		return source
	case scan != nil && len(scan.Uses)+len(scan.Cover) > 0:
		for _, use := range slices.Concat(scan.Uses, scan.Cover) {
			source.Images = set.Add(source.Images, use.Name)
		}
		return source
	default:
		return irrelevant(e.path, "it is hidden, or lies beside a chart's templates, and has no object with an image")
	}
}

// isOnlyProse is true for documentation, a Dockerfile or a checksum.
func isOnlyProse(path string) bool { return !hasYAMLExtension(path) && isProse(path) }

// MayBeInput is false for a file that no tool takes manifests or values from. A chart may read any text of its own.
func MayBeInput(path string, isInChart bool) bool {
	if hasYAMLExtension(path) || isChartArchive(path) {
		return true
	}
	text, err := readText(path)
	isText := text != nil || err != nil
	return (isInChart || !isOnlyProse(path)) && isText && !bytes.HasPrefix(text, []byte(lockHeader))
}
