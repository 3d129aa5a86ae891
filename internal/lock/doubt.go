package lock

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// Doubt is something that the connected side could not see, so that the images may not be all that is needed.
type Doubt struct {
	What string `json:"what" yaml:"what"`
	Fix  string `json:"fix" yaml:"fix"`
	// Subject and Object are as in resolver.Doubt. A doubt about nothing else has the lock as its subject.
	Subject string `json:"subject,omitempty" yaml:"subject,omitempty"`
	Object  string `json:"object,omitempty" yaml:"object,omitempty"`
}

// NewDoubt has no line and no directory, so that neither an edit elsewhere in a file nor a move changes the lock.
func NewDoubt(doubt resolver.Doubt) Doubt {
	d := Doubt{What: doubt.What, Fix: doubt.Fix, Subject: doubt.Subject, Object: doubt.Object}
	if doubt.File != "" {
		file := filepath.Base(doubt.File)
		d.What, d.Subject = file+": "+d.What, cmp.Or(d.Subject, file)
	}

	d.Subject = cmp.Or(d.Subject, FileName)
	return d
}

// rewordings turn what earlier releases wrote as a doubt's What into what this one writes. Locks are compared by
// that text, so each change of it needs a pair here.
var rewordings = strings.NewReplacer(
	"a cover image is left out", "an optional image is left out",
	"installs YAML from elsewhere, which is not read",
	"installs manifests from another source, which imgprep does not read",
	"has what is not followed: ", "uses features that imgprep cannot read: ",
	"is newer than the release data, and is taken to pick",
	"is newer than imgprep's table of releases, and is assumed to pick",
)

// Reworded returns the doubt as this release words it.
func (d Doubt) Reworded() Doubt {
	d.What = rewordings.Replace(d.What)
	return d
}

// comparable returns what is the same for one doubt, whichever release wrote it.
func (d Doubt) comparable() Doubt {
	d.Fix = ""
	return d.Reworded()
}

// IsSame reports whether two doubts differ at most in their wording.
func (d Doubt) IsSame(other Doubt) bool { return d.comparable() == other.comparable() }

// Planned returns it as a plan has it.
func (d Doubt) Planned() resolver.Doubt {
	return resolver.Doubt{What: d.What, Fix: d.Fix, Subject: d.Subject, Object: d.Object}
}

// IsAcceptedBy reports whether a pattern of --accept matches what the doubt is about.
func (d Doubt) IsAcceptedBy(patterns ...ref.Pattern) bool {
	return ref.Patterns(patterns).Match(d.Subject) || (d.Object != "" && ref.Patterns(patterns).Match(d.Object))
}

// Advice is the way out, and then the flag that accepts the doubt.
func (d Doubt) Advice() string {
	return d.Fix + "; if no image is missing, give --accept " + asArgument(d.Subject)
}

// asArgument returns a pattern that matches the subject, and can be pasted into a shell or imgprep.yaml.
func asArgument(subject string) string {
	pattern := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/.:@_+-*", r) {
			return r
		}
		return '?'
	}, subject)

	// A plain word is quoted too, or it would read as a part of the sentence.
	if strings.ContainsAny(pattern, "?*") || strings.TrimFunc(pattern, unicode.IsLetter) == "" {
		return "'" + pattern + "'"
	}
	return pattern
}

// AcceptPatterns are those of the request. They were checked when the plan was made.
func (l *Lock) AcceptPatterns() ref.Patterns {
	patterns, _ := ref.ParsePatterns(l.Request.Accept)
	return patterns
}

// AddDoubts records each doubt once: as accepted if the request says so, and else as open.
func (l *Lock) AddDoubts(doubts ...Doubt) {
	patterns := l.AcceptPatterns()
	for _, doubt := range doubts {
		doubt = doubt.Reworded()
		doubt.Subject = cmp.Or(doubt.Subject, FileName)
		if doubt.IsAcceptedBy(patterns...) {
			l.Accepted = set.Add(l.Accepted, doubt)
		} else {
			l.Doubts = set.Add(l.Doubts, doubt)
		}
	}
}
