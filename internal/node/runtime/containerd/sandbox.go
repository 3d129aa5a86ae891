package containerd

// containerd 2.3.0 to 2.3.3 look the sandbox image up twice: by its full name, and then by the very text of the
// setting (containerd#13529). So with a short name, no tag, or both a tag and a digest, no pod starts until containerd
// has that text as a name too.

import (
	"context"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// literalNames returns the names that a release needs for a sandbox image, beside the one that a pull makes.
func literalNames(version, written string) []string {
	v, err := release.ParsePackaged(version)
	if err != nil || !v.SameMinor(release.NewVersion(2, 3, 0)) || v.Patch() > 3 || written == "" {
		return nil
	}

	// CRI starts a container from the image's first name, in full. One with a tag and a digest comes first.
	full := ref.Full(written)
	names := slices.Compact([]string{full, written})
	return slices.DeleteFunc(names, func(name string) bool { return name == ref.Split(full).Key() })
}

func (rt *Runtime) literalNamesOf(name ref.Name) []string {
	if name.Key() != ref.Split(rt.Node.Sandbox).Key() {
		return nil
	}
	return rt.literalSandbox
}

func (rt *Runtime) literalRecords(img runtime.Import) []record {
	var records []record
	for _, name := range rt.literalNamesOf(img.Ref) {
		records = append(records, record{name: name, target: img.Top.Descriptor, pin: img.Pin})
	}
	return records
}

// examineLiteralSandbox sets the Damage of a sandbox image that containerd would not find.
func (e *examiner) examineLiteralSandbox(ctx context.Context, name ref.Name) error {
	names := e.rt.literalNamesOf(name)
	if len(names) == 0 {
		return nil
	}

	written := names[len(names)-1]
	record, err := e.rt.findRecord(ctx, written)
	switch {
	case err != nil:
		return err
	case record == nil:
		e.image.Damage = e.rt.Node.Describe() + " looks up the sandbox (pause) image by the exact name in its settings"
	default:
		e.image.Damage, err = e.damageOf(ctx, record)
	}

	if e.image.Damage != "" {
		e.image.Fault = "is not there as " + written
		e.image.Repair = fmt.Sprintf("load a bundle that has it, or run `ctr -n k8s.io images tag --force %s %s`",
			name.Key(), hint.Word(written))
	}
	return err
}
