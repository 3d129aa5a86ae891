// Package listing reads a node's state from saved output, as people paste it: tables and JSON from
// docker, podman, crictl, ctr and nerdctl, lists of names, and kubectl's JSON or YAML.
package listing

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/phrase"
)

// Reader gathers files. All but kubectl's objects describe one node.
type Reader struct {
	host    node.State
	byID    map[string]int // of host.Images
	cluster cluster.Nodes
	files   []string
	notes   []string

	// Of the file that is being read:
	file   string
	rows   int
	unread []string
	tool   string // as the last prompt named it
	filter string // why the command's output is not all that the node has
	table  table
}

var (
	// Colours, and the window titles that prompts set.
	escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)
	command = regexp.MustCompile(`^(?:.*?[$#>%❯➜»+]\s*(?:\S+\s+)??)?(?:sudo(?:\s+-\S+)*\s+)?(?:\S*/)?(docker|podman|crictl|ctr|nerdctl|kubectl|kubeadm|imgprep)(?:\.exe)?\s+(-.*|(?:images?|i|img|ps|c|containers?|get|config|list)\b.*)$`)
	narrows = regexp.MustCompile(`\|\s*(e?grep|head|tail|findstr|sls|Select-String)\b|--filter\b|\s-f\s`)
	elision = regexp.MustCompile(`(?i)^[\[(<]?\s*(\.{3,}|…+|(\. ){2,}\.|snip(ped)?|truncated)\s*[\])>]?$`)
	chatter = regexp.MustCompile("(?i)^(#|```|~~~|-{3,}|warn|erro|debu|info\\b|fata|time=|[EWI]\\d{4} |\\[sudo\\]|emulate docker|.*\\bin use$|.*[$#>%]$)")
)

// Read takes in one file.
func (r *Reader) Read(file string, data []byte) error {
	r.file, r.rows, r.unread = file, 0, nil
	r.begin("", "")
	data = input.Decode(data)
	if bytes.IndexByte(data, 0x1b) >= 0 {
		data = escapes.ReplaceAll(data, nil)
	}
	for number := 1; len(data) > 0; {
		raw, _, _ := bytes.Cut(data, []byte("\n"))
		used, err := r.readStructured(data, number)
		if err != nil {
			return err
		}
		if used == 0 {
			r.readLine(strings.TrimSpace(string(raw)), number)
			used = min(len(raw)+1, len(data))
		}
		number, data = number+bytes.Count(data[:used], []byte("\n")), data[used:]
	}
	if r.rows == 0 {
		return hint.Errorf("%s holds no image or container that imgprep can read", file).
			Hint("save the output of `crictl images`, `ctr -n k8s.io images ls`, `docker images` or `kubectl get nodes -o json`")
	}
	if len(r.unread) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s: skipped what is no image or container, at line %s", file, phrase.Some(r.unread, 5)))
	}
	return nil
}

// begin starts the output of a command.
func (r *Reader) begin(tool, args string) {
	r.tool, r.filter, r.table = tool, "", table{}
	if narrows.MatchString(args) {
		r.filter = "the command in " + r.file + " filters its output"
	}
	if (tool == "ctr" || tool == "nerdctl") && !strings.Contains(args, "k8s.io") {
		r.notes = append(r.notes, fmt.Sprintf("%s: %s was run without -n k8s.io, and the kubelet sees only that namespace", r.file, tool))
	}
}

func parseCommand(line string) (tool, args string, ok bool) {
	if len(line) > 1000 {
		return "", "", false
	}
	m := command.FindStringSubmatch(line)
	if m == nil {
		return "", "", false
	}
	return m[1], m[2], true
}

func (r *Reader) readLine(line string, number int) {
	fields := strings.Fields(line)
	if len(fields) == 0 || r.readHeader(fields) || r.readRow(fields) {
		return
	}
	switch tool, args, isCommand := parseCommand(line); {
	case isCommand:
		r.begin(tool, args)
	case elision.MatchString(line):
		if !r.table.containers {
			r.host.Partial = fmt.Sprintf("%s leaves out rows at line %d", r.file, number)
		}
	case !chatter.MatchString(line):
		r.unread = append(r.unread, strconv.Itoa(number))
	}
}

func (r *Reader) row() {
	if r.rows++; !slices.Contains(r.files, r.file) {
		r.files = append(r.files, r.file)
	}
}

// addImage joins the rows of one image, which a table has one a name.
func (r *Reader) addImage(img node.StoredImage) {
	r.row()
	if r.filter != "" {
		r.host.Partial = r.filter
	}
	if i, seen := r.byID[img.ID]; seen && img.ID != "" {
		old := &r.host.Images[i]
		if old.Arch != img.Arch { // nerdctl has a row for each platform of an index.
			old.Arch = ""
		}
		if old.Names = append(old.Names, img.Names...); old.Pin != node.Pinned && img.Pin != node.PinUnknown {
			old.Pin = img.Pin
		}
		return
	}
	if r.byID == nil {
		r.byID = map[string]int{}
	}
	r.byID[img.ID], r.host.Images = len(r.host.Images), append(r.host.Images, img)
}

func (r *Reader) addContainer(c node.Container, running bool) {
	if r.row(); running {
		r.host.Containers = append(r.host.Containers, c)
	}
}

// States returns the nodes that the files describe, and notes on what was skipped.
func (r *Reader) States() (states []*node.State, notes []string) {
	states, notes = r.cluster.States()
	notes = append(notes, r.notes...)
	if len(r.files) == 0 {
		return states, notes
	}
	host := r.host
	if host.Name = strings.Join(r.files, ", "); len(host.Images) == 0 {
		host.Partial = "only containers are listed, and no images"
	}
	return append(states, &host), notes
}
