package containerd

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file reads where containerd's settings send a pull, as its docs/hosts.md describes them.

const (
	hostsFileName = "hosts.toml"
	// defaultHostsDirs are those of containerd 2. Before that, there are none.
	defaultHostsDirs = "/etc/containerd/certs.d:/etc/docker/certs.d"
)

// pullSettings takes the registries from the status where that has them, since it tells what the daemon runs with.
func pullSettings(ctx context.Context, client *cri.Client, live cri.Settings, files config) config {
	if files.path == "" {
		files = readConfig(ctx, client.Socket, client.Node.RuntimeVersion)
	}

	switch r := files.registries; {
	case live.Registry != nil:
		files.registries, files.changed = live.Registry, ""
	case r != nil && r.ConfigPath == "" && len(r.Mirrors) == 0:
		r.ConfigPath = defaultHostsDirs
	}
	return files
}

// RouteTo implements runtime.Puller.
func (rt *Runtime) RouteTo(_ context.Context, name ref.Name) runtime.Route {
	settings := rt.pullSettings()
	route := runtime.Route{Origin: runtime.DefaultEndpoint(name.Repo), Environment: settings.environment}
	if reghttp.IsLoopback(name.Host()) {
		route.Origin.MayBePlain, route.Origin.SkipVerify = true, true
	}

	r := settings.registries
	if r == nil {
		return route
	}
	route.IsKnown = settings.environment != nil && settings.changed == "" && len(r.Configs)+len(r.Auths) == 0

	usual := filepath.Join(filepath.Dir(cmp.Or(settings.path, defaultConfigPath)), "certs.d")
	dirs := filepath.SplitList(r.ConfigPath)
	route.MirrorFile = filepath.Join(append(dirs, usual)[0], name.Host(), hostsFileName)

	switch dir, unread := hostDir(dirs, name.Host()), hostDir([]string{usual}, name.Host()); {
	case dir != "":
		readHostDir(&route, dir, name)
	case unread != "":
		route.Fault = &node.PullFault{
			Message:  "containerd does not read the mirror settings, since its config_path is not set to " + usual,
			Evidence: unread + " exists, and the running containerd has " + cmp.Or(r.ConfigPath, "no config_path"),
			Fix: "set config_path in " + cmp.Or(settings.path, defaultConfigPath) +
				", which needs its `version` line for that, and restart containerd",
		}
	}

	mirror, isSet := r.Mirrors[name.Host()]
	if !isSet {
		mirror = r.Mirrors["*"]
	}
	for _, address := range mirror.Endpoint {
		parsed, err := url.Parse(address)
		host := hostSettings{OverridePath: err == nil && parsed.Path != ""}
		route.Mirrors = append(route.Mirrors, host.endpoint(address, settings.path, name))
	}
	return route
}

// hostDir returns the directory of a host's settings, or "".
func hostDir(roots []string, host string) string {
	names := []string{host, "_default"}
	if name, port, hasPort := strings.Cut(host, ":"); hasPort {
		names = append([]string{name + "_" + port + "_"}, names...)
	}

	for _, root := range roots {
		for _, name := range names {
			if dir := filepath.Join(root, name); input.IsDir(dir) {
				return dir
			}
		}
	}
	return ""
}

// hostSettings are those of one server in a hosts.toml.
type hostSettings struct {
	Capabilities []string
	// Each of these is a path, or a list.
	CA, Client   any
	Header       map[string]any
	SkipVerify   bool `toml:"skip_verify"`
	OverridePath bool `toml:"override_path"`
}

func readHostDir(route *runtime.Route, dir string, name ref.Name) {
	file := filepath.Join(dir, hostsFileName)
	data, err := os.ReadFile(file)
	if err != nil { // It has Docker's form.
		keys, _ := filepath.Glob(filepath.Join(dir, "*.key"))
		route.Origin.CAFiles, _ = filepath.Glob(filepath.Join(dir, "*.crt"))
		route.IsKnown = route.IsKnown && keys == nil
		return
	}

	var hosts struct {
		hostSettings
		Server string
		Host   map[string]hostSettings
	}
	if err := toml.Unmarshal(data, &hosts); err != nil {
		route.Fault = &node.PullFault{
			Message: "containerd ignores " + file + ", which is not valid", Evidence: err.Error(),
			Fix: "correct it, or write it again with `imgprep push --settings`",
		}
		return
	}

	origin, _, _ := strings.Cut(route.Origin.URL, "/v2/")
	route.Origin = hosts.endpoint(cmp.Or(hosts.Server, origin), file, name)
	route.IsKnown = route.IsKnown && hosts.isKnown()

	placeOf := func(address string) int { return bytes.LastIndex(data, []byte(address)) }
	asWritten := func(a, b string) int { return cmp.Compare(placeOf(a), placeOf(b)) }

	for _, address := range slices.SortedFunc(maps.Keys(hosts.Host), asWritten) {
		host := hosts.Host[address]
		route.IsKnown = route.IsKnown && host.isKnown()
		if host.Capabilities == nil || slices.Contains(host.Capabilities, "resolve") || name.Digest != "" {
			route.Mirrors = append(route.Mirrors, host.endpoint(address, file, name))
			continue
		}

		route.Fault = &node.PullFault{
			Message:  "containerd may not ask the mirror " + address + " for a tag",
			Evidence: file + " does not let it resolve",
			Fix:      `set capabilities = ["pull", "resolve"]`,
		}
	}
}

func (h hostSettings) isKnown() bool { return h.Client == nil && len(h.Header) == 0 }

func (h hostSettings) endpoint(address, file string, name ref.Name) runtime.Endpoint {
	if !strings.HasPrefix(address, "http") {
		address = "https://" + address
	}
	if address = strings.TrimRight(address, "/"); !h.OverridePath && path.Base(address) != "v2" {
		address += "/v2"
	}

	endpoint := runtime.Endpoint{URL: address + "/" + name.Path(), Source: file, SkipVerify: h.SkipVerify}

	files, isList := h.CA.([]any)
	if !isList {
		files = []any{h.CA}
	}
	for _, value := range files {
		if ca, isText := value.(string); isText && filepath.IsAbs(ca) {
			endpoint.CAFiles = append(endpoint.CAFiles, ca)
		} else if isText {
			endpoint.CAFiles = append(endpoint.CAFiles, filepath.Join(filepath.Dir(file), ca))
		}
	}
	return endpoint
}
