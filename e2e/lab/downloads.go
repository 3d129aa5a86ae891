package lab

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
)

// Downloads stands in for the server of Kubernetes' programs.
type Downloads struct {
	// URL is for --kubeadm-url.
	URL string
	// Requests counts all of them.
	Requests atomic.Int64

	dir string
	t   T
}

// StartDownloads starts an empty server.
func StartDownloads(t T) *Downloads {
	d := &Downloads{dir: Dir(t), t: t}
	files := http.StripPrefix("/release", http.FileServer(http.Dir(d.dir)))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.Requests.Add(1)
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	d.URL = server.URL + "/release"
	return d
}

// Publish stores a program with its checksum, and returns its path.
func (d *Downloads) Publish(version, arch, program, content string) string {
	path := filepath.Join(d.dir, version, "bin", "linux", arch, program)
	Check(d.t, os.MkdirAll(filepath.Dir(path), 0o755))

	Write(d.t, path+".sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
	return Write(d.t, path, content)
}
