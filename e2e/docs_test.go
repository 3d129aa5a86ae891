package e2e_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

var (
	// commandLine ends where a code span, a comment or another command begins.
	commandLine = regexp.MustCompile("\\bimgprep ([a-z][^`|#&;\n]*)")
	// substitution is another program's command line among the arguments.
	substitution = regexp.MustCompile(`[<$]\([^)]*\)`)
	// flagName matches at the start of a word, and leaves out a value and punctuation.
	flagName = regexp.MustCompile(`^--?[a-zA-Z][\w-]*`)
	// helpEntry is the first column of a row of --help, such as "--output FILE, -o FILE". Lines that
	// continue a row are indented further.
	helpEntry = regexp.MustCompile(`(?m)^   (\S+(?: \S+)*)`)
	// commandEntry is a command's name, which a heading may indent further.
	commandEntry = regexp.MustCompile(`(?m)^ +([a-z]+)  `)
)

// commandHelp is what --help lists.
type commandHelp struct {
	subcommands, flags []string
}

// flagChecker compares the command lines in a text with --help.
type flagChecker struct {
	sh    *lab.Shell
	helps map[string]commandHelp
	// checked counts the flags that it has seen.
	checked int
}

func newFlagChecker(t *testing.T) *flagChecker {
	return &flagChecker{sh: lab.NewShell(t, imgprep), helps: map[string]commandHelp{}}
}

// unknownFlags returns each flag that its command lacks, as in "imgprep cache prune --k8s".
func (c *flagChecker) unknownFlags(text string) []string {
	text = strings.ReplaceAll(text, "\\\n", " ")
	text = substitution.ReplaceAllString(text, "")

	var unknown []string
	for _, line := range commandLine.FindAllStringSubmatch(text, -1) {
		unknown = append(unknown, c.unknownFlagsIn(strings.Fields(line[1]))...)
	}
	return unknown
}

func (c *flagChecker) unknownFlagsIn(words []string) []string {
	var unknown []string

	command := "imgprep"
	for _, word := range words {
		help := c.help(command)
		if slices.Contains(help.subcommands, word) {
			command += " " + word
			continue
		}

		flag := flagName.FindString(word)
		if flag == "" {
			continue
		}

		c.checked++
		if flag != "--help" && flag != "--help-all" && !slices.Contains(help.flags, flag) {
			unknown = append(unknown, command+" "+flag)
		}
	}
	return unknown
}

func (c *flagChecker) help(command string) commandHelp {
	if help, ok := c.helps[command]; ok {
		return help
	}

	// A description may mention the flags of other commands, so only these two lists count.
	before, options, _ := strings.Cut(c.sh.Do(0, "%s --help-all", command).Out, "OPTIONS:\n")
	_, commands, _ := strings.Cut(before, "COMMANDS:\n")

	c.helps[command] = commandHelp{
		subcommands: entryWords(commandEntry, commands),
		flags:       entryWords(helpEntry, options),
	}
	return c.helps[command]
}

// entryWords returns the words in the first column of a list in --help.
func entryWords(pattern *regexp.Regexp, list string) []string {
	var words []string
	for _, entry := range pattern.FindAllStringSubmatch(list, -1) {
		words = append(words, strings.Fields(strings.ReplaceAll(entry[1], ",", " "))...)
	}
	return words
}

func TestDocsUseRealFlags(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	lab.Check(t, err)

	checker := newFlagChecker(t)
	for _, page := range append(pages, "../README.md", "../SECURITY.md", "../CONTRIBUTING.md") {
		for _, flag := range checker.unknownFlags(lab.Read(t, page)) {
			t.Errorf("%s uses `%s`, which does not exist", page, flag)
		}
	}

	if checker.checked < 20 {
		t.Errorf("only %d flags were found", checker.checked)
	}
}

func TestDocsCheckFindsWrongFlags(t *testing.T) {
	tests := []struct{ name, text, unknown string }{
		{name: "real flags", text: "imgprep pack --k8s=v1.34.3 -o - --image-repository x"},
		{name: "a subcommand's flag", text: "imgprep cache prune --older-than 30d"},
		{name: "other programs' flags", text: "imgprep check --from <(kubectl get pods -A) | grep -v x"},

		{name: "the start of a flag", text: "imgprep pack --stall 5s", unknown: "imgprep pack --stall"},
		{name: "a flag and more", text: "imgprep pack --splits 4GiB", unknown: "imgprep pack --splits"},
		{name: "a short flag", text: "imgprep pack -k v1.34.3", unknown: "imgprep pack -k"},
		{name: "another command's flag", text: "imgprep verify --split 4GiB", unknown: "imgprep verify --split"},
		{name: "no subcommand", text: "imgprep cache --older-than 1d", unknown: "imgprep cache --older-than"},
		{name: "the other prune", text: "imgprep cache prune --dry-run", unknown: "imgprep cache prune --dry-run"},
		{name: "no such command", text: "imgprep pock --k8s v1.34.3", unknown: "imgprep --k8s"},
		{name: "a second command", text: "imgprep pack && imgprep load --sign k", unknown: "imgprep load --sign"},
		{name: "a continued line", text: "imgprep load \\\n  --sign k", unknown: "imgprep load --sign"},
	}

	checker := newFlagChecker(t)
	for _, tt := range tests {
		if got := strings.Join(checker.unknownFlags(tt.text), ", "); got != tt.unknown {
			t.Errorf("%s: %q gives %q, want %q", tt.name, tt.text, got, tt.unknown)
		}
	}
}
