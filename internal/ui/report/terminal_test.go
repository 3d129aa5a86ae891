package report

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/ui/screen"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

func onTerminal(t *testing.T, report func(Printer) error) string {
	var out strings.Builder
	if err := report(Printer{To: &out, Screen: screen.Screen{Width: 80, HasColour: true}}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestATerminalMarksCoverImages(t *testing.T) {
	plan := &resolver.Plan{Images: []resolver.Image{{Name: "a:1", Required: true}, {Name: "b:1"}}}
	list := func(p Printer) error { return p.Plan(plan, false) }

	assertText(t, list, "a:1\nb:1\n")
	if got := onTerminal(t, list); got != "a:1\nb:1 (optional)\n" {
		t.Errorf("got %q", got)
	}
}

func TestOneFixIsGivenOnce(t *testing.T) {
	missing := func(name string) finding.Finding {
		return finding.Finding{Code: finding.ImageMissing, Severity: finding.Error, Message: name, Fix: "load"}
	}
	other := finding.Finding{Code: finding.OtherTag, Severity: finding.Error, Message: "c", Fix: "correct"}
	judged := judge("check", nil, []finding.Finding{missing("a"), other, missing("b")}, false)

	got := onTerminal(t, func(p Printer) error { return p.Verdict(judged) })
	want := "\x1b[31merror[image-missing]\x1b[0m: b\n  evidence: \n  fix: load (the same for all 2)\n"
	if strings.Count(got, "fix: load") != 1 || !strings.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOneLongNameDoesNotWidenATable(t *testing.T) {
	long := "quay.io/cilium/operator-generic:v1.18.2@sha256:" + strings.Repeat("f", 64)
	out := page{screen: screen.Screen{Width: 60}}
	out.table([][]string{{"added", long, "pinned"}, {"added", "a:1", long}})

	for line := range strings.Lines(out.String()) {
		if utf8.RuneCountInString(strings.TrimSpace(line)) > 60 {
			t.Errorf("%q is too long", line)
		}
	}
}

func TestOneLongNamePadsNoOtherRow(t *testing.T) {
	long := "quay.io/cilium/cilium:v1.18.2@sha256:" + strings.Repeat("f", 64)
	want := "a:1    added\n" + long + "  added\nabc:1  kept\n"

	for _, width := range []int{0, 200} {
		out := page{screen: screen.Screen{Width: width}}
		out.table([][]string{{"a:1", "added"}, {long, "added"}, {"abc:1", "kept"}})
		if out.String() != want {
			t.Errorf("with the width %d:\n%s", width, out.String())
		}
	}
}

func TestAPushedNameIsNeverShortened(t *testing.T) {
	long := "cilium/operator-generic:v1.18.2@sha256:" + strings.Repeat("f", 64)
	pushed := publish.Published{Images: []publish.PublishedImage{
		{Name: "a:1", As: "b/a:1"}, {Name: long, As: "b/" + long},
	}}

	got := onTerminal(t, func(p Printer) error { return p.Published(pushed) })
	if want := "a:1\n  -> b/a:1\ncilium/operator-generic:v1.18.2@ffffffff…\n  -> b/" + long + "\n"; got != want {
		t.Errorf("got %q", got)
	}
}
