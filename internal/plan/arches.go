package plan

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// archRule is one --image-arch PATTERN=A,B.
type archRule struct {
	pattern ref.Pattern
	arches  []string
	isAll   bool
}

func parseArchRules(texts []string) ([]archRule, error) {
	var rules []archRule
	for _, text := range texts {
		pattern, arches, hasArches := strings.Cut(text, "=")
		pattern = strings.TrimSpace(pattern)
		if !hasArches || pattern == "" || strings.Trim(arches, ", ") == "" {
			return nil, hint.Errorf("--image-arch %q is not PATTERN=A,B", text).
				Hint("write it as in --image-arch 'nvcr.io/*=amd64'")
		}

		patterns, err := ref.ParsePatterns([]string{pattern})
		if err != nil {
			return nil, err
		}

		names := project.SplitCommas(arches)
		rule := archRule{pattern: patterns[0], isAll: ref.HasAll(names)}
		if rule.arches, err = ref.ParseArches(names); err != nil {
			return nil, hint.Errorf("--image-arch: %w", err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// applyArchRules narrows each image to the architectures of the last rule that matches it. An add-on that is left
// with none is dropped.
func applyArchRules(rules []archRule, plan *resolver.Plan) error {
	if len(rules) == 0 {
		return nil
	}

	for _, rule := range rules {
		if !slices.ContainsFunc(plan.Images, func(img resolver.Image) bool { return rule.pattern.Matches(img.Name) }) {
			plan.Notes = append(plan.Notes, "--image-arch "+string(rule.pattern)+" matches no image")
		}
	}

	var kept []resolver.Image
	for _, img := range plan.Images {
		rule, hasRule := ruleFor(rules, img)
		if !hasRule {
			kept = append(kept, img)
			continue
		}

		isUnwanted := func(arch string) bool { return !slices.Contains(rule.arches, arch) }
		arches := slices.DeleteFunc(slices.Clone(plan.Arch), isUnwanted)
		img.WholeIndex = rule.isAll

		switch {
		case len(arches) == 0 && img.Component != resolver.Extra:
			return hint.Errorf("--image-arch leaves %s with none of the nodes' architectures", img.Name).
				Hint("narrow the pattern, or add the architecture to --arch")
		case len(arches) == 0:
			plan.Notes = append(plan.Notes, img.Name+" is left out, since --image-arch gives it none of --arch")
			continue
		case len(arches) < len(plan.Arch):
			img.OnlyOn = arches
		}
		kept = append(kept, img)
	}

	plan.Images = kept
	return nil
}

func ruleFor(rules []archRule, img resolver.Image) (archRule, bool) {
	for _, rule := range slices.Backward(rules) {
		if img.Arch == "" && rule.pattern.Matches(img.Name) {
			return rule, true
		}
	}
	return archRule{}, false
}

// bundledArches returns the architectures of the bundles among --images-from.
func (a *addOns) bundledArches() []string {
	var arches []string
	for _, from := range a.archived {
		arches = set.Add(arches, from.bundleArches...)
	}
	return set.Sorted(arches)
}

func (a archived) packedArches() []string {
	var arches []string
	for _, platform := range a.entry.Platforms {
		arches = append(arches, platform.Arch)
	}
	return arches
}

// bundledRules returns a rule for each image that its bundle has whole, or for only some of its architectures.
func (a *addOns) bundledRules(plan *resolver.Plan) []archRule {
	var rules []archRule
	for _, img := range plan.Images {
		from := a.archived[img.Name]
		rule := archRule{pattern: ref.Pattern(img.Name), arches: from.packedArches(), isAll: from.entry.WholeIndex}
		switch {
		case len(rule.arches) < len(from.bundleArches):
			rules = append(rules, rule)
		case rule.isAll:
			rule.arches = plan.Arch
			rules = append(rules, rule)
		}
	}
	return rules
}

// checkBundledArches refuses a plan that needs an image for an architecture that its bundle lacks.
func (a *addOns) checkBundledArches(plan *resolver.Plan) error {
	for _, img := range plan.Images {
		from := a.archived[img.Name]
		packed := from.packedArches()
		isLacked := func(arch string) bool { return lock.NewEntry(img).IsFor(arch) && !slices.Contains(packed, arch) }
		if len(packed) > 0 && !from.entry.WholeIndex && slices.ContainsFunc(plan.Arch, isLacked) {
			list := strings.Join(packed, ",")
			return hint.Errorf("%s has %s only for %s", from.file, img.Name, list).
				Hint("limit --arch to %s, or give --image-arch '%s=%[1]s'", list, ref.Split(img.Name).Repo)
		}
	}
	return nil
}

// chooseWholeIndexes decides for the images that no --image-arch speaks of. A registry takes an index only with all
// its entries, so one that a pod names by digest is whole. An optional sandbox image never is, since most of its bytes
// are for Windows. What a lock or an archive has decided stays.
func (r *Result) chooseWholeIndexes(rules []archRule) {
	for i, img := range r.Plan.Images {
		isOptionalSandbox := img.Component == resolver.Sandbox && !img.Required
		isNamedByDigest := ref.Split(img.Name).Digest != ""
		if _, hasRule := ruleFor(rules, img); (hasRule && !isOptionalSandbox) || img.WholeIndex != isOptionalSandbox {
			continue
		}

		locked, isLocked := r.Lock.Find(img.Name)
		archived, isArchived := r.addOns.archived[img.Name]
		switch whole := &r.Plan.Images[i].WholeIndex; {
		case !isNamedByDigest && !isOptionalSandbox:
		case isLocked && r.options.Purpose != ReplaceLock:
			*whole = locked.WholeIndex
		case isArchived:
			*whole = archived.entry.WholeIndex
		default:
			*whole = !isOptionalSandbox
		}
	}
}
