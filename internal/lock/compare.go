package lock

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file compares two locks for a reviewer. Every field counts unless it is cleared here, also one that only a later
// release knows. Diff, which decides whether a lock is stale, sees less.

// Document is a lock with the text that it was parsed from.
type Document struct {
	*Lock
	Text []byte
	// Members are set if it is a bundle's.
	Members []Member
}

// ReadDocument is Read, but the lock keeps its FormatVersion.
func ReadDocument(from *input.Reader, path string) (Document, error) {
	file, err := from.Read(path, MaxSize)
	if err != nil {
		return Document{}, err
	}
	l, err := Parse(file.Name, file.Data)
	if err != nil && len(hint.Of(err)) == 0 {
		err = hint.Wrap(err).Hint("restore it from version control, or write it again with `imgprep lock`")
	}
	return Document{Lock: l, Text: input.Decode(file.Data)}, err
}

// Compare returns all that differs, but for what follows from where and how each side was packed.
func Compare(from, to Document) (Changes, error) {
	before, after := from.portable(to.Lock), to.portable(from.Lock)
	if to.FormatVersion == FormatVersion {
		dropUnrecorded(from.Lock, before, after, to.Members)
	}

	changes := Diff(before, after)
	changes.AddFiles(before.Files, after.Files)

	old, oldErr := from.factsWith(before)
	current, currentErr := to.factsWith(after)
	if err := cmp.Or(oldErr, currentErr); err != nil {
		return Changes{}, err
	}
	told := changes
	for _, at := range old.differences(current) {
		if !told.tells(at, before, after) {
			changes.addFact(at, cmp.Or(old[at], "none"), cmp.Or(current[at], "none"))
		}
	}
	return changes, nil
}

// Packer returns the imgprep that wrote the bundle, as a list of one file or none.
func (l *Lock) Packer() []File {
	i := slices.IndexFunc(l.Files, func(f File) bool {
		return l.Request.Binaries && f.IsPacker && f.Path == path.Join("bin", f.Arch, Imgprep)
	})
	if i < 0 {
		return nil
	}
	return l.Files[i : i+1]
}

// portable returns a copy without what differs between two packs of one lock.
func (l *Lock) portable(other *Lock) *Lock {
	p := l.AsWhole()
	p.FormatVersion, p.Inputs, p.Followed, p.Controllers = 0, "", nil, nil

	// These are paths, or are resolved in other fields.
	r := &p.Request
	r.Name, r.Kubeadm, r.Config, r.Role, r.CarryInputs, r.Binaries = l.Name(), "", "", "", false, false
	r.K8s, r.Arch, r.Image, r.ImageArch, r.Artifact, r.Charts = nil, nil, nil, nil, nil, nil
	r.ImagesFrom, r.Source, r.Manifests, r.Checkout, r.File, r.ImgprepBinary = nil, nil, nil, nil, nil, nil
	r.Running = nil

	p.Images = edited(l.Images, func(e *Entry) { e.Reasons, e.Archive = nil, "" })
	p.Artifacts = edited(l.Artifacts, func(a *Artifact) { a.Archive = "" })
	p.Doubts = edited(l.Doubts, func(d *Doubt) { *d = d.comparable() })
	p.Accepted = edited(l.Accepted, func(d *Doubt) { *d = d.comparable() })

	p.Files = slices.DeleteFunc(slices.Clone(l.Files), func(f File) bool {
		isLocked := func(theirs File) bool { return theirs.Path == f.Path && !theirs.IsPacker }
		return slices.Contains(l.Packer(), f) && !slices.ContainsFunc(other.Files, isLocked)
	})
	p.Files = edited(p.Files, func(f *File) { f.IsPrivate, f.IsPacker, f.URL = false, false, "" })
	return p
}

func edited[T Entry | Artifact | Doubt | File](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}

// dropUnrecorded takes from two portable locks what the first could not record, and a pack from it fills in.
func dropUnrecorded(from, before, after *Lock, members []Member) {
	isOld := from.FormatVersion < FormatVersion
	if isOld {
		after.Doubts = slices.DeleteFunc(after.Doubts, from.impliesDoubt)
		isLocked := func(a Artifact) bool { return from.locksChart(a, members) }
		after.Artifacts = slices.DeleteFunc(after.Artifacts, isLocked)
	}

	for _, l := range []*Lock{before, after} {
		l.Images = edited(l.Images, func(e *Entry) {
			locked, _ := from.Find(e.Name)
			if locked.MayLackSpellings {
				e.MayLackSpellings, e.Spellings = false, nil
			}
			if isOld {
				e.dropUnrecorded(locked)
			}
		})
		if isOld {
			l.Doubts = edited(l.Doubts, func(d *Doubt) { d.Subject, d.Object = "", "" })
		}
	}
}

// impliesDoubt reports whether a doubt that the lock lacks is about an image that it leaves out.
func (l *Lock) impliesDoubt(d Doubt) bool {
	isSame := func(own Doubt) bool { return own.Reworded().What == d.What }
	return l.leavesOut(d.Subject) && !slices.ContainsFunc(l.Doubts, isSame)
}

// dropUnrecorded takes the entry of a lock of format 1 or 2.
func (e *Entry) dropUnrecorded(locked Entry) {
	e.Kubernetes, e.HasPullSecret = nil, false
	if len(locked.PulledAlwaysBy) == 0 {
		e.PulledAlwaysBy = nil
	}
	if !slices.ContainsFunc(locked.Workloads, func(w Workload) bool { return w.Namespace != "" }) {
		e.Workloads = nil // They may have been guessed from the reasons.
	}
}

// locksChart reports whether all that a bundle holds of an artifact is the archive of one of the lock's charts.
func (l *Lock) locksChart(a Artifact, members []Member) bool {
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == a.Name })
	if i < 0 || a.Chart == nil {
		return false
	}
	layers := oci.Layers(members[i].Graphs()...)
	return len(layers) == 1 &&
		slices.ContainsFunc(l.Charts, func(c Chart) bool { return c.Digest == layers[0].Digest.String() })
}

// factsWith returns those of the document's portable lock, and those of its text that this release does not know.
func (d Document) factsWith(portable *Lock) (facts, error) {
	result, err := portable.facts()
	if err != nil || d.FormatVersion < FormatVersion {
		return result, err
	}

	known, knownErr := d.facts()
	written, writtenErr := factsOf(d.Text)
	for at, value := range written {
		if _, isKnown := known[at]; !isKnown {
			result[at] = value
		}
	}
	return result, cmp.Or(knownErr, writtenErr)
}

func (l *Lock) facts() (facts, error) {
	text, err := escape.YAML(l)
	if err != nil {
		return nil, err
	}
	return factsOf(text)
}

// contentFields follow from an entry's digest, or have their own wording in Diff.
var contentFields = []string{
	"digest", "ownDigest", "packed", "platforms", "nestedIndexes", "size", "type", "chart", "version",
	"signatures", "noSignatures", "required", "onlyOn", "wholeIndex", "executable",
}

// tells reports whether Diff and AddFiles have reported a difference already.
func (c Changes) tells(at place, before, after *Lock) bool {
	has := func(changes []Change, name string) bool {
		return slices.ContainsFunc(changes, func(change Change) bool { return change.Name == name })
	}
	field, _, _ := strings.Cut(strings.ReplaceAll(at.field, "[", "."), ".")
	if at.list != "" && strings.HasSuffix(strings.ToLower(field), "signatures") && has(c.Settings, "signatures") {
		return true // One side has none at all.
	}

	switch at.list {
	case "":
		return has(c.Settings, at.name())
	case "charts":
		return has(c.Settings, "chart "+at.item)
	case "images", "artifacts":
		_, wasThere := before.Find(at.item)
		_, isThere := after.Find(at.item)
		return wasThere != isThere || (has(c.Changed, at.item) && slices.Contains(contentFields, field)) ||
			(has(c.Settings, "arch") && followsFromArch(at.field, before, after))
	case "files":
		return slices.Contains(c.Added, at.name()) || slices.Contains(c.Removed, at.name()) ||
			(has(c.Changed, at.name()) && slices.Contains(contentFields, field))
	default:
		return false
	}
}

// followsFromArch reports whether an entry's field differs wherever the locks' architectures do.
func followsFromArch(field string, before, after *Lock) bool {
	return field == "packed" || slices.ContainsFunc(slices.Concat(before.Arch, after.Arch), func(arch string) bool {
		isInBoth := slices.Contains(before.Arch, arch) && slices.Contains(after.Arch, arch)
		return !isInBoth && strings.HasPrefix(field, "platforms["+arch+"]")
	})
}

func (c *Changes) addFact(at place, from, to string) {
	switch {
	case at.list == "":
		c.Settings = append(c.Settings, Change{Name: at.name(), From: from, To: to})
	case at.field == "":
		c.Settings = append(c.Settings, Change{Name: at.list, From: from, To: to})
	default:
		c.Changed = append(c.Changed, Change{Name: at.name(), Field: at.field, From: from, To: to, showsField: true})
	}
}

// name is what a Change calls the setting, or the item.
func (at place) name() string {
	switch at.list {
	case "":
		return strings.TrimPrefix(at.field, "request.")
	case "images", "artifacts":
		return at.item
	default:
		return at.list + "/" + at.item
	}
}
