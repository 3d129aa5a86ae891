package godiff

// This file predicts the tables whose rows are alike in the skeleton, so that copies cannot tell which row is which.

import "github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"

// maxRows bounds the memory.
const maxRows = 400_000

// table follows a table of the old program. Its rows have distinct targets.
type table struct {
	// targets has the old rows' targets, and rows their indexes by where they are expected to have moved.
	targets []uint32
	rows    map[uint32]int32
	next    int32
}

// table returns nil unless fields of that kind make a table.
func (r *predictor) table(kind goprog.Kind) *table {
	if r.tables[kind] != nil || !kind.IsTable() {
		return r.tables[kind]
	}

	t := &table{targets: r.old.TableTargets(kind, maxRows)}
	t.rows = make(map[uint32]int32, len(t.targets))
	for i, from := range t.targets {
		to := r.byLine(from)
		if known := r.move(from); known.from == from {
			to = known.to
		}
		t.rows[to] = int32(i)
	}
	r.tables[kind] = t
	return t
}

func (t *table) setSource(f *field) {
	if int(t.next) < len(t.targets) {
		f.origin, f.source = fromNearOld, t.targets[t.next]
	}
}

// advance goes past the row that has a target. If there is none, it goes past the next row if that was guessed.
func (t *table) advance(f *field, target uint32) {
	if row, ok := t.rows[target]; ok && target != f.guesses[0] && target != f.guesses[1] {
		t.next = row + 1
	} else if ok || target == f.guesses[2] || target == f.guesses[3] {
		t.next++
	}
}
