package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file notes a load in the node's record, and in the runtime's claims.

// given is one of the bundles or locks of a load.
type given struct {
	lock.Given
	signers []string
}

// recording is the part of a load that is remembered.
type recording struct {
	store record.Store
	// before is the record as the load found it, and claims the runtime's.
	before *record.Record
	claims []runtime.Claim
	loads  []record.Load
	serial int
}

// readRecord also gives each candidate the names of its bundles.
func (l *loader) readRecord(ctx context.Context) (err error) {
	l.store = record.Of(l.opts.StateDir, l.rt)
	if l.before, err = l.store.Read(); err != nil {
		l.warn("%v; `imgprep status` and a bare `imgprep check` know a bundle only once it is loaded again", err)
	}
	if l.claims, err = l.rt.Claims(ctx); err != nil {
		return err
	}
	if l.serial = l.before.NextSerial(l.claims); l.repeatsLast(l.serial - 1) {
		l.serial-- // Then no claim has to be written again.
	}

	for _, g := range l.given {
		load := record.Load{
			Identity: g.Identity(), Serial: l.serial, Time: time.Now().UTC().Truncate(time.Second),
			Signers: g.signers, Trusted: l.opts.IsTrusted, Kubernetes: versionsOf(g.Lock), Choices: l.choices(),
		}
		for i := range l.candidates {
			if img := &l.candidates[i]; l.comesFrom(g, img) {
				img.Bundles = withClaim(img.Bundles, load.Name, l.serial)
				load.Images = append(load.Images, record.Image{Name: img.Ref.Key(), IDs: img.PossibleIDs()})
			}
		}
		l.loads = append(l.loads, load)
	}
	return nil
}

// repeatsLast reports whether the last run loaded just these bundles, and in this way.
func (l *loader) repeatsLast(serial int) bool {
	last := slices.DeleteFunc(slices.Clone(l.before.Loads), func(load record.Load) bool {
		return load.Serial != serial
	})
	return len(l.before.Missed(l.claims)) == 0 && slices.EqualFunc(last, l.given, func(load record.Load, g given) bool {
		return load.Identity == g.Identity() && reflect.DeepEqual(load.Choices, l.choices())
	})
}

// versionsOf is nil for add-ons, which are not a step of an upgrade.
func versionsOf(l *lock.Lock) []string {
	if l.AddOnsOnly() {
		return nil
	}
	return l.Kubernetes
}

func withClaim(bundles map[string]int, name string, serial int) map[string]int {
	with := map[string]int{name: serial}
	maps.Copy(with, bundles)
	return with
}

func (l *loader) choices() record.Choices {
	f := l.opts.Filter
	choices := record.Choices{Role: f.Role, Exclude: f.Exclude, Accept: f.Accept, Pulled: f.Pulls}
	if f.Pulls {
		choices.ImageRepository = l.want.ImageRepository
	}
	return choices
}

// comesFrom is true for the lone lock of a pull, whose images may have other names on the node.
func (l *loader) comesFrom(g given, img *candidate) bool {
	entry, _ := g.Find(cmp.Or(img.aliasOf, img.Name()))
	platform, isBuilt := entry.For(l.node.Arch)
	return len(l.given) == 1 || (isBuilt && platform.Config == img.Config.Digest)
}

// refuseReplacing keeps a load from taking a name away from a current bundle of another name.
func (l *loader) refuseReplacing() error {
	for _, img := range l.candidates {
		if img.action != Replaced || l.opts.Replaces {
			continue
		}
		if other := l.otherHolder(img); other != "" {
			return hint.Errorf("%s and the loaded bundle %s have different content named %s", l.name, other,
				img.Name()).
				Hint("pack both with the same image, and load them together").
				Hint("or give --replace; the other bundle is then incomplete on this node").No()
		}
	}
	return nil
}

// otherHolder goes by the runtime's claims where the record does not know a bundle.
func (l *loader) otherHolder(img candidate) string {
	isOwn := func(name string) bool {
		return slices.ContainsFunc(l.loads, func(own record.Load) bool { return own.Name == name })
	}
	for _, other := range l.before.Current() {
		if held, holds := other.Find(img.Ref.Key()); holds && !isOwn(other.Name) &&
			slices.Contains(held.IDs, img.replaces) {
			return other.String()
		}
	}
	for _, claim := range l.claims {
		for _, name := range l.before.Missed([]runtime.Claim{claim}) {
			if claim.Name == img.Ref.Key() && !isOwn(name) {
				return name
			}
		}
	}
	return ""
}

// begin comes before the node is changed, so that after a kill the record does not call the earlier bundle current.
func (l *loader) begin(ctx context.Context) {
	for _, load := range l.loads {
		for _, earlier := range l.before.Current() {
			if earlier.Name == load.Name && earlier.ID != load.ID && !shareARepository(earlier, load) {
				l.warn("%s replaces %s, with which it shares no image; to keep both, pack each with its own --name",
					load.Identity, earlier.Identity)
			}
		}
	}

	l.updateRecord(ctx, func(r *record.Record, keep func(*lock.Lock) string) {
		for i, load := range l.loads {
			load.Lock = keep(l.given[i].Lock)
			r.Put(load)
		}
	})
}

func shareARepository(a, b record.Load) bool {
	return slices.ContainsFunc(a.Images, func(own record.Image) bool {
		return slices.ContainsFunc(b.Images, func(other record.Image) bool {
			return ref.Split(own.Name).Repo == ref.Split(other.Name).Repo
		})
	})
}

func (l *loader) finish(ctx context.Context) error {
	if err := claimAll(ctx, l.rt, l.loads, l.serial); err != nil {
		return err
	}
	l.updateRecord(ctx, func(r *record.Record, _ func(*lock.Lock) string) {
		for i, stored := range r.Loads {
			isOwn := func(own record.Load) bool { return own.Identity == stored.Identity }
			r.Loads[i].Finished = stored.Finished || slices.ContainsFunc(l.loads, isOwn)
		}
	})
	return nil
}

// updateRecord fails no load, since a user with the right to the runtime's socket may have none to the directory. The
// claims then show that the record is behind.
func (l *loader) updateRecord(ctx context.Context, change func(*record.Record, func(*lock.Lock) string)) {
	if err := l.store.Update(ctx, change); err != nil {
		l.warnings = set.Add(l.warnings, notRecorded(err))
	}
}

func notRecorded(err error) string {
	return fmt.Sprintf("this is not recorded for `imgprep status`: %v; run as root, or give --state-dir", err)
}

// claimAll has each load claim its names, with those that the runtime has made of them. Each image's own name gets the
// serial, so that the loss of some images does not hide that a record is behind.
func claimAll(ctx context.Context, rt runtime.Runtime, loads []record.Load, serial int) error {
	claims, err := rt.Claims(ctx)
	if err != nil {
		return err
	}
	held := map[string]map[string]int{}
	for _, claim := range claims {
		held[claim.Name] = claim.Bundles
	}

	var changes []runtime.Claim
	for _, load := range loads {
		names, err := namesOf(ctx, rt, load)
		if err != nil {
			return err
		}
		for _, name := range names {
			_, isOwnName := load.Find(name)
			bundles, isImgpreps := held[name]
			if isImgpreps && (bundles[load.Name] == 0 || (isOwnName && bundles[load.Name] != serial)) {
				changes = append(changes, runtime.Claim{Name: name, Bundles: map[string]int{load.Name: serial}})
			}
		}
	}
	return rt.Reclaim(ctx, changes)
}

// namesOf returns those of a load's images that the node has, each with its ID and its names by digest.
func namesOf(ctx context.Context, rt runtime.Runtime, load record.Load) (names []string, err error) {
	for _, img := range load.Images {
		stored, err := rt.Lookup(ctx, img.Name)
		if err != nil {
			return nil, err
		}
		if stored == nil || !slices.Contains(img.IDs, stored.ID) {
			continue
		}

		names = append(names, img.Name, "sha256:"+stored.ID)
		for _, other := range stored.Names {
			if name := ref.Split(other); name.Digest != "" && name.Repo == ref.Split(img.Name).Repo {
				names = append(names, other)
			}
		}
	}
	return names, nil
}
