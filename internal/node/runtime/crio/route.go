package crio

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// routeFileName is the drop-in that sends CRI-O's pulls to a load. It exists for as long as CRI-O may be
// following it, so one that no load holds the lock for is all that a later command needs to find.
const routeFileName = "zz-imgprep-load.conf"

const routeFileHeader = `# Written by "imgprep load", which removes it when it ends.
# If none is running, run "imgprep check", or remove this file and reload CRI-O.
`

// CRI-O does not tell which registry settings are in force. So the drop-in blocks names under probeRepo, and a
// pull of one shows whether it counts. Nothing can listen on port 0, so the pull reaches nothing either way.
const (
	probeHost = "127.0.0.1:0"
	probeRepo = probeHost + "/imgprep-load"
)

func (d daemon) routeFile() string {
	_, dirs := d.registryPaths()
	return filepath.Join(dirs[0], routeFileName)
}

// withRoute runs pull while CRI-O gets the server's repositories from there alone. The caller holds the lock.
func (rt *Runtime) withRoute(ctx context.Context, server *server, pull func() error) error {
	// This finds a CRI-O that can pull nothing, before its settings are touched.
	if _, err := rt.isBlocked(ctx, probeRepo); err != nil {
		return err
	}

	err := rt.route(ctx, server)
	if err == nil {
		err = pull()
	}
	return errors.Join(err, rt.restore(context.WithoutCancel(ctx)))
}

func (rt *Runtime) route(ctx context.Context, server *server) error {
	ownProbe := probeRepo + "/" + server.token
	entries := []registryEntry{
		{Prefix: probeRepo, Location: probeRepo, Blocked: true},
		{Prefix: ownProbe, Location: ownProbe, Blocked: true},
	}

	// A location, unlike a mirror, leaves nothing to fall back to. The entry also hides the user's mirrors.
	for _, repo := range slices.Sorted(maps.Keys(server.paths)) {
		entries = append(entries, registryEntry{Prefix: repo, Location: server.location(repo), Insecure: true})
	}

	body, err := toml.Marshal(map[string]any{"registry": entries})
	if err != nil {
		return err
	}

	file := rt.daemon.routeFile()
	if err := makeSettingsDir(filepath.Dir(file)); err != nil {
		return err
	}
	if err := writeSettings(file, routeFileHeader+string(body)); err != nil {
		return err
	}

	if err := rt.reload(ctx); err != nil {
		return err
	}
	return rt.awaitReload(ctx, file, func() (bool, error) { return rt.isBlocked(ctx, ownProbe) })
}

// restore takes the drop-in away, if there is one. The caller holds the lock.
func (rt *Runtime) restore(ctx context.Context) error {
	file := rt.daemon.routeFile()
	if !input.Exists(file) {
		return nil
	}

	if err := rt.unroute(ctx, file); err != nil {
		return hint.Errorf("CRI-O may still be using %s, and then cannot pull those images: %w", file, err).
			Hint("the next imgprep command on this node tries again")
	}
	return os.Remove(file)
}

// unroute empties the drop-in, and waits until CRI-O has taken that up.
func (rt *Runtime) unroute(ctx context.Context, file string) error {
	if err := writeSettings(file, routeFileHeader); err != nil {
		return err
	}

	isGone := func() (bool, error) {
		blocked, err := rt.isBlocked(ctx, probeRepo)
		return !blocked && err == nil, err
	}

	if err := rt.reload(ctx); err != nil {
		if gone, _ := isGone(); gone {
			return nil // CRI-O never took it up, or has started anew.
		}
		return err
	}
	return rt.awaitReload(ctx, file, isGone)
}

// isBlocked reports whether the registry settings in force block exactly this repository under probeHost.
func (rt *Runtime) isBlocked(ctx context.Context, repo string) (bool, error) {
	err := rt.Pull(ctx, repo+":probe", basePullTimeout)

	answer := status.Convert(err)
	if answer.Code() == codes.Unknown && !strings.Contains(answer.Message(), probeHost) {
		return false, hint.Errorf("CRI-O cannot pull any image: %s", answer.Message()).
			Hint("check its signature policy, which is policy.json in /etc/crio or /etc/containers")
	}
	if !strings.Contains(answer.Message(), probeHost) {
		return false, rt.Explain(err)
	}
	return strings.Contains(answer.Message(), "registry "+repo+" is blocked"), nil
}

// restoreAfterKill does what a killed load could not. A failure must not keep a check from running.
func (rt *Runtime) restoreAfterKill(ctx context.Context) {
	if !input.Exists(rt.daemon.routeFile()) {
		return
	}

	lock := rt.settingsLock()
	defer lock.Close()

	isFree, err := lock.TryLock()
	if err == nil && isFree {
		err = rt.restoreLeftover(ctx)
	}
	if err != nil {
		rt.note("an interrupted load has left %s: %v", rt.daemon.routeFile(), err)
	}
}

// restoreLeftover is restore for a drop-in of another command's. The caller holds the lock.
func (rt *Runtime) restoreLeftover(ctx context.Context) error {
	file := rt.daemon.routeFile()
	if !input.Exists(file) {
		return nil
	}

	if err := rt.restore(ctx); err != nil {
		return err
	}
	rt.note("restored CRI-O's registry settings: removed %s, which an interrupted load had left", file)
	return nil
}
