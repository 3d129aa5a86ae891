// Package regserver answers the calls of the OCI distribution API that read.
package regserver

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
)

// Handler is a read-only registry.
type Handler struct {
	// Name is what errors call the content, as in "the bundle".
	Name string
	// Find returns the repository that a request for a path means, or nil.
	Find   func(req *http.Request, path string) *Repository
	Layers oci.Ranges
	// Catalog is the sorted list of /v2/_catalog.
	Catalog []string
	// Missed, if set, is told each tag and digest that a repository is asked for and lacks.
	Missed func(reference string)
	// Failed, if set, is told why a blob could not be read.
	Failed func(error)
}

// repositoryRoute has a repository's path, the kind of resource, and the resource's tag or digest.
var repositoryRoute = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|referrers|tags)/([^/]+)$`)

func (h Handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")

	switch route := repositoryRoute.FindStringSubmatch(req.URL.Path); {
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		sendError(w, http.StatusMethodNotAllowed, codeUnsupported, "this registry is read-only")
	case req.URL.Path == "/v2" || req.URL.Path == "/v2/":
		sendJSON(w, http.StatusOK, struct{}{})
	case req.URL.Path == "/v2/_catalog":
		sendJSON(w, http.StatusOK, catalog{Repositories: paginate(w, req, h.Catalog)})
	case route == nil:
		sendError(w, http.StatusNotFound, codeUnsupported, "there is no such endpoint")
	default:
		h.serveRepository(w, req, route[1], route[2], route[3])
	}
}

func (h Handler) serveRepository(w http.ResponseWriter, req *http.Request, path, resource, reference string) {
	switch repo := h.Find(req, path); {
	case repo == nil:
		sendError(w, http.StatusNotFound, codeNameUnknown, h.Name+" has no such repository")
	case resource == "manifests":
		h.serveManifest(w, req, repo, reference)
	case resource == "blobs":
		h.serveBlob(w, req, repo, reference)
	case resource == "referrers":
		serveReferrers(w, req, repo, reference)
	default:
		sendJSON(w, http.StatusOK, tagList{Name: path, Tags: paginate(w, req, repo.listTags())})
	}
}

func (h Handler) serveManifest(w http.ResponseWriter, req *http.Request, repo *Repository, reference string) {
	switch found := repo.findManifest(reference); len(found) {
	case 0:
		h.sendMissing(w, codeManifestUnknown, "tag or platform", reference)
	case 1:
		sendDocument(w, req, found[0])
	default:
		sendError(w, http.StatusNotFound, codeManifestUnknown,
			"several registries' images have this name; put the registry's host before the path")
	}
}

func (h Handler) serveBlob(w http.ResponseWriter, req *http.Request, repo *Repository, digest string) {
	content, found := repo.findBlob(h.Layers, digest)
	if !found {
		h.sendMissing(w, codeBlobUnknown, "blob", digest)
		return
	}

	// Once the status is sent, a failure can only cut the answer short.
	if err := oci.Readable(content); err != nil {
		if h.Failed != nil {
			h.Failed(err)
		}
		sendError(w, http.StatusInternalServerError, codeUnknown, h.Name+" was overwritten, or cannot be read")
		return
	}
	sendContent(w, req, "application/octet-stream", digest, content)
}

func (h Handler) sendMissing(w http.ResponseWriter, code, kind, reference string) {
	if h.Missed != nil {
		h.Missed(reference)
	}
	sendError(w, http.StatusNotFound, code, h.Name+" holds no such "+kind)
}

// serveReferrers answers an unknown subject with an empty list, since a 404 would say that there is no such API.
func serveReferrers(w http.ResponseWriter, req *http.Request, repo *Repository, reference string) {
	subject, err := v1.NewHash(reference)
	if err != nil {
		sendError(w, http.StatusBadRequest, codeDigestInvalid, "referrers are listed by their subject's digest")
		return
	}

	// No media type has a space, so that is a plus sign which the client did not escape.
	artifactType := strings.ReplaceAll(req.URL.Query().Get("artifactType"), " ", "+")
	if artifactType != "" {
		w.Header().Set("OCI-Filters-Applied", "artifactType")
	}

	sendDocument(w, req, oci.ListReferrers(repo.listReferrers(subject, artifactType)))
}

func sendDocument(w http.ResponseWriter, req *http.Request, doc oci.Document) {
	sendContent(w, req, string(doc.MediaType), doc.Digest.String(), bytes.NewReader(doc.Bytes))
}
