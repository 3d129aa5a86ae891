package listing

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// mostNoted limits how many places one note or error names.
const mostNoted = 5

// parser cuts one file into blocks. It may hold the output of several commands, in any mix of forms.
type parser struct {
	file string
	// cluster takes kubectl's objects, and hasObjects is true once it has taken any.
	cluster    *cluster.Nodes
	hasObjects bool

	at     lines  // those that are being read
	block  *block // the one that is being read
	blocks []*block

	notes   []string
	skipped []lines // those that are no row, header or command
	// skipping: the last line was skipped, so the next one extends its range.
	skipping bool
}

// listedContainer is a container in any state.
type listedContainer struct {
	node.Container
	running bool
}

func (p *parser) parse(data []byte) error {
	data = escapePattern.ReplaceAll(input.Decode(data), nil)
	p.block = &block{file: p.file}

	for line := 1; len(data) > 0; {
		p.at = lines{first: line, last: line}
		used, err := p.readNext(data)
		if err != nil {
			return err
		}

		line += bytes.Count(data[:used], []byte("\n"))
		data = data[used:]
	}
	p.endBlock()
	return nil
}

// readNext reads the JSON value, the YAML or the row that data starts with, and returns its length.
func (p *parser) readNext(data []byte) (int, error) {
	switch {
	case startsWithJSON(data):
		return p.readJSON(data)
	case startsWithYAML(data):
		return p.readYAML(data)
	}

	line, _, _ := bytes.Cut(data, []byte("\n"))
	if row := wrappedRowPattern.Find(data); row != nil {
		line = row
		p.at.last++
	}
	p.readLine(strings.TrimSpace(string(line)))
	return min(len(line)+1, len(data)), nil
}

// span extends the lines that are being read to the end of a text that starts at the first of them.
func (p *parser) span(text []byte) {
	p.at.last = p.at.first + bytes.Count(bytes.TrimRight(text, " \n"), []byte("\n"))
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
	if elisionPattern.MatchString(line) || hasCutName(words) {
		p.block.cutAt = p.at.first
		return
	}
	if p.readRow(words) {
		return
	}
	if imgprepsLinePattern.MatchString(line) {
		p.block.fromImgprep = true
		p.skip()
		return
	}

	if cmd, ok := parseCommand(line); ok {
		p.startCommand(cmd)
	} else if !noisePattern.MatchString(line) {
		p.skip()
	}
}

func (p *parser) startCommand(cmd command) {
	if last := p.block.command; last.isSilentIfEmpty && last.line == p.at.first-1 {
		p.block.form = asNames
		p.block.lines = lines{first: last.line, last: last.line}
	}
	p.endBlock()

	cmd.line = p.at.first
	p.block = &block{file: p.file, command: cmd, tool: cmd.tool}
}

// endBlock starts another block under the same command, unless the one so far is empty.
func (p *parser) endBlock() {
	p.skipping = false
	ended := p.block
	if ended.isEmpty() {
		return
	}

	ended.markShortAliases()
	p.blocks = append(p.blocks, ended)
	p.block = &block{file: p.file, command: ended.command, tool: ended.command.tool, fromImgprep: ended.fromImgprep}
}

func (p *parser) startTable(header table) {
	// sort may put the header among the rows of its one command.
	b := p.block
	isAmongRows := b.command.subject == storedImages && b.form == asTable && !b.table.hasHeader()
	if !isAmongRows {
		p.endBlock()
	}
	p.take()

	p.block.table = header
	if header.kind == imageTable {
		p.block.form = asTable
	}
	if header.looksLikeCrictls() {
		p.block.tool = cmp.Or(p.block.tool, toolCrictl)
	}
}

// startList starts crictl's JSON or YAML.
func (p *parser) startList() {
	p.endBlock()
	p.take()
	p.block.form = asRecords
	p.block.tool = cmp.Or(p.block.tool, toolCrictl)
}

// take counts the lines that are being read as the block's.
func (p *parser) take() {
	p.block.lines = lines{first: cmp.Or(p.block.lines.first, p.at.first), last: p.at.last}
	p.skipping = false
}

func (p *parser) addImage(img node.StoredImage, given form) {
	followsOtherForm := p.block.form != noImages && p.block.form != given
	if followsOtherForm || p.block.table.kind != imageTable {
		p.endBlock()
	}

	p.take()
	p.block.form = given
	p.block.images = append(p.block.images, img)
}

func (p *parser) addContainer(c listedContainer) {
	p.take()
	p.block.hasContainers = true
	if c.running {
		p.block.containers = append(p.block.containers, c.Container)
	}
}

// passOver notes why the row, the JSON or the YAML that is being read does not count.
func (p *parser) passOver(why string) {
	note := passedOver(p.file, p.at, why)
	if len(p.notes) == 0 || p.notes[len(p.notes)-1] != note { // YAML may have many documents.
		p.notes = append(p.notes, note)
	}
}

// skip records lines that cannot be read. In a block that is passed over, they are part of its note.
func (p *parser) skip() {
	b := p.block
	isPassedOver := b.command.subject == plannedImages || b.command.subject == otherSubject ||
		b.table.kind == otherTable

	switch {
	case isPassedOver && b.form != asPulled:
		p.take()
	case p.skipping:
		p.skipped[len(p.skipped)-1].last = p.at.last
	default:
		p.skipped = append(p.skipped, p.at)
		p.skipping = true
	}
}

// skippedNotes returns one note, or none if every line was read.
func (p *parser) skippedNotes() []string {
	if len(p.skipped) == 0 {
		return nil
	}

	places := make([]string, len(p.skipped))
	for i, at := range p.skipped {
		places[i] = at.String()
	}
	return []string{p.file + ": skipped text that is not an image or a " +
		"container, at line " + phrase.Some(places, mostNoted)}
}
