package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print the completion script for a shell",
		ArgsUsage:   "bash|zsh|fish",
		Description: "For this shell alone: source <(imgprep completion bash)",
		Action: func(c *cli.Context) (err error) {
			if err := wantArgs(c, 1, 1); err != nil {
				return err
			}
			var script string
			switch shell := c.Args().First(); shell {
			case "bash":
				script = bashCompletion(newApp())
			case "zsh":
				script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(newApp())
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				err = usageError(c, "unknown shell %q", shell)
			}
			if err == nil {
				_, err = io.WriteString(c.App.Writer, script)
			}
			return err
		},
	}
}

// bashCompletion holds the words itself. urfave/cli's way runs the command line that is being
// typed, which for load or prune is too near to doing it.
func bashCompletion(app *cli.App) string {
	var names []string
	var cases strings.Builder
	for _, command := range app.VisibleCommands() {
		var words []string
		for _, one := range append([]*cli.Command{command}, command.Subcommands...) {
			for _, flag := range one.Flags {
				words = append(words, "--"+flag.Names()[0])
			}
		}
		names = append(names, command.Name)
		fmt.Fprintf(&cases, "    %s) words=%q ;;\n", command.Name, strings.Join(words, " "))
	}
	return fmt.Sprintf(`_imgprep() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words=%q
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _imgprep imgprep
`, strings.Join(names, " "), cases.String())
}
