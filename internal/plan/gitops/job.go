package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file runs one install.

var errLimit = errors.New("beyond a limit")

// ErrLocked marks a failure to follow what a lock holds. That is no doubt, since the lock would seem stale.
var ErrLocked = errors.New("it was read for the lock, and cannot be read now")

// outcome is what one run of an install gives.
type outcome struct {
	scan  addon.Scan
	asked map[question]answer
	gaps  []*gap
	// err ends the whole run, if the install still counts by then.
	err error

	downloads           []Download
	read, places, notes []string

	children   []*install
	referenced []*object
}

// job may run beside others. It changes only its outcome.
type job struct {
	*follower
	*object
	*outcome
	known index
	// mu guards downloads, since helm may fetch a chart's dependencies side by side.
	mu sync.Mutex
}

func (j *job) run(ctx context.Context) {
	j.asked, j.scan.DoubtsBadObjects = map[question]answer{}, true

	var err error
	switch j.kind {
	case fluxKustomization:
		err = j.followKustomization(ctx)
	case helmRelease:
		err = j.followRelease(ctx)
	case application:
		err = j.followApplication(ctx)
	case applicationSet:
		err = j.followApplicationSet(ctx)
	}

	if err != nil {
		j.gaps = nil // One doubt says that nothing of it is known.
		j.fail(err)
	} else if isEncrypted(string(j.spec)) {
		j.fail(&gap{about: j.String() + "/sops", what: "it is encrypted with SOPS", fix: "give it decrypted"})
	}
	if len(j.gaps) > 0 {
		j.scan.AddUnfollowed(j.node)
	}
}

// fail notes a part of the install that cannot be followed.
func (j *job) fail(err error) {
	if errors.Is(err, render.ErrOutside) || errors.Is(err, errLimit) || errors.Is(err, ErrLocked) {
		j.err = cmp.Or(j.err, fmt.Errorf("%s: %s: %w", j.node.Pos(), j.objectID, err))
		return
	}

	g, isGap := errors.AsType[*gap](err)
	if !isGap {
		g = &gap{what: "what it installs cannot be read", fix: fixOrList, cause: err}
	}
	j.gaps = append(j.gaps, g)
	j.scan.Absent = append(j.scan.Absent, g.absent...)
	if g.cause != nil {
		j.notes = append(j.notes, cmp.Or(g.about, j.String())+": "+j.scratch.hide(g.cause.Error()))
	}
}

// reference is how Flux's objects name each other.
type reference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Optional  bool   `json:"optional"`
}

func (r reference) String() string { return r.Kind + "/" + r.Name }

// lookUp returns nil if there is no such object. A reference with no namespace has that of the object that holds it.
func (j *job) lookUp(r reference, holder *object) (*object, error) {
	a := j.ask(question{objectID{r.Kind, cmp.Or(r.Namespace, holder.namespace), r.Name}, j.seed})

	if a.isAmbiguous || (a.isFar && (r.Optional || j.hasTwinNear(a.found))) {
		return nil, &gap{
			about: r.String(), what: "cannot tell which " + r.String() + " its cluster has",
			fix: "give --manifests the entry directory of one cluster",
		}
	}
	return a.found, nil
}

func (j *job) ask(q question) answer {
	j.asked[q] = j.known.ask(q)
	return j.asked[q]
}

// hasTwinNear reports whether an install of this one's name lies beside an object, which is then another cluster's.
func (j *job) hasTwinNear(o *object) bool {
	twin := j.ask(question{j.objectID, o.seed})
	return twin.found != nil && !twin.isFar
}

func (j *job) require(r reference, holder *object) (*object, error) {
	found, err := j.lookUp(r, holder)
	if found == nil && err == nil {
		err = &gap{
			about: r.String(), what: "it needs " + r.String() + ", which is not given",
			fix: "add that to --manifests", absent: []string{j.name},
		}
	}
	return found, err
}

// dataOf returns the data that feeds values or variables. That of an optional ConfigMap which is absent is nil.
func (j *job) dataOf(r reference) (map[string]string, error) {
	if r.Kind != configMap {
		return nil, unreadSettings(r.String(), "not read")
	}

	find := j.require
	if r.Optional {
		find = j.lookUp
	}
	found, err := find(r, j.object)
	if found == nil {
		return nil, err
	}

	data := found.data()
	if slices.ContainsFunc(slices.Collect(maps.Values(data)), isEncrypted) {
		return nil, unreadSettings(r.String(), "encrypted")
	}
	return data, nil
}

// helm notes the charts that it downloads by itself.
func (j *job) helm() render.Helm {
	helm := j.Helm
	helm.Fetch, helm.FetchFound = j.fetchChart, j.fetchChart
	helm.SkipsSchemas = true // The values may have placeholders for what is in a Secret.
	return helm
}

func (j *job) fetchChart(ctx context.Context, want chart.Origin) ([]byte, error) {
	archive, got, err := j.Fetcher.Chart(ctx, want)
	if err != nil {
		public := want.WithoutCredentials()
		return nil, j.cannotDownload("Chart/"+path.Base(public.Chart), public.Address(), want.Version, err)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.downloads = append(j.downloads, got)
	return archive, nil
}

func (j *job) cannotDownload(about, address, version string, cause error) error {
	if errors.Is(cause, ErrLocked) {
		return fmt.Errorf("%s: %w", address, cause)
	}

	_, below, _ := strings.Cut(normalURL(address), "/")
	return &gap{
		about: about, what: strings.TrimSpace("cannot download " + address + " " + version), cause: cause,
		fix:    "check the address and your login, or give --mirror; or give its images to --images-from",
		absent: []string{below, j.name},
	}
}

func (j *job) lacksTool(tool, fix string) error {
	if j.HasLock {
		return hint.Errorf("%w: %s is not on PATH", ErrLocked, tool).Hint("%s", fix)
	}
	return &gap{about: tool, what: tool + " is not on PATH", fix: fix, absent: []string{j.name}}
}

// scratch is a private directory, which is made when it is first needed.
type scratch struct {
	once sync.Once
	dir  string
	err  error
}

func (s *scratch) newDir() (string, error) {
	s.once.Do(func() {
		if s.dir, s.err = os.MkdirTemp("", "imgprep-"); s.err == nil {
			s.dir = input.RealPath(s.dir)
		}
	})
	if s.err != nil {
		return "", s.err
	}
	return os.MkdirTemp(s.dir, "copy")
}

// newFile returns the path of a file that is alone in its directory.
func (s *scratch) newFile(name string, data []byte) (string, error) {
	dir, err := s.newDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, data, 0o600)
}

var scratchPath = regexp.MustCompile(`[^\s'"]*imgprep-\d+/copy\d+/`)

// hide takes these directories out of a tool's message, since the user does not know them.
func (*scratch) hide(message string) string { return scratchPath.ReplaceAllString(message, "") }
