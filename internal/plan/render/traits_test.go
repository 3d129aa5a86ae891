package render

import "testing"

func TestATextShowsHowItsOutputMayVary(t *testing.T) {
	upgrade, random := traits{seesUpgrade: true}, traits{isRandom: true}
	clock := traits{isRandom: true, readsClock: true}
	for text, want := range map[string]traits{
		"# Release notes, now\n{{ $.Release.Namespace }} {{ .Values.date }} {{ $now }} keys": {},

		"{{ if .Release.IsInstall }}":     upgrade,
		"{{ $.Release.Revision }}":        upgrade,
		"{{ toYaml .Release }}":           upgrade,
		`{{ index . "Release" $key }}`:    upgrade,
		"condition: .Release.IsUpgrade":   upgrade,
		`{{ print "}}" (randAlpha 3) }}`:  random,
		`{{ $ca := genCA "a" 1 }}`:        random,
		"{{ keys .Values | first }}":      random,
		`tag: "{{\nnow|unixEpoch}}"`:      clock,
		`{{ date "2006" .Values.unset }}`: clock,
	} {
		var got traits
		if got.add([]byte(text)); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}
