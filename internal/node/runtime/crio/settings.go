package crio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	pauseImageKey   = "pause_image"
	pinnedImagesKey = "pinned_images"

	liveSettingsTimeout = 30 * time.Second
	maxLiveSettings     = 16 << 20
)

// settings are the tables crio.image and crio.runtime of crio.conf, which have no key in common.
type settings struct {
	values map[string]any
	// fileOf has the file that set a key last.
	fileOf map[string]string
	// handlers are the tables under crio.runtime.runtimes.
	handlers map[string]map[string]any
}

func newSettings() settings {
	return settings{values: map[string]any{}, fileOf: map[string]string{}, handlers: map[string]map[string]any{}}
}

// apply reads one more file. As in CRI-O, a list or a handler replaces the earlier one whole.
func (s settings) apply(data []byte, file string) error {
	var parsed struct {
		Crio struct{ Image, Runtime map[string]any }
	}
	if err := toml.Unmarshal(data, &parsed); err != nil {
		return err
	}

	for _, table := range []map[string]any{parsed.Crio.Image, parsed.Crio.Runtime} {
		for key, value := range table {
			s.values[key] = value
			s.fileOf[key] = file
		}
	}

	handlers, _ := parsed.Crio.Runtime["runtimes"].(map[string]any)
	for name, handler := range handlers {
		s.handlers[name], _ = handler.(map[string]any)
	}
	return nil
}

func (s settings) text(key string) string {
	value, isSet := s.values[key]
	if !isSet {
		return ""
	}
	return fmt.Sprint(value)
}

// pins leaves out empty items, as CRI-O does.
func (s settings) pins() []string {
	items, _ := s.values[pinnedImagesKey].([]any)

	var list []string
	for _, item := range items {
		if text, _ := item.(string); text != "" {
			list = append(list, text)
		}
	}
	return list
}

// settingsPaths returns the daemon's files and their directories, in the order in which they apply.
// CRI-O reads every file under the drop-in directory, whatever its name.
func (d daemon) settingsPaths() []string {
	paths := []string{d.configFile()}
	_ = filepath.WalkDir(d.dropInDir(), func(path string, _ fs.DirEntry, _ error) error {
		paths = append(paths, path) // Whoever reads it meets the error.
		return nil
	})
	return paths
}

// usersSettings returns what the daemon's files say now, without imgprep's own drop-in.
func (d daemon) usersSettings() (settings, error) {
	merged := newSettings()
	for _, path := range d.settingsPaths() {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir()) || path == d.pinFile() {
			continue
		}

		data, err := os.ReadFile(path)
		if err == nil {
			err = merged.apply(data, path)
		}
		if err != nil {
			return settings{}, unreadableSettings(path, err)
		}
	}
	return merged, nil
}

func unreadableSettings(path string, cause error) error {
	return hint.Errorf("CRI-O's settings in %s cannot be read: %w", path, cause).
		Hint("correct the file, or move it out of its directory")
}

// changedSinceStart returns a file or a directory of the settings that is newer than the socket, which the
// daemon made when it started. With none, it returns "". imgprep's own drop-in does not count.
func (d daemon) changedSinceStart(socket string) string {
	started, err := os.Stat(socket)
	if err != nil {
		return ""
	}

	var changed string
	for _, path := range d.settingsPaths() {
		info, err := os.Stat(path)
		if err == nil && path != d.pinFile() && info.ModTime().After(started.ModTime()) {
			changed = path // A directory comes before its files, which say more.
		}
	}
	return changed
}

// liveSettings asks for the settings in force, which CRI-O serves by HTTP on the socket of its CRI.
func (rt *Runtime) liveSettings(ctx context.Context) (settings, error) {
	live := newSettings()

	data, err := rt.get(ctx, "/config")
	if err == nil {
		err = live.apply(data, "")
	}
	if err != nil {
		return settings{}, hint.Errorf("CRI-O does not report its settings: %w", err).
			Hint("check that `crio status config` works")
	}
	return live, nil
}

func (rt *Runtime) get(ctx context.Context, path string) ([]byte, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", rt.Socket)
	}
	client := &http.Client{
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
		Timeout:   liveSettingsTimeout,
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://crio"+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxLiveSettings))
}
