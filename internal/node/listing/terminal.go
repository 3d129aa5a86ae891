package listing

import (
	"bytes"
	"regexp"
	"strings"
)

// The tools whose name changes how their output is read.
const (
	toolCtr     = "ctr"
	toolDocker  = "docker"
	toolNerdctl = "nerdctl"
	toolPodman  = "podman"
)

// maxCommandLength spares commandPattern the long lines, on which it is slow.
const maxCommandLength = 1000

var (
	escapePattern = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]` + // colours
		`|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`) // the window titles that prompts set

	commandPattern = regexp.MustCompile(`^` +
		`(?:.*?[$#>%❯➜»+]\s*(?:\S+\s+)??)?` + // a prompt, which may have one word after its sign
		`(?:sudo(?:\s+-\S+)*\s+)?` +
		`(?:\S*/)?(docker|podman|crictl|ctr|nerdctl|kubectl|kubeadm|imgprep)(?:\.exe)?\s+` + // the tool
		`(-.*|(?:images?|i|img|ps|c|containers?|get|config|list)\b.*)$`) // its arguments

	// filterPattern finds, in a command's arguments, what drops some of its rows.
	filterPattern = regexp.MustCompile(`\|\s*(e?grep|head|tail|findstr|sls|Select-String)\b|--filter\b|\s-f\s`)

	// elisionPattern is a line that stands for rows that were cut, such as "..." or "[snip]".
	elisionPattern = regexp.MustCompile(`(?i)^[\[(<]?\s*(\.{3,}|…+|(\. ){2,}\.|snip(ped)?|truncated)\s*[\])>]?$`)

	// noisePattern is a line that is skipped without a note.
	noisePattern = regexp.MustCompile(`(?i)^(` +
		"#|```|~~~|-{3,}" + // comments and Markdown
		`|warn|erro|debu|info\b|fata|time=|[EWI]\d{4} ` + // logs
		`|\[sudo\]|emulate docker|.*\bin use$` + // sudo's question, podman's notice and Docker's legend
		`|.*[$#>%]$)`) // an empty prompt
)

func stripEscapes(data []byte) []byte {
	if bytes.IndexByte(data, 0x1b) < 0 {
		return data
	}
	return escapePattern.ReplaceAll(data, nil)
}

// command is a command line that was saved with its output.
type command struct {
	tool string
	args string
	// filtered: its output is not all that the node has.
	filtered bool
}

func parseCommand(line string) (command, bool) {
	if len(line) > maxCommandLength {
		return command{}, false
	}

	match := commandPattern.FindStringSubmatch(line)
	if match == nil {
		return command{}, false
	}

	args := match[2]
	return command{tool: match[1], args: args, filtered: filterPattern.MatchString(args)}, true
}

// missesCRINamespace reports whether the command looked in another of containerd's namespaces than CRI's.
func (c command) missesCRINamespace() bool {
	hasNamespaces := c.tool == toolCtr || c.tool == toolNerdctl
	return hasNamespaces && !strings.Contains(c.args, "k8s.io")
}
