package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/hint"
)

// flagsFirst puts a command's flags before its arguments, since urfave/cli stops reading flags at
// the first argument. It refuses an unknown command or flag, and names the nearest one.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	out, rest := slices.Clone(args[:1]), args[1:]
	if len(rest) == 0 {
		return nil, hint.Errorf("no command is given").Hint("`imgprep help` lists the commands")
	}
	switch rest[0] {
	case "--version", "-v", "-V":
		return append(out, "version"), nil
	case "--help", "-h", "help":
		if len(rest) == 1 {
			return append(out, "--help"), nil
		}
		rest = append(slices.Clone(rest[1:]), "--help")
	}
	command := app.Command(rest[0])
	if command == nil {
		return nil, unknownCommand(app, rest[0])
	}
	out, rest = append(out, rest[0]), rest[1:]
	if len(rest) > 0 && command.Command(rest[0]) != nil {
		command, out, rest = command.Command(rest[0]), append(out, rest[0]), rest[1:]
	}
	flags, plain, err := partFlags(command, rest)
	if slices.Contains(flags, "--help") {
		return append(out, "--help"), nil
	}
	return slices.Concat(out, flags, []string{"--"}, plain), err
}

func unknownCommand(app *cli.App, word string) error {
	if strings.HasPrefix(word, "-") {
		return hint.Errorf("the command must come before %s", word).Hint("`imgprep help` lists the commands")
	}
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	nearest, _ := hint.Nearest(word, names)
	return hint.Errorf("unknown command %q", word).Hint("the nearest is %q; `imgprep help` lists them all", nearest)
}

func partFlags(command *cli.Command, args []string) (flags, plain []string, err error) {
	takesValue, long := map[string]bool{}, []string{"help"}
	for _, flag := range command.Flags {
		_, isSwitch := flag.(*cli.BoolFlag)
		for _, name := range flag.Names() {
			takesValue[name] = !isSwitch
		}
		long = append(long, flag.Names()[0])
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, inline := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		needsValue, known := takesValue[name]
		switch {
		case arg == "--":
			return flags, append(plain, args[i+1:]...), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			plain = append(plain, arg)
		case name == "h" || name == "help":
			flags = append(flags, "--help")
		case !known && takesValue["o"] && slices.Contains([]string{"-ojson", "-oyaml", "-o-"}, arg): // as kubectl takes them
			flags = append(flags, "-o", arg[2:])
		case !known:
			nearest, _ := hint.Nearest(name, long)
			if _, has := takesValue["k8s"]; has && strings.HasPrefix(name, "kubernetes") {
				nearest = "k8s"
			}
			return flags, nil, hint.Errorf("%s has no flag --%s", command.Name, name).Hint("the nearest is --%s; --help lists them all", nearest)
		case !needsValue || inline:
			flags = append(flags, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return flags, nil, hint.Errorf("%s needs a value", arg).Hint("`imgprep %s --help` says what it takes", command.Name)
		default:
			flags = append(flags, arg, args[i+1])
			i++
		}
	}
	return flags, plain, nil
}

// wantArgs requires between least and most arguments.
func wantArgs(c *cli.Context, least, most int) error {
	if c.NArg() < least {
		return usageError(c, "an argument is missing")
	} else if c.NArg() > most {
		return usageError(c, "unexpected argument %q", c.Args().Get(most))
	}
	return nil
}

// openBundle opens the bundle that is the command's one argument, or the default one.
func openBundle(c *cli.Context) (*bundle.Bundle, error) {
	if err := wantArgs(c, 0, 1); err != nil {
		return nil, err
	}
	return bundle.Open(c.Context, stdin, append(c.Args().Slice(), bundle.DefaultName)[0])
}
