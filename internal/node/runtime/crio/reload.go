package crio

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	firstPollDelay = 10 * time.Millisecond
	maxPollDelay   = 500 * time.Millisecond
)

var (
	// firstWithReload is the first release that has registries.conf.d, and reads it again on SIGHUP.
	firstWithReload = release.NewVersion(1, 18, 0)
	// firstWithCrun is the first whose default runtime is crun.
	firstWithCrun = release.NewVersion(1, 31, 0)
)

// reloadedKeys are the settings that pods depend on, and that a reload sets anew: from the files, or else to
// the default. It forgets flags and variables. See Reload in CRI-O's pkg/config/reload.go.
var reloadedKeys = []string{
	pauseImageKey, "pause_image_auth_file", "pause_command", "decryption_keys_path", "seccomp_profile",
	"privileged_seccomp_profile", "apparmor_profile", "blockio_config_file", "rdt_config_file",
	"default_runtime", "cdi_spec_dirs",
}

// handlerKeys decide how a runtime handler starts a container, and where it finds the running ones.
var handlerKeys = []string{"runtime_path", "runtime_root", "runtime_type", "monitor_path"}

// reload has CRI-O read its settings again. It does not wait for that.
func (rt *Runtime) reload(ctx context.Context) error {
	d, err := rt.findDaemon(ctx)
	if err != nil {
		return err
	}

	// On Linux this is a handle on the process, so the signal cannot reach a later one with the same ID.
	handle, err := os.FindProcess(d.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()

	// This also waits for an answer. A CRI-O that has not given one may still be starting, and would die of the signal.
	if err := rt.checkReload(ctx, d); err != nil {
		return err
	}

	if err := handle.Signal(syscall.SIGHUP); err != nil {
		return hint.Errorf("cannot have CRI-O reload its settings: %w", err).
			Hint("check that it is running, and run the command again as root")
	}
	return nil
}

// checkReload refuses a reload that would not work, or that would change more than imgprep's own drop-ins do.
func (rt *Runtime) checkReload(ctx context.Context, d daemon) error {
	if rt.isBefore(firstWithReload) {
		return hint.Errorf("CRI-O before %s cannot reload its registry settings", firstWithReload)
	}

	live, err := rt.liveSettings(ctx)
	if err != nil {
		return err
	}
	files, err := d.usersSettings()
	if err != nil {
		return err
	}

	c := comparison{daemon: d, live: live, files: files, defaults: rt.defaults()}
	c.filesChanged = d.changedSinceStart(rt.Socket) != ""

	if changed := c.changedByReload(); len(changed) > 0 {
		return hint.Errorf("a reload of CRI-O would also change its %s", strings.Join(changed, ", ")).
			Hint("if you have edited CRI-O's settings, restart it, and run the command again").
			Hint("a reload forgets flags and variables: set these values in a file under %s instead", d.dropInDir())
	}
	return nil
}

// defaults has those of reloadedKeys' defaults that are known.
func (rt *Runtime) defaults() map[string]string {
	defaults := map[string]string{
		"pause_image_auth_file": "", "pause_command": "/pause", "seccomp_profile": "",
		"privileged_seccomp_profile": "", "blockio_config_file": "", "rdt_config_file": "", "default_runtime": "crun",
	}
	if rt.isBefore(firstWithCrun) {
		defaults["default_runtime"] = "runc"
	}

	var ofRelease node.Info
	ofRelease.AssumeSandbox(release.CRIO, rt.Node.RuntimeVersion)
	if ofRelease.Sandbox != "" {
		defaults[pauseImageKey] = ofRelease.Sandbox
	}
	return defaults
}

// comparison holds the settings in force against those that a reload would give.
type comparison struct {
	daemon       daemon
	live, files  settings
	defaults     map[string]string
	filesChanged bool
}

func (c comparison) changedByReload() []string {
	changed := slices.DeleteFunc(slices.Clone(reloadedKeys), c.keepsValue)
	if c.losesPins() {
		changed = append(changed, pinnedImagesKey)
	}

	for _, name := range slices.Sorted(maps.Keys(c.live.handlers)) {
		if !c.keepsHandler(name) {
			changed = append(changed, "runtimes."+name)
		}
	}
	return changed
}

func (c comparison) isFromCommandLine(key string) bool {
	_, isSet := c.daemon.option(strings.ReplaceAll(key, "_", "-"))
	return isSet
}

func (c comparison) keepsValue(key string) bool {
	if _, hasKey := c.live.values[key]; !hasKey {
		return true // The release is older than the setting.
	}
	live := c.live.text(key)

	if inFiles := c.files.text(key); inFiles != "" {
		return inFiles == live
	}

	fallback, isKnown := c.defaults[key]
	if c.isFromCommandLine(key) {
		return isKnown && fallback == live
	}

	// Unless the files have changed, the value in force is this build's default.
	return !c.filesChanged || !isKnown || fallback == live
}

func (c comparison) losesPins() bool {
	kept := append(c.files.pins(), c.daemon.ownPins()...)
	kept = append(kept, c.live.text(pauseImageKey))

	isLost := func(pin string) bool { return !slices.Contains(kept, pin) }
	return c.isFromCommandLine(pinnedImagesKey) && slices.ContainsFunc(c.live.pins(), isLost)
}

func (c comparison) keepsHandler(name string) bool {
	inFiles, isInFiles := c.files.handlers[name]
	if !isInFiles {
		isBuiltIn := name == "crun" || name == "runc"
		return isBuiltIn && !c.isFromCommandLine("runtimes")
	}
	if inherits, _ := inFiles["inherit_default_runtime"].(bool); inherits {
		return true
	}

	// CRI-O fills in what the files leave empty.
	for _, key := range handlerKeys {
		next, _ := inFiles[key].(string)
		live, isTold := c.live.handlers[name][key].(string)
		if next != "" && isTold && next != live {
			return false
		}
	}
	return true
}

// awaitReload polls until a reload shows.
func (rt *Runtime) awaitReload(ctx context.Context, file string, shows func() (bool, error)) error {
	deadline := time.Now().Add(rt.reloadTimeout)
	for delay := firstPollDelay; ; delay = min(2*delay, maxPollDelay) {
		done, err := shows()
		if done || err != nil {
			return err
		}

		if time.Now().After(deadline) {
			return hint.Errorf("CRI-O did not apply the change to %s within %s", file, rt.reloadTimeout).
				Hint(`look for "Unable to reload configuration" in its log, or restart it; then run the command again`)
		}

		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
