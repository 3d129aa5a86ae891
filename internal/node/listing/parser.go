package listing

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/phrase"
)

// parser reads one file, which may hold the output of several commands, in any mix of forms.
type parser struct {
	into *Reader
	file string

	line    int      // the number of the line that is being read
	found   int      // the images, containers, Nodes and Pods so far
	skipped []string // the numbers of the lines that made no sense

	command command // as the last prompt showed it
	table   table   // as the last header since then showed it
}

// listedContainer is a container in any state.
type listedContainer struct {
	node.Container
	running bool
}

func (p *parser) parse(data []byte) error {
	data = stripEscapes(input.Decode(data))

	p.line = 1
	for len(data) > 0 {
		used, err := p.readNext(data)
		if err != nil {
			return err
		}

		p.line += bytes.Count(data[:used], []byte("\n"))
		data = data[used:]
	}

	if p.found == 0 {
		return hint.Errorf("%s holds no image or container that imgprep can read", p.file).
			Hint("save the output of `crictl images`, `ctr -n k8s.io images ls`, `docker images` " +
				"or `kubectl get nodes -o json`")
	}
	if len(p.skipped) > 0 {
		p.note("skipped what is no image or container, at line " + phrase.Some(p.skipped, 5))
	}
	return nil
}

// readNext reads the JSON value, the block of YAML or the line that data starts with, and returns
// its length.
func (p *parser) readNext(data []byte) (int, error) {
	switch {
	case startsWithJSON(data):
		return p.readJSON(data)
	case startsWithYAML(data):
		return p.readYAML(data)
	}

	line, rest, _ := bytes.Cut(data, []byte("\n"))
	p.readLine(strings.TrimSpace(string(line)))
	return len(data) - len(rest), nil
}

func (p *parser) readLine(line string) {
	words := strings.Fields(line)
	if len(words) == 0 {
		return
	}

	if header, ok := parseHeader(words); ok {
		p.startTable(header)
		return
	}
	if p.readRow(words) {
		return
	}
	if cmd, ok := parseCommand(line); ok {
		p.startCommand(cmd)
		return
	}

	switch {
	case elisionPattern.MatchString(line):
		if p.table.kind != containerTable {
			p.into.host.Partial = fmt.Sprintf("%s leaves out rows at line %d", p.file, p.line)
		}
	case !noisePattern.MatchString(line):
		p.skipped = append(p.skipped, strconv.Itoa(p.line))
	}
}

// readRow reports whether the words were a row of a table.
func (p *parser) readRow(words []string) bool {
	// A table of something else goes on until the next header or command.
	if p.table.kind == otherTable {
		_, isCommand := parseCommand(strings.Join(words, " "))
		return !isCommand
	}

	if c, ok := p.table.parseContainerRow(words); ok {
		p.addContainer(c)
		return true
	}
	if img, ok := p.table.parseImageRow(words); ok {
		p.addImage(img)
		return true
	}
	return false
}

func (p *parser) startCommand(cmd command) {
	p.command = cmd
	p.table = table{}

	if cmd.missesCRINamespace() {
		p.note(cmd.tool + " was run without -n k8s.io, and the kubelet sees only that namespace")
	}
}

func (p *parser) startTable(header table) {
	p.table = header

	toolUnknown := p.command.tool == ""
	if p.command.tool == toolDocker || toolUnknown && header.looksLikeDockers() {
		p.into.host.Runtime = node.Docker
	}
}

func (p *parser) addImage(img node.StoredImage) {
	p.countHostRow()
	p.into.addImage(img)

	if p.command.filtered {
		p.into.host.Partial = "the command in " + p.file + " filters its output"
	}
}

func (p *parser) addContainer(c listedContainer) {
	p.countHostRow()
	if c.running {
		p.into.host.Containers = append(p.into.host.Containers, c.Container)
	}
}

func (p *parser) countHostRow() {
	p.found++
	p.into.addHostFile(p.file)
}

func (p *parser) note(text string) {
	p.into.notes = append(p.into.notes, p.file+": "+text)
}
