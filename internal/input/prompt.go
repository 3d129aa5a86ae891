package input

import "regexp"

var prompt = regexp.MustCompile(`^(\(\S+\) )?(` + // a virtual environment, as in (venv)
	`[\w@:~/.-]*[$>%]` + // $ or me@host:~$
	`|[\w@:~/.-]+#` + // root@host:~#, since a bare # starts a comment
	`|\[[\w@:~/. -]*\][$#]` + // [root@host ~]#
	`|PS .*>` + // PowerShell
	`) `)

// IsPrompt reports whether a line is a shell's prompt, with or without a command.
func IsPrompt(line string) bool {
	return prompt.MatchString(line + " ")
}
