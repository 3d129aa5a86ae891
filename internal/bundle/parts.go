package bundle

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/oci"
)

// maxParts keeps the numbers at three digits, so that a shell's * puts the parts in order.
const maxParts = 999

var partSuffix = regexp.MustCompile(`\.\d{3}$`)

func partName(path string, i int) string { return fmt.Sprintf("%s.%03d", path, i+1) }

// partSumsName is chosen so that `cat bundle.tar*` does not match it.
func partSumsName(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + "-parts.sha256"
}

// parts reads the files of a split bundle as one.
type parts struct {
	path  string
	files []*os.File
	ends  []int64
}

// openParts opens the parts up to the first gap. It returns nil if path has none.
func openParts(path string) (*parts, error) {
	p := &parts{path: path}
	for i := range maxParts {
		f, err := os.Open(partName(path, i))
		if errors.Is(err, os.ErrNotExist) {
			break
		}
		var info os.FileInfo
		if err == nil {
			p.files = append(p.files, f)
			info, err = f.Stat()
		}
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
		p.ends = append(p.ends, p.size()+info.Size())
	}
	if len(p.files) > 0 {
		return p, nil
	}
	if _, err := os.Stat(partName(path, 1)); err == nil {
		return nil, p.missing()
	}
	return nil, nil
}

func (p *parts) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return p.ends[i-1]
}

func (p *parts) size() int64 { return p.start(len(p.ends)) }

func (p *parts) holding(off int64) int {
	return sort.Search(len(p.ends), func(i int) bool { return p.ends[i] > off })
}

func (p *parts) ReadAt(b []byte, off int64) (n int, err error) {
	for n < len(b) {
		i := p.holding(off)
		if i == len(p.files) {
			return n, io.EOF
		}
		m, err := p.files[i].ReadAt(b[n:n+int(min(int64(len(b)-n), p.ends[i]-off))], off-p.start(i))
		if n, off = n+m, off+int64(m); err != nil {
			return n, err
		}
	}
	return n, nil
}

func (p *parts) Close() (err error) {
	for _, f := range p.files {
		err = errors.Join(err, f.Close())
	}
	return err
}

func (p *parts) missing() error {
	return hint.Errorf("the part %s is missing", partName(p.path, len(p.files))).Hint("copy all parts into one folder").No()
}

// blame names the parts at fault for damage between two offsets. The list of checksums that was
// written beside them tells exactly; without it, the damage's place must do.
func (p *parts) blame(from, to int64) string {
	var bad []string
	if sums, err := input.ReadFile(partSumsName(p.path), input.MaxSettings); err == nil {
		lines := bytes.Split(input.Decode(sums.Data), []byte("\n"))
		for i, f := range p.files {
			sum, err := hashOf(io.NewSectionReader(f, 0, p.ends[i]-p.start(i)))
			if err != nil || i >= len(lines) || !bytes.HasPrefix(lines[i], []byte(sum.Hex)) {
				bad = append(bad, f.Name())
			}
		}
	}
	if len(bad) > 0 {
		return strings.Join(bad, " and ")
	}
	for i := 1; i < len(p.files)-1; i++ {
		if p.ends[i]-p.start(i) != p.ends[0] {
			return p.files[i-1].Name() + " or " + p.files[i].Name()
		}
	}
	last := len(p.files) - 1
	for _, f := range p.files[min(p.holding(from), last) : min(p.holding(to-1), last)+1] {
		bad = append(bad, f.Name())
	}
	return strings.Join(bad, " or ")
}

func hashOf(r io.Reader) (v1.Hash, error) {
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, r, make([]byte, 256<<10))
	return oci.Hash(hash.Sum(nil)), err
}
