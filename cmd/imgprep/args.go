package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// flagsFirst puts a command's flags before its arguments, since urfave/cli stops reading flags at
// the first argument. It refuses an unknown command or flag, and names the nearest one.
// args is the program's name and at least one more word.
func flagsFirst(root *cli.App, args []string, warn func(format string, args ...any)) ([]string, error) {
	program, rest := args[0], args[1:]
	if isQuietFlag(rest[0]) && len(rest) > 1 {
		rest = slices.Concat(rest[1:2], rest[:1], rest[2:])
	}

	switch rest[0] {
	case "--version", "-v", "-V":
		return []string{program, "version"}, nil
	case helpFlag, helpAllFlag, "-h", "help":
		topic := slices.DeleteFunc(slices.Clone(rest[1:]), isQuietFlag)
		if len(topic) == 0 {
			return []string{program, helpFlag}, nil
		}
		rest = slices.Concat(topic, []string{helpFlag})
	}

	command := root.Command(rest[0])
	if command == nil {
		return nil, unknownCommand(root, rest[0])
	}
	head, words := []string{program, rest[0]}, rest[1:]

	if i := findSubcommand(command, words); i >= 0 {
		command = command.Command(words[i])
		head = append(head, words[i])
		words = slices.Delete(slices.Clone(words), i, i+1)
	}

	line := commandLine{command: command, values: map[string]string{}, warn: warn}
	err := line.read(words)
	for _, help := range []string{helpAllFlag, helpFlag} {
		if slices.Contains(line.flags, help) {
			return append(head, help), nil
		}
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(head, line.flags, []string{"--"}, line.arguments), nil
}

// findSubcommand returns the index of the word that names one, or -1. Flags may stand before it. All those of a
// command with subcommands take a value, but for --quiet.
func findSubcommand(command *cli.Command, words []string) int {
	for i, word := range words {
		isValue := i > 0 && wantsValue(words[i-1])
		if command.Command(word) != nil && !isValue {
			return i
		}
	}
	return -1
}

func wantsValue(word string) bool {
	isComplete := word == "--" || isQuietFlag(word) ||
		strings.Contains(word, "=") || slices.Contains(joinedOutputs, word)
	return strings.HasPrefix(word, "-") && !isComplete
}

func isQuietFlag(word string) bool { return word == "-q" || word == "--"+quietFlag }

// commandLine is the words after a command's name, sorted into flags and arguments.
type commandLine struct {
	command          *cli.Command
	flags, arguments []string
	// values has what each flag was last given, by its long name.
	values map[string]string
	warn   func(format string, args ...any)
}

func (l *commandLine) read(words []string) error {
	for len(words) > 0 {
		word := words[0]
		switch {
		case word == "--":
			l.arguments = append(l.arguments, words[1:]...)
			return nil
		case word == "-" || !strings.HasPrefix(word, "-"):
			l.arguments = append(l.arguments, word)
			words = words[1:]
		default:
			used, err := l.readFlag(words)
			if err != nil {
				return err
			}
			words = words[used:]
		}
	}
	return nil
}

// joinedOutputs are the spellings of -o that people bring from kubectl.
var joinedOutputs = []string{"-ojson", "-oyaml", "-o-"}

// readFlag takes the flag that words start with, and returns how many words that was.
func (l *commandLine) readFlag(words []string) (used int, err error) {
	word := words[0]
	name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
	flag := findFlag(l.command, name)
	_, isSwitch := flag.(*cli.BoolFlag)

	switch {
	case name == "h" || name == "help":
		l.flags = append(l.flags, helpFlag)
	case word == helpAllFlag:
		l.flags = append(l.flags, helpAllFlag)
	case slices.Contains(joinedOutputs, word) && findFlag(l.command, "o") != nil:
		l.flags = append(l.flags, "-o", strings.TrimPrefix(word, "-o"))
		l.noteValue(findFlag(l.command, "o"), strings.TrimPrefix(word, "-o"))
	case flag == nil:
		return 0, unknownFlag(l.command, name)
	case hasValue:
		l.flags = append(l.flags, word)
		l.noteValue(flag, value)
	case isSwitch:
		l.flags = append(l.flags, word)
		l.noteValue(flag, "true")
	case len(words) == 1 || strings.HasPrefix(words[1], "--"):
		return 0, hint.Errorf("%s needs a value", word).
			Hint("`imgprep %s --help-all` says what it takes", l.command.Name)
	default:
		l.flags = append(l.flags, word, words[1])
		l.noteValue(flag, words[1])
		return 2, nil
	}
	return 1, nil
}

// noteValue warns of an empty value, and of a second one for a flag that takes only one.
func (l *commandLine) noteValue(flag cli.Flag, value string) {
	name := flag.Names()[0]
	earlier, isRepeated := l.values[name]
	l.values[name] = value

	if value == "" {
		l.warn("--%s has an empty value; if it comes from a shell variable, check that this is set", name)
	}
	if _, isList := flag.(*cli.StringSliceFlag); isRepeated && !isList && earlier != value {
		l.warn("--%s takes one value, so only the last one counts", name)
	}
}

// findFlag returns nil if the command has no flag of that name.
func findFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

// withArgs has an action refuse fewer than least arguments, or more than most.
func withArgs(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch extra := c.Args().Get(most); {
		case c.NArg() < least:
			return app.UsageErrorf("an argument is missing")
		case c.NArg() <= most:
			return action(c)
		case isVersion(extra) && findFlag(c.Command, "k8s") != nil:
			return hint.Errorf("unexpected argument %q", extra).Hint("give a version as --k8s %s", hint.Word(extra))
		default:
			return app.UsageErrorf("unexpected argument %q", extra)
		}
	}
}

var isVersion = regexp.MustCompile(`^v?\d+(\.\d+){1,2}([-+]|$)`).MatchString

// bundleArg is the command's one optional argument. An empty one, as an unset shell variable gives,
// does not mean the default bundle.
func bundleArg(c *cli.Context) string {
	if c.NArg() == 0 {
		return bundle.DefaultName
	}
	return c.Args().First()
}

// bundleArgs is bundleArg for a command that takes several.
func bundleArgs(c *cli.Context) []string {
	return append([]string{bundleArg(c)}, c.Args().Tail()...)
}
