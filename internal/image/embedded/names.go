package embedded

// This file says which of a program's strings may be images.

import (
	"regexp"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
)

const (
	longestName = 400
	// farthestVersion is how many strings may lie between a repository and its version.
	farthestVersion = 12
)

var (
	version = regexp.MustCompile(`^v?\d+\.\d+(\.\d+)?([-_][\w.-]+)?$`)
	// usualTag tells redis:7.2 from localhost:8080 and system:masters.
	usualTag = regexp.MustCompile(`^(v?\d+\.\d|v\d|\d+-[a-z]|(latest|stable|alpine)\b)`)
	// repository has at least two parts. It may be waiting for its tag.
	repository = regexp.MustCompile(`^([a-z0-9][a-z0-9.:-]*(?:/[a-z0-9][a-z0-9._-]*)+)(?::|:%[sv])?$`)
)

// place is where some strings are.
type place struct {
	file string
	// function is empty for a program's data.
	function string
}

func (p place) String() string {
	if p.function == "" {
		return p.file
	}
	return p.file + ", in " + p.function
}

// readLiterals takes the strings of one function or table, in their order.
func (s *Search) readLiterals(literals []string, at place) {
	for i, text := range literals {
		switch {
		case strings.ContainsAny(text, "\n="):
			s.readText(text, at.String())
		case isWholeName(text):
			s.add(text, at.String())
		case len(text) <= longestName && strings.Contains(text, "/") && !strings.Contains(text, " "):
			s.readRepository(literals, i, at)
		}
	}
}

// hasTag reports whether a text is an image's name that does not leave its tag to the default.
func hasTag(text string) bool {
	name := ref.Split(text)
	if name.Tag == "" && name.Digest == "" || len(text) > longestName || strings.ContainsAny(text, " %") {
		return false
	}
	_, err := ref.Parse(text)
	return err == nil
}

// isWholeName reports whether a text is plainly an image, whatever stands around it.
func isWholeName(text string) bool {
	name := ref.Split(text)
	switch {
	case !hasTag(text):
		return false
	case name.Digest != "" || !ref.IsShort(text):
		return true
	default:
		return text[0] >= 'a' && usualTag.MatchString(name.Tag)
	}
}

// readRepository gives a repository one tag: the nearest version, or else, if it is of the same maker, the image's own.
func (s *Search) readRepository(literals []string, i int, at place) {
	match := repository.FindStringSubmatch(literals[i])
	if match == nil {
		return
	}
	repo := match[1]
	name, err := ref.Parse(repo)
	if err != nil || !s.allows(name.Host()) {
		return
	}

	// Without a host, it is more often a media type or a path.
	isSameMaker := makerOf(name) == makerOf(s.Image)
	if ref.IsShort(repo) && !isSameMaker && !mentionsImage(at.function) {
		return
	}
	if tag := nearestVersion(literals, i); tag != "" {
		s.add(repo+":"+tag, at.String())
	} else if isSameMaker && s.Image.Tag != "" {
		s.add(repo+":"+s.Image.Tag, at.String()+", with the controller's tag")
	}
}

// makerOf is the part of the path before the image's own name, which a mirror keeps.
func makerOf(name ref.Name) string {
	parts := strings.Split(name.Repo, "/")
	return parts[max(len(parts)-2, 0)]
}

func mentionsImage(text string) bool { return strings.Contains(strings.ToLower(text), "image") }

// nearestVersion prefers the one after literals[i] to the one before.
func nearestVersion(literals []string, i int) string {
	for distance := 1; distance <= farthestVersion; distance++ {
		for _, j := range [...]int{i + distance, i - distance} {
			if j >= 0 && j < len(literals) && len(literals[j]) <= longestName && version.MatchString(literals[j]) {
				return literals[j]
			}
		}
	}
	return ""
}
