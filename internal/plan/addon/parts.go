package addon

// This file puts together the images that are written in parts: a registry, a repository, a name and a tag.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
)

// parts are the fields of one stem, such as sidecarImage and sidecarTag, or IMAGE_REGISTRY and IMAGE_TAG.
type parts struct {
	stem                              string
	registry, repository, image, name field
	tag, version, digest, policy      field
	// variant ends the tag, as distroless does.
	variant field
	fields  []field
	// hasEmptyTag: there is a field for the tag, so without one the tag is not latest, but some default.
	hasEmptyTag bool

	// keyMentionsImage: one of the keys has "image" in it. isImageSection: the key above them has.
	keyMentionsImage, isImageSection bool
}

// partKeys are the ends of the keys, in normal form, that name each part.
var partKeys = []struct {
	suffix string
	// isWholeKey: the suffix counts only as a key of its own, since many unrelated keys end in it.
	isWholeKey bool
	field      func(*parts) *field
}{
	{suffix: "image", field: func(p *parts) *field { return &p.image }},
	{suffix: "imagename", field: func(p *parts) *field { return &p.image }},
	{suffix: "imageref", field: func(p *parts) *field { return &p.image }},
	{suffix: "name", isWholeKey: true, field: func(p *parts) *field { return &p.name }},
	{suffix: "newname", isWholeKey: true, field: func(p *parts) *field { return &p.image }},
	{suffix: "registry", field: func(p *parts) *field { return &p.registry }},
	{suffix: "hub", isWholeKey: true, field: func(p *parts) *field { return &p.registry }},
	{suffix: "repository", field: func(p *parts) *field { return &p.repository }},
	{suffix: "repo", field: func(p *parts) *field { return &p.repository }},
	{suffix: "tag", field: func(p *parts) *field { return &p.tag }},
	{suffix: "version", field: func(p *parts) *field { return &p.version }},
	{suffix: "variant", field: func(p *parts) *field { return &p.variant }},
	{suffix: "tagsuffix", field: func(p *parts) *field { return &p.variant }},
	{suffix: "digest", field: func(p *parts) *field { return &p.digest }},
	{suffix: "sha", field: func(p *parts) *field { return &p.digest }},
	{suffix: "pullpolicy", field: func(p *parts) *field { return &p.policy }},
}

// partOf returns the stem of a key in normal form, and the part that it names, or nil.
func partOf(key string) (stem string, part func(*parts) *field) {
	if isRelatedImage(key) && !endsInAny(key, "tag", "version", "digest", "name") {
		return key, func(p *parts) *field { return &p.image }
	}

	for _, candidate := range partKeys {
		stem, matches := strings.CutSuffix(key, candidate.suffix)
		if !matches || (candidate.isWholeKey && stem != "") {
			continue
		}

		stem = strings.TrimSuffix(stem, "image")
		if stem == "base" || stem == "new" {
			stem = ""
		}
		return stem, candidate.field
	}
	return "", nil
}

// groupParts sorts the fields under a key by their stems. others are no part, and may hold a whole image.
func groupParts(fields []field, above string) (groups []*parts, others []field) {
	isImageSection := mentionsImage(normalKey(above))

	byStem := map[string]*parts{}
	for _, f := range fields {
		key := normalKey(f.key)
		stem, part := partOf(key)

		isNeedlessName := key == "name" && !isImageSection
		if part == nil || f.text == "" || isNeedlessName || isSecret(key) {
			if mayHoldImage(f.text) {
				others = append(others, f)
			}
			continue
		}

		// A repeated flag starts a group of its own.
		group := byStem[stem]
		if group == nil || part(group).text != "" {
			group = &parts{stem: stem, isImageSection: isImageSection && stem == ""}
			groups = append(groups, group)
			byStem[stem] = group
		}

		group.fields = append(group.fields, f)
		group.keyMentionsImage = group.keyMentionsImage || mentionsImage(key)
		f.text = strings.TrimSpace(f.text)
		*part(group) = f
	}

	noteEmptyTags(fields, byStem)
	return groups, others
}

func noteEmptyTags(fields []field, byStem map[string]*parts) {
	for _, f := range fields {
		if f.text != "" {
			continue
		}

		key := normalKey(f.key)
		if stem, _ := partOf(key); endsInAny(key, "tag", "imageversion") && byStem[stem] != nil {
			byStem[stem].hasEmptyTag = true
		}
	}
}

// sharedParts are those that a section sets for every image in it, as in {hub: docker.io/team, tag: v1}.
type sharedParts struct {
	registry, tag, variant string
	// mayBeRegistry is a value that only looks like one, so a name is taken both with it and without.
	mayBeRegistry string
	// version is too common a key to count for any image but a baseImage.
	version string
}

func (s sharedParts) with(groups []*parts) sharedParts {
	i := slices.IndexFunc(groups, func(p *parts) bool { return p.stem == "" })
	if i < 0 {
		return s
	}
	p := groups[i]

	s.version = cmp.Or(p.version.text, s.version)
	if p.keyMentionsImage || p.isImageSection || p.registry.text != "" {
		s.registry = cmp.Or(p.registry.text, s.registry)
		s.tag = cmp.Or(p.tag.text, s.tag)
		s.variant = cmp.Or(p.variant.text, s.variant)
	}
	return s
}

// withPrefixIn finds a registry by its value, under a key that is not known to hold one.
func (s sharedParts) withPrefixIn(fields []field) sharedParts {
	for _, f := range fields {
		if f.text == s.registry || !isRegistryPrefix(f.text) {
			continue
		}

		switch key := normalKey(f.key); {
		case isSecret(key) || isRelatedImage(key) || endsInAny(key, "image", "name", "ref"):
		case endsInAny(key, "base", "prefix") && !strings.HasSuffix(key, "database"):
			s.registry = f.text
		default:
			s.mayBeRegistry = f.text
		}
	}
	return s
}

// names returns each name that the parts may stand for, and the field that a finding points at.
func (p *parts) names(shared sharedParts) (names []string, main field) {
	main = cmp.Or(p.image, p.name, p.repository)
	if main.text == "" || !p.isImage() {
		return nil, main
	}

	repositories := p.repositories(main, shared)
	if guess := under(shared.mayBeRegistry, repositories[0]); guess != repositories[0] {
		repositories = append(repositories, guess)
	}
	for _, repository := range repositories {
		names = append(names, p.withTags(repository, shared)...)
	}
	return slices.DeleteFunc(names, isSettingFileOrHost), main
}

// states reports whether the input gives this very name: as it is written, or as the only one that the parts can make.
func (p *parts) states(name string, shared sharedParts) bool {
	shared.mayBeRegistry = ""
	names, _ := p.names(shared)
	isOnly := slices.Equal(names, []string{name})

	switch {
	case name != p.image.text:
		return isOnly && hasTagOrDigest(name) && !ref.IsShort(name)
	case hasTagOrDigest(name):
		return isOnly || !ref.IsShort(name)
	default: // That the tag is latest is sure only for a container.
		return isOnly && p.image.key == "image" && !ref.IsShort(name)
	}
}

// isImage tells the parts of an image from those of a Git repository or a chart.
func (p *parts) isImage() bool {
	if p.keyMentionsImage || p.isImageSection || p.policy.text != "" {
		return true
	}

	name := cmp.Or(p.registry.text, p.repository.text)
	return p.tag.text != "" && (p.registry.text != "" || hasRegistryHost(name))
}

// isRepositoryWithoutTag is true for {image: {repository: team/app}}, and for {image: app, tag: ""}. Ask it only if
// the parts make no name.
func (p *parts) isRepositoryWithoutTag() bool {
	if p.hasEmptyTag && isName(p.image.text) {
		return !isSettingFileOrHost(p.image.text)
	}
	return p.isImageSection && strings.Contains(p.repository.text, "/") && isName(p.repository.text)
}

func isName(text string) bool {
	_, err := ref.Parse(text)
	return err == nil
}

func (p *parts) repositories(main field, shared sharedParts) []string {
	name := main.text
	if main != p.repository {
		name = under(p.repository.text, name)
	}
	name = under(p.registry.text, name)
	names := []string{name}

	// Beside a repository, a name may be only a label.
	if main == p.name && strings.Contains(p.repository.text, "/") {
		names = append(names, under(p.registry.text, p.repository.text))
	}

	inShared := under(shared.registry, name)
	switch {
	case inShared == name || p.registry.text != "":
		return names
	case strings.ContainsAny(name, "/:"): // The shared registry may or may not apply.
		return append(names, inShared)
	default:
		return []string{inShared}
	}
}

// under puts a name under a registry or a repository, unless it has a host of its own.
func under(prefix, name string) string {
	if prefix == "" || !ref.IsShort(name) {
		return name
	}
	return strings.TrimSuffix(prefix, "/") + "/" + name
}

func (p *parts) withTags(repository string, shared sharedParts) []string {
	name := ref.Split(repository)
	name.Digest = cmp.Or(name.Digest, asDigest(p.digest.text))

	tag := cmp.Or(p.tag.text, p.version.text)
	if digest := asDigest(tag); digest != "" {
		name.Digest = cmp.Or(name.Digest, digest)
	} else {
		name.Tag = cmp.Or(name.Tag, withVariant(tag, p.variant.text))
	}
	if name.Tag != "" || name.Digest != "" {
		return []string{name.String()}
	}

	isBase := strings.HasSuffix(normalKey(p.image.key), "baseimage")
	isWhole := p.image.text == repository && !isBase
	if isBase {
		shared.tag = cmp.Or(shared.tag, shared.version)
	}

	var names []string
	if shared.tag != "" && (p.image.text != "" || p.isImageSection) {
		names = append(names, repository+":"+withVariant(shared.tag, cmp.Or(p.variant.text, shared.variant)))
	}
	mayBeLatest := isWhole || (p.image.text != "" && !isBase && len(names) == 0)
	if mayBeLatest && !p.hasEmptyTag {
		names = append(names, repository)
	}
	return names
}

func withVariant(tag, variant string) string {
	suffix := "-" + strings.TrimPrefix(variant, "-")
	if tag == "" || variant == "" || strings.HasSuffix(tag, suffix) {
		return tag
	}
	return tag + suffix
}

// asDigest is empty for a text that is no SHA-256 digest, with or without its prefix.
func asDigest(text string) string {
	const hexDigits = 64

	hex := strings.TrimPrefix(text, "sha256:")
	if len(hex) != hexDigits || strings.Trim(hex, "0123456789abcdef") != "" {
		return ""
	}
	return "sha256:" + hex
}
