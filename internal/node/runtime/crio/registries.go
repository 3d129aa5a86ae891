package crio

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const (
	defaultRegistriesFile = "/etc/containers/registries.conf"
	defaultRegistriesDir  = "/etc/containers/registries.conf.d"
)

// registryEntry is a [[registry]] of containers-registries.conf(5).
type registryEntry struct {
	Prefix   string `toml:"prefix"`
	Location string `toml:"location"`
	Insecure bool   `toml:"insecure,omitempty"`
	Blocked  bool   `toml:"blocked,omitempty"`
	Mirror   []struct {
		Location string
		Insecure bool
	} `toml:"mirror,omitempty"`
}

// usersEntry is one of the node's own entries.
type usersEntry struct {
	registryEntry
	file string
	// isLater: its file is read after imgprep's drop-in, and so wins for the same prefix.
	isLater bool
}

// registries are the node's own entries, by prefix.
type registries map[string]usersEntry

// registryPaths returns the file and the drop-in directories that CRI-O reads, in that order. The rules are
// those of newConfigWrapper in containers/image.
func (d daemon) registryPaths() (file string, dirs []string) {
	file = d.pathOption("", "registries-conf")
	dir := d.pathOption("", "registries-conf-dir")
	inHome := filepath.Join(d.home(), ".config/containers/registries.conf")

	switch {
	case file == "" && input.Exists(inHome):
		return inHome, []string{cmp.Or(dir, inHome+".d")}
	case dir != "":
		return cmp.Or(file, defaultRegistriesFile), []string{dir}
	default:
		return cmp.Or(file, defaultRegistriesFile), []string{defaultRegistriesDir, inHome + ".d"}
	}
}

func (d daemon) usersRegistries() (registries, error) {
	file, dirs := d.registryPaths()

	found := registries{}
	if err := found.apply(file, false); err != nil {
		return nil, err
	}

	for i, dir := range dirs {
		entries, _ := os.ReadDir(dir) // CRI-O needs no drop-ins.
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() || !strings.HasSuffix(name, ".conf") || name == routeFileName {
				continue
			}

			if err := found.apply(filepath.Join(dir, name), i > 0 || name > routeFileName); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (r registries) apply(file string, isLater bool) error {
	var parsed struct {
		Registry []registryEntry
		// Registries is the format's first version.
		Registries struct{ Block struct{ Registries []string } }
	}

	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = toml.Unmarshal(data, &parsed)
	}
	if err != nil {
		return unreadableSettings(file, err)
	}

	for _, location := range parsed.Registries.Block.Registries {
		parsed.Registry = append(parsed.Registry, registryEntry{Location: location, Blocked: true})
	}

	// Within a file, the first entry for a prefix wins.
	for _, entry := range slices.Backward(parsed.Registry) {
		entry.Prefix = strings.TrimRight(cmp.Or(entry.Prefix, entry.Location), "/")
		r[entry.Prefix] = usersEntry{registryEntry: entry, file: file, isLater: isLater}
	}
	return nil
}

// entryFor returns the entry with the longest prefix that covers a repository, or the zero entry.
func (r registries) entryFor(repo string) usersEntry {
	var best usersEntry
	for prefix, entry := range r {
		if covers(prefix, repo) && len(prefix) > len(best.Prefix) {
			best = entry
		}
	}
	return best
}

func covers(prefix, repo string) bool {
	if domain, isWildcard := strings.CutPrefix(prefix, "*"); isWildcard {
		host, _, _ := strings.Cut(repo, "/")
		host, _, _ = strings.Cut(host, ":")
		return strings.HasSuffix(host, domain)
	}

	rest, hasPrefix := strings.CutPrefix(repo, prefix)
	return hasPrefix && (rest == "" || rest[0] == '/' || rest[0] == ':')
}

// checkRoute refuses a repository that imgprep's drop-in must not, or could not, send elsewhere. The drop-in
// names whole repositories, and no prefix is longer than that.
func (r registries) checkRoute(repo string) error {
	entry := r.entryFor(repo)
	switch {
	case entry.Blocked:
		return hint.Errorf("%s blocks %s, and with it %s", entry.file, entry.Prefix, repo).
			Hint("remove the block during the load")
	case entry.isLater && entry.Prefix == repo:
		return hint.Errorf("the entry for %s in %s would override imgprep's", repo, entry.file).
			Hint("move it to a file that CRI-O reads before %s", routeFileName)
	default:
		return nil
	}
}
