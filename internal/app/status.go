package app

import (
	"cmp"
	"context"
	"strings"

	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Status returns what this node has loaded, beside what its runtime holds.
func (a *App) Status(ctx context.Context, o RuntimeOptions) (*load.Status, error) {
	rt, err := a.openRuntime(ctx, o, record.LastKubernetes(a.stateDir(o)))
	if err != nil {
		return nil, err
	}
	defer rt.Close()

	status, err := load.ReadStatus(ctx, rt, a.stateDir(o))
	if err != nil {
		return nil, err
	}
	status.Node.Name = hostName()
	a.warn(status.Warnings)
	return status, nil
}

// expectRecord is for a command that was told nothing of what this host should hold. The expectation has no lock if
// the record has none for those versions.
func (a *App) expectRecord(ctx context.Context, o VerdictOptions, where RuntimeOptions) (expectation, error) {
	rt, err := a.openRuntime(ctx, where, record.LastKubernetes(a.stateDir(where)))
	if err != nil {
		return expectation{}, nil // The runtime is looked for again, once the version is known.
	}
	defer rt.Close()

	recorded, err := load.ReadRecorded(ctx, rt, a.stateDir(where), o.Flags.K8s)
	if err != nil {
		return expectation{}, hint.Wrap(err).Hint("to check without the record of loads, give --bundle")
	}

	expected := expectation{bundled: recorded.Lock, filter: o.filter(), missed: recorded.Missed}
	if recorded.Lock != nil {
		expected.filter.Role = cmp.Or(expected.filter.Role, recorded.Filter.Role)
		expected.filter.ImageRepository, expected.filter.Pulls = recorded.Filter.ImageRepository, recorded.Filter.Pulls
		expected.identities = recorded.Bundles
	}
	return expected, nil
}

// noteRecord says nothing of a single bundle, which is what a node is expected to be compared with.
func (a *App) noteRecord(recorded expectation) {
	var names []string
	for _, identity := range recorded.identities {
		names = append(names, identity.String())
	}
	if len(names) > 1 {
		a.Console.Note("the images are compared with what was loaded here: %s", strings.Join(names, ", "))
	}
}
