// Package serve is a read-only OCI registry over a bundle's tar.
package serve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/oci"
)

// Registry answers for each image under three paths: its own, which is what a mirror is asked for;
// that path behind its host; and the one that kubeadm asks an imageRepository for.
type Registry struct {
	bundle  *bundle.Bundle
	repos   map[string][]*bundle.Member
	catalog []string
}

// New serves a bundle that can seek.
func New(b *bundle.Bundle) *Registry {
	r := &Registry{bundle: b, repos: map[string][]*bundle.Member{}}
	own := map[string]bool{}
	for i, img := range b.Images {
		own[img.Ref.Path()] = true
		for _, path := range append(fleet.Paths(b.Lock, img), img.Ref.Path(), fleet.HostPath(img.Ref.Host())+"/"+img.Ref.Path()) {
			if !slices.Contains(r.repos[path], &b.Images[i]) {
				r.repos[path] = append(r.repos[path], &b.Images[i])
			}
		}
	}
	r.catalog = slices.Sorted(maps.Keys(own))
	return r
}

var route = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/([^/]+)$`)

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	m := route.FindStringSubmatch(req.URL.Path)
	switch {
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed, "UNSUPPORTED", "this registry is read-only")
	case req.URL.Path == "/v2/" || req.URL.Path == "/v2":
		reply(w, http.StatusOK, struct{}{})
	case req.URL.Path == "/v2/_catalog":
		reply(w, http.StatusOK, struct {
			Repositories []string `json:"repositories"`
		}{page(w, req, r.catalog)})
	case m == nil:
		refuse(w, http.StatusNotFound, "UNSUPPORTED", "there is no such endpoint")
	default:
		r.serveRepository(w, req, m[1], m[2], m[3])
	}
}

func (r *Registry) serveRepository(w http.ResponseWriter, req *http.Request, path, kind, name string) {
	images := r.repos[path]
	if ns := req.URL.Query().Get("ns"); ns != "" && ns != req.Host { // containerd names the registry that it means.
		images = r.repos[fleet.HostPath(ns)+"/"+path]
	}
	switch {
	case len(images) == 0:
		refuse(w, http.StatusNotFound, "NAME_UNKNOWN", "the bundle holds no such repository")
	case kind == "manifests":
		serveManifest(w, req, images, name)
	case kind == "blobs":
		r.serveBlob(w, req, images, name)
	default:
		tags := []string{}
		for _, img := range images {
			if img.Ref.Tag != "" {
				tags = append(tags, img.Ref.Tag)
			}
		}
		slices.Sort(tags)
		reply(w, http.StatusOK, struct {
			Name string   `json:"name"`
			Tags []string `json:"tags"`
		}{path, page(w, req, slices.Compact(tags))})
	}
}

// serveManifest answers a tag with upstream's own index, so that a node records upstream's digest.
func serveManifest(w http.ResponseWriter, req *http.Request, images []*bundle.Member, name string) {
	var found []oci.Document
	for _, img := range images {
		if img.Ref.Tag == name {
			found = append(found, img.Top)
		} else if strings.HasPrefix(name, "sha256:") {
			docs := []oci.Document{img.Top, img.Whole()}
			for _, v := range img.Variants {
				docs = append(docs, v.Manifest)
			}
			found = append(found, slices.DeleteFunc(docs, func(d oci.Document) bool { return d.Digest.String() != name })...)
		}
	}
	switch {
	case len(found) == 0:
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "the bundle holds no such tag or platform")
	case slices.ContainsFunc(found, func(d oci.Document) bool { return d.Digest != found[0].Digest }):
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "several registries' images have this name; put the registry's host before the path")
	default:
		send(w, req, string(found[0].MediaType), found[0].Digest.String(), bytes.NewReader(found[0].Bytes))
	}
}

func (r *Registry) serveBlob(w http.ResponseWriter, req *http.Request, images []*bundle.Member, digest string) {
	const binary = "application/octet-stream"
	for _, img := range images {
		for _, v := range img.Variants {
			if v.Config.Digest.String() == digest {
				send(w, req, binary, digest, bytes.NewReader(v.Config.Bytes))
				return
			}
			for _, layer := range v.Layers {
				if content, held := r.bundle.Section(layer.Digest); held && layer.Digest.String() == digest {
					send(w, req, binary, digest, content)
					return
				}
			}
		}
	}
	refuse(w, http.StatusNotFound, "BLOB_UNKNOWN", "the bundle holds no such blob")
}

func send(w http.ResponseWriter, req *http.Request, mediaType, digest string, content io.ReadSeeker) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Docker-Content-Digest", digest)
	w.Header().Set("Etag", strconv.Quote(digest))
	http.ServeContent(w, req, "", time.Time{}, content)
}

// page applies the parameters n and last to a sorted list.
func page(w http.ResponseWriter, req *http.Request, names []string) []string {
	query := req.URL.Query()
	start, there := slices.BinarySearch(names, query.Get("last"))
	if there {
		start++
	}
	names = names[start:]
	if n, err := strconv.Atoi(cmp.Or(query.Get("n"), "-1")); err == nil && n >= 0 && n < len(names) {
		if names = names[:n]; n > 0 {
			query.Set("last", names[n-1])
			w.Header().Set("Link", "<"+req.URL.EscapedPath()+"?"+query.Encode()+`>; rel="next"`)
		}
	}
	return names
}

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	type problem struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	reply(w, status, struct {
		Errors []problem `json:"errors"`
	}{[]problem{{code, message}}})
}
