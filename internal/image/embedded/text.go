package embedded

// This file finds images in YAML and in settings. It goes by lines, since much of that YAML is a template.

import (
	"path"
	"strings"
)

// setting is a line of the form KEY: VALUE or KEY=VALUE.
type setting struct {
	indent     int
	key, value string
}

func parseSetting(line string) (setting, bool) {
	const quotes = `"',`
	rest := strings.TrimLeft(line, " \t-")
	end := strings.IndexAny(rest, ":=")
	if end <= 0 || rest[0] == '#' || strings.Contains(rest[:end], " ") {
		return setting{}, false
	}

	value, _, _ := strings.Cut(rest[end+1:], " #")
	return setting{
		indent: len(line) - len(rest),
		key:    strings.Trim(rest[:end], quotes),
		value:  strings.Trim(strings.TrimSpace(value), quotes),
	}, true
}

// parts is an image as a chart's values give it, in keys side by side.
type parts struct {
	indent                    int
	registry, repository, tag string
}

func (s *Search) readText(text, where string) {
	var open parts
	for line := range strings.Lines(text) {
		set, ok := parseSetting(line)
		if !ok {
			continue
		}
		if set.indent != open.indent {
			s.addParts(open, where)
			open = parts{indent: set.indent}
		}

		switch {
		case isWholeName(set.value) || hasTag(set.value) && mentionsImage(set.key):
			s.add(set.value, where)
		case set.key == "registry":
			open.registry = set.value
		case set.key == "repository" || set.key == "image":
			open.repository = set.value
		case set.key == "tag":
			open.tag = set.value
		}
	}
	s.addParts(open, where)
}

func (s *Search) addParts(p parts, where string) {
	if p.repository != "" && p.tag != "" {
		s.add(path.Join(p.registry, p.repository)+":"+p.tag, where)
	}
}
