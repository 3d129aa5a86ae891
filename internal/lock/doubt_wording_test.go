package lock

import "testing"

func TestADoubtInAnEarlierWordingIsNoChange(t *testing.T) {
	with := func(what, fix string) Document {
		l := &Lock{FormatVersion: FormatVersion, Doubts: []Doubt{{What: what, Fix: fix, Subject: "r/a:1"}}}
		return Document{Lock: l, Text: []byte("formatVersion: 3\n")}
	}
	old := with("a cover image is left out: r/a:1 (not found)", "one way out")

	for what, isSame := range map[string]bool{
		"an optional image is left out: r/a:1 (not found)": true,
		"an optional image is left out: r/a:1 (no answer)": false,
	} {
		current := with(what, "another way out")
		changes, err := Compare(old, current)
		if err != nil || changes.Empty() != isSame || old.Doubts[0].IsSame(current.Doubts[0]) != isSame {
			t.Errorf("%s: got %q and %v", what, changes.Lines(), err)
		}
	}
}
