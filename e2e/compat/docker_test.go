package compat

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/internal/runtime/cri/critest"
)

// docker serves the calls of the Engine API that imgprep makes.
type docker struct {
	socket string

	mu     sync.Mutex
	ids    map[string]string   // by name
	layers map[string][]string // by ID
}

func startDocker(t *testing.T) *docker {
	d := &docker{ids: map[string]string{}, layers: map[string][]string{}}
	d.socket = filepath.Join(critest.SocketDir(t), "docker.sock")

	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", d.socket)
	check(t, err)

	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: d}}
	server.Start()
	t.Cleanup(server.Close)
	return d
}

// names returns the ID of each name's image.
func (d *docker) names() map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.ids)
}

func (d *docker) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	name := strings.TrimSuffix(strings.TrimPrefix(req.URL.Path, "/images/"), "/json")

	switch {
	case req.URL.Path == "/version" || req.URL.Path == "/info":
		_, _ = io.WriteString(w, `{"Version": "20.10.24", "Arch": "amd64"}`)
	case req.URL.Path == "/containers/json":
		_, _ = io.WriteString(w, `[]`)
	case req.URL.Path == "/images/json":
		d.list(w)
	case req.URL.Path == "/images/load":
		if err := d.load(req.Body); err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	case req.Method == http.MethodDelete:
		delete(d.ids, name)
	default:
		d.inspect(w, name)
	}
}

func (d *docker) list(w io.Writer) {
	list := []map[string]string{}
	for _, id := range slices.Compact(slices.Sorted(maps.Values(d.ids))) {
		list = append(list, map[string]string{"Id": id})
	}
	_ = json.NewEncoder(w).Encode(list)
}

func (d *docker) inspect(w http.ResponseWriter, name string) {
	id := cmp.Or(d.ids[name], name)
	var tags []string
	for _, tag := range slices.Sorted(maps.Keys(d.ids)) {
		if d.ids[tag] == id {
			tags = append(tags, tag)
		}
	}

	if tags == nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{
		"Id": id, "Architecture": "amd64", "RepoTags": tags, "RootFS": map[string]any{"Layers": d.layers[id]},
	})
}

func (d *docker) load(archive io.Reader) error {
	files := map[string][]byte{}
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if files[header.Name], err = io.ReadAll(r); err != nil {
			return err
		}
	}

	var manifest tarball.Manifest
	if err := json.Unmarshal(files["manifest.json"], &manifest); err != nil {
		return err
	}
	for _, entry := range manifest {
		var config struct {
			RootFS struct {
				DiffIDs []string `json:"diff_ids"`
			}
		}
		if err := json.Unmarshal(files[entry.Config], &config); err != nil {
			return err
		}

		id := "sha256:" + path.Base(entry.Config)
		d.layers[id] = config.RootFS.DiffIDs
		for _, name := range entry.RepoTags {
			d.ids[name] = id
		}
	}
	return nil
}
