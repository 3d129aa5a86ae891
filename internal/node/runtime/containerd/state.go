package containerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	images "github.com/containerd/containerd/api/services/images/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// How often, and how far apart, CRI is asked until it has caught up with containerd.
const (
	eventPolls     = 5
	eventPollDelay = 100 * time.Millisecond
)

// State implements runtime.Runtime. It starts a look at the node: from here to the next load, Prove
// examines a layer only once for all the images that share it.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	state, err := rt.Client.State(ctx)
	if err != nil {
		return nil, err
	}

	rt.examined = newInventory(rt, nil)
	state.Doubts = rt.discardDoubts()
	return state, nil
}

// Prove is CRI's answer, with a mark on an image that CRI finds but could start no container from.
// CRI answers from its memory, and containerd from its database, so neither knows of lost files.
func (rt *Runtime) Prove(ctx context.Context, spelling string) (node.Answer, error) {
	answer, err := rt.Client.Prove(ctx, spelling)
	if err != nil || answer.Image == nil {
		return answer, err
	}

	e := &examiner{rt: rt, inventory: rt.examined, image: answer.Image}
	if e.inventory == nil {
		e.inventory = newInventory(rt, nil)
	}

	ctx, name := inCRINamespace(ctx), ref.Split(ref.Full(spelling))
	if err = e.examineNames(ctx, name.Key()); err == nil && e.image.Damage == "" {
		err = e.examineLiteralSandbox(ctx, name)
	}
	answer.Image.Incomplete = answer.Image.Damage != ""
	answer.Doubts = e.doubts
	return answer, rt.Explain(err)
}

// examiner looks at the content of one of CRI's images, and sets its Damage.
type examiner struct {
	rt        *Runtime
	inventory *inventory
	image     *node.StoredImage
	doubts    []node.Doubt
}

// examineNames looks at what each name of the image points at, since CRI starts a container from any
// of them, whichever the pod gave.
func (e *examiner) examineNames(ctx context.Context, asked string) error {
	examined := map[string]bool{}

	for _, name := range slices.Concat([]string{asked}, e.image.Names, []string{"sha256:" + e.image.ID}) {
		record, err := e.rt.findRecord(ctx, name)
		if err != nil {
			return err
		}

		target := record.GetTarget().GetDigest()
		if record == nil || examined[target] {
			continue
		}
		examined[target] = true

		e.image.Damage, err = e.damageOf(ctx, record)
		if err != nil {
			return err
		}
		if e.image.Damage == "" {
			continue
		}

		if name != asked {
			e.image.Damage = "a container may start from its other name " + name + ", where " + e.image.Damage
			e.image.Repair = "load again; if no bundle has that name, remove it: " +
				"`ctr -n k8s.io images rm " + hint.Word(name) + "`"
		}
		return nil
	}

	if len(examined) == 0 {
		e.image.Damage = "CRI still lists the image, but containerd has no record of it"
		return nil
	}
	return e.examineFirstName(ctx)
}

// examineFirstName finds a short alias such as app:1 that keeps the image from starting. CRI keeps it as
// docker.io/library/app:1. If that sorts first, CRI asks containerd for it when a container starts, and gets nothing.
func (e *examiner) examineFirstName(ctx context.Context) error {
	var first string
	for range eventPolls { // The name may just have been removed, which CRI learns from an event.
		tags, digests, err := e.rt.ListedNames(ctx, "sha256:"+e.image.ID)
		if err != nil {
			return err
		}

		first = firstName(tags, digests)
		if first == "" {
			return nil
		}
		if record, err := e.rt.findRecord(ctx, first); err != nil || record != nil {
			return err
		}
		time.Sleep(eventPollDelay)
	}

	e.image.Fault = "cannot start, because it also has a short name"
	e.image.Damage = fmt.Sprintf("containers start from its name %s, which containerd has only in a short form", first)
	e.image.Repair = fmt.Sprintf("run `ctr -n k8s.io images tag sha256:%s %s`", e.image.ID, first)
	return nil
}

// firstName follows CRI's order: names with a tag and a digest, with a tag, and with a digest.
func firstName(tags, digests []string) string {
	hasTag := func(name string) bool { return ref.Split(name).Tag != "" }
	if i := slices.IndexFunc(digests, hasTag); i >= 0 {
		return digests[i]
	}
	return cmp.Or(slices.Concat(tags, digests)...)
}

// damageOf says what keeps a container from starting from a record, or returns "".
func (e *examiner) damageOf(ctx context.Context, record *images.Image) (string, error) {
	variant, err := e.rt.readVariant(ctx, record)
	switch {
	case isNotFound(err) || errors.Is(err, oci.ErrMismatch):
		return "its index, manifest or config is lost or damaged", nil
	case isRPCError(err):
		return "", err
	case err != nil:
		e.doubtUnreadable(record.GetName(), err)
		return "", nil
	case variant.Config.Digest.Hex != e.image.ID:
		return "the name points at a different image than CRI reports", nil
	}

	e.image.DiffIDs = variant.DiffIDs
	damage, err := e.damageIn(ctx, e.rt.snapshotter, variant)
	if err != nil || damage != "" {
		return damage, err
	}
	return e.damageInClasses(ctx, record.GetName(), variant)
}

// damageIn says why a snapshotter could not give a container the image's files. A layer that is not
// unpacked does no harm if its blob is there: containerd unpacks it then.
func (e *examiner) damageIn(ctx context.Context, snapshotter string, variant oci.Variant) (string, error) {
	chain, err := e.inventory.chain(ctx, snapshotter, variant)
	if err != nil {
		return "", err
	}

	for i, layer := range variant.Layers {
		switch chain[i].condition {
		case sound:
			e.doubtIfUnseen(chain[i], layer)
		case damaged:
			return e.describeDamage(chain[i], layer), nil
		case forgotten:
			return fmt.Sprintf("the %s snapshotter has lost the unpacked layer %s", snapshotter, layer.Digest), nil
		case absent:
			if damage, err := e.obstacleToUnpack(ctx, snapshotter, variant, layer); err != nil || damage != "" {
				return damage, err
			}
		}
	}
	return "", nil
}

func (e *examiner) describeDamage(s snapshot, layer v1.Descriptor) string {
	if s.difference == "" {
		return fmt.Sprintf("the unpacked layer %s has lost files", layer.Digest)
	}

	e.image.Fault = node.DamagedLayer
	return s.difference
}

func (e *examiner) obstacleToUnpack(
	ctx context.Context, snapshotter string, variant oci.Variant, layer v1.Descriptor,
) (string, error) {
	blob, err := e.inventory.blob(ctx, layer)
	switch {
	case err != nil:
		return "", err
	case blob != sound:
		return fmt.Sprintf("the layer %s is not unpacked, and its blob is lost or damaged", layer.Digest), nil
	case variant.Config.MediaType == oci.LegacyConfig:
		return "it is not unpacked, and containerd may not unpack a config of the type " + oci.LegacyConfig, nil
	case !e.inventory.canUnpack(ctx, snapshotter):
		e.image.Repair = restartHint
		return "it is not unpacked, and " + e.rt.storeDir + " has lost its directories", nil
	default:
		return "", nil
	}
}

func (e *examiner) doubtUnreadable(name string, cause error) {
	e.doubt(node.Doubt{
		Message:  "the content of " + name + " cannot be examined",
		Evidence: cause.Error(),
		Fix:      "load it from a bundle",
	})
}

func (e *examiner) doubtIfUnseen(s snapshot, layer v1.Descriptor) {
	if s.unseen != "" {
		e.doubt(node.Doubt{
			Message:  "the files of containerd's unpacked layers cannot be examined",
			Evidence: s.unseen,
			Fix:      "run imgprep as root on the node itself, with some free space on containerd's disk",
		})
	}

	if s.hasChanged {
		e.doubt(node.Doubt{
			Message:  "an unpacked layer has changed, and there is no blob to compare it with",
			Evidence: fmt.Sprintf("%s has the layer %s", s.dir, layer.Digest),
			Fix:      "load a whole bundle, which restores the layers",
		})
	}
}

// doubt keeps the first of those with one message, which many layers and names may share.
func (e *examiner) doubt(d node.Doubt) {
	repeats := slices.ContainsFunc(e.doubts, func(earlier node.Doubt) bool { return earlier.Message == d.Message })
	if !repeats {
		e.doubts = append(e.doubts, d)
	}
}
