package render

// This file tells from a chart's text how its output may vary, so that helm is not run to no purpose. Each rule errs
// towards another run.

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// traits say what may change an output.
type traits struct {
	// seesUpgrade: an upgrade may give other objects than an install.
	seesUpgrade bool
	// isRandom: two runs may differ. readsClock: they may do so by the time.
	isRandom, readsClock bool
}

// anyTraits are for a source of which nothing is known.
var anyTraits = traits{seesUpgrade: true, isRandom: true, readsClock: true}

var (
	// word is a function's name, or with its dots a field's.
	word = regexp.MustCompile(`[\w.$]+`)
	// The functions keys and values have no fixed order.
	randomFunction = regexp.MustCompile(
		`^(rand[A-Z]\w*|gen[A-Z]\w*|uuidv\d|shuffle|bcrypt|htpasswd|encryptAES|keys|values)$`)
	// The functions that format a date take the present for an argument that is none.
	clockFunction = regexp.MustCompile(`^(now|ago|date|date[A-Z_]\w*|htmlDate\w*|toDate|mustToDate|durationRound)$`)
	steadyRelease = strings.NewReplacer("Release.Name", "", "Release.Service", "") // Namespace starts with Name.
	// escapes are those of a template in a quoted string.
	escapes = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ")
)

// add takes any file or value, since `tpl` may make a template of it.
func (t *traits) add(text []byte) {
	if bytes.Contains(text, []byte("IsUpgrade")) || bytes.Contains(text, []byte("IsInstall")) {
		t.seesUpgrade = true
	}

	for _, action := range bytes.Split(text, []byte("{{"))[1:] {
		if end := bytes.LastIndex(action, []byte("}}")); end >= 0 {
			action = action[:end]
		}
		for _, name := range word.FindAllString(escapes.Replace(string(action)), -1) {
			t.addWord(name)
		}
	}
}

func (t *traits) addWord(name string) {
	if strings.Contains(name, "Release") {
		t.seesUpgrade = t.seesUpgrade || slices.Contains(strings.Split(steadyRelease.Replace(name), "."), "Release")
	}
	if !strings.Contains(name, ".") {
		t.readsClock = t.readsClock || clockFunction.MatchString(name)
		t.isRandom = t.isRandom || t.readsClock || randomFunction.MatchString(name)
	}
}

// plainFlags are those of `helm template` whose effect follows from their text. Others may name a file or a program.
var plainFlags = []string{
	"--set", "--set-string", "--set-json", "--set-literal", "--api-versions", "--kube-version", "--include-crds",
	"--skip-crds", "--no-hooks", "--skip-tests", "--skip-schema-validation",
}

func arePlain(flags []string) bool {
	return !slices.ContainsFunc(flags, func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		return strings.HasPrefix(name, "-") && !slices.Contains(plainFlags, name)
	})
}
