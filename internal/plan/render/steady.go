package render

// This file makes the same inputs give the same objects, though a chart may use random text or the time.

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// renderer runs a tool with one more variable in its environment.
type renderer func(variable string) ([]byte, error)

// The clocks of these zones differ in the day, the hour and the minute, so a date in the output shows as a change.
const (
	westZone = "TZ=Etc/GMT+12"
	eastZone = "TZ=Pacific/Chatham"
)

// outputs are those of two ways to render one source. No name in them has a part that changes from run to run.
type outputs struct {
	// main and again are two runs of the first way.
	main, again []byte
	// other has the documents that only the second way gives. otherErr is set if that fails.
	other    []byte
	otherErr error
}

func renderBothWays(ctx context.Context, main, other renderer) (outputs, error) {
	second := &variant{render: other}
	result, err := renderEachWay(ctx, anyTraits, main, second)
	result.other, result.otherErr = second.added, second.err
	return result, err
}

// variant is another way to render a source. Without render, it is known to give the same as the main way.
type variant struct {
	render renderer
	// output is that of its first run. added has the documents that only this way gives. err is set if it fails.
	output, added []byte
	err           error
}

// renderEachWay sets main and again of the outputs, and fills in the variants.
func renderEachWay(ctx context.Context, source traits, main renderer, variants ...*variant) (outputs, error) {
	first, err := main(westZone)
	if err != nil {
		return outputs{}, err
	}
	source.awaitOtherTime(first)

	isSteady := !source.isRandom
	var differing []*variant
	for _, v := range variants {
		if v.render == nil {
			continue
		}
		switch v.output, v.err = v.render(eastZone); {
		case v.err != nil:
		case bytes.Equal(first, v.output):
			isSteady = true
		default:
			differing = append(differing, v)
		}
	}

	result := outputs{main: first, again: first}
	if !isSteady {
		again, err := main(eastZone)
		if err != nil {
			return outputs{}, err
		}
		result = outputs{main: steadyNames(first, again), again: steadyNames(again, first)}
	}

	for _, v := range differing {
		if err := v.compareWith(result.main, source); err != nil {
			return outputs{}, err
		}
	}
	return result, ctx.Err()
}

func (v *variant) compareWith(main []byte, source traits) error {
	output := v.output
	if source.isRandom {
		source.awaitOtherTime(output)
		again, err := v.render(westZone)
		if err != nil {
			return err
		}
		output = steadyNames(output, again)
	}
	v.added = joinDocuments(documentsOnlyIn(output, main))
	return nil
}

// awaitOtherTime lets the second pass, if an output seems to hold the time.
func (t traits) awaitOtherTime(output []byte) {
	if !t.readsClock {
		return
	}

	now := time.Now()
	year, epochStart := strconv.Itoa(now.Year()), strconv.FormatInt(now.Unix()/10_000, 10)
	if bytes.Contains(output, []byte(year)) || bytes.Contains(output, []byte(epochStart)) {
		time.Sleep(time.Until(now.Truncate(time.Second).Add(time.Second)))
	}
}

const separator = "\n---\n"

// splitDocuments takes the output of helm or kustomize.
func splitDocuments(output []byte) []string {
	var docs []string
	for doc := range strings.SplitSeq("\n"+strings.TrimSuffix(string(output), "\n"), separator) {
		if doc = strings.TrimPrefix(doc, "\n"); doc != "" {
			docs = append(docs, doc)
		}
	}
	return docs
}

func joinDocuments(docs []string) []byte {
	if len(docs) == 0 {
		return nil
	}
	return []byte("---\n" + strings.Join(docs, separator) + "\n")
}

func documentsOnlyIn(output, other []byte) []string {
	inOther := map[string]bool{}
	for _, doc := range splitDocuments(other) {
		inOther[doc] = true
	}
	return slices.DeleteFunc(splitDocuments(output), func(doc string) bool { return inOther[doc] })
}

// object says which one a document is. It is zero for a document that cannot be parsed.
type object struct{ apiVersion, kind, namespace, name string }

func objectOf(doc string) object {
	value, _ := yamldoc.First("", 0, []byte(doc)) // Whatever reads the output reports its faults.
	return object{
		apiVersion: value.Get("apiVersion").Text(), kind: value.Get("kind").Text(),
		namespace: value.Get("metadata", "namespace").Text(), name: value.Get("metadata", "name").Text(),
	}
}

func (o object) String() string { return o.kind + "/" + o.name }

func changedObjects(output, other []byte) []object {
	var objects []object
	for _, doc := range documentsOnlyIn(output, other) {
		objects = append(objects, objectOf(doc))
	}
	return objects
}

// steadyNames takes the words out of each object's name that another run does not repeat, wherever that name stands.
func steadyNames(output, again []byte) []byte {
	own, others := changedObjects(output, again), changedObjects(again, output)
	renamed := slices.DeleteFunc(slices.Clone(others), func(o object) bool { return slices.Contains(own, o) })

	// The longest come first, since one name may be a part of another.
	slices.SortStableFunc(own, func(a, b object) int { return len(b.name) - len(a.name) })
	for _, o := range own {
		if o.name != "" && !slices.Contains(others, o) {
			output = regexp.MustCompile(`\b`+regexp.QuoteMeta(o.name)+`\b`).
				ReplaceAllLiteral(output, []byte(steadyName(o, renamed)))
		}
	}
	return output
}

// steadyName keeps the words that a name has in common with the most similar one of its kind.
func steadyName(o object, renamed []object) string {
	var best []string
	for _, other := range renamed {
		words, otherWords := strings.Split(o.name, "-"), strings.Split(other.name, "-")
		if other.kind != o.kind || len(words) != len(otherWords) {
			continue
		}

		var common []string
		for i, word := range words {
			if word == otherWords[i] {
				common = append(common, word)
			}
		}
		if len(common) > len(best) {
			best = common
		}
	}

	if len(best) == 0 {
		return "random"
	}
	return strings.Join(best, "-")
}
