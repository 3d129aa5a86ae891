package addon

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// The pieces of imageInText.
const (
	beforeName = `(?:^|[\s"'=,\[(])`
	parents    = `(?:[a-zA-Z0-9][\w.-]*(?::\d+)?/)+`
	baseName   = `[a-z0-9][a-z0-9._-]*`
	tagSuffix  = `:\w[\w.-]*`
	atDigest   = `@sha256:[0-9a-f]{64}`
)

// imageInText captures a name with a path, and a tag, a digest or both.
var imageInText = regexp.MustCompile(
	beforeName + `(` + parents + baseName + `(?:` + tagSuffix + `(?:` + atDigest + `)?|` + atDigest + `))`)

// findSuspects records what looks like an image in a scalar that lies under key.
func (s *Scan) findSuspects(scalar yamldoc.Node, object, key string) {
	text := scalar.Text()
	if flag, value, ok := strings.Cut(text, "="); ok && strings.HasPrefix(flag, "-") {
		key = flag
		text = value
	}

	// Under a key that speaks of an image, a short name or one without a tag is enough.
	if strings.ContainsAny(text, ":/") && mentionsImage(key) {
		added := s.addSuspect(text, scalar, object)
		if added {
			return
		}
	}

	// This spares most values the regular expression, which is slow.
	if !strings.Contains(text, "/") || !strings.Contains(text, ":") {
		return
	}
	for _, match := range imageInText.FindAllStringSubmatch(text, -1) {
		if isLikelyImage(match[1]) {
			s.addSuspect(match[1], scalar, object)
		}
	}
}

// mentionsImage is true for a key such as helperImage, and false for one such as imagePullSecrets.
func mentionsImage(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "image") && !strings.Contains(key, "pull")
}

// isLikelyImage asks for a registry's host, or a version as the tag. Without either, a/b:c is as likely a
// path and a port, or a permission.
func isLikelyImage(name string) bool {
	host, _, _ := strings.Cut(name, "/")
	hasPort := strings.Contains(host, ":")
	isDomain := strings.Contains(host, ".") && strings.ContainsFunc(host, unicode.IsLetter)
	hasVersion := strings.Contains(ref.Split(name).Tag, ".")
	return hasPort || isDomain || hasVersion
}

// imageInParts joins the registry, repository and tag of a mapping that lies under key. Helm charts and
// operators often spell an image so.
func imageInParts(mapping yamldoc.Node, key string) (name string, ok bool) {
	repository := mapping.Get("repository")
	if !repository.IsScalar() || !mentionsImage(key) {
		return "", false
	}

	tag := cmp.Or(mapping.Get("tag").Text(), mapping.Get("version").Text())
	if tag == "" {
		return "", false
	}

	registry := strings.TrimPrefix(mapping.Get("registry").Text()+"/", "/")
	return registry + repository.Text() + ":" + tag, true
}

// addSuspect records text if it is a valid image name, and reports whether it was.
func (s *Scan) addSuspect(text string, at yamldoc.Node, object string) bool {
	name, err := ref.Parse(text)
	if err != nil {
		return false
	}

	s.Suspects = append(s.Suspects, Use{Name: name.String(), Pos: at.Pos(), Object: object})
	return true
}
