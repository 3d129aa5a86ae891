package registry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry/auth"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// DigestHeader is where a registry says which manifest it has sent or stored.
const DigestHeader = "Docker-Content-Digest"

// maxMismatches is how often wrong bytes are fetched. They may come from a passing fault or a damaged
// partial file, but not that many times.
const maxMismatches = 3

// Repository reads what a registry holds now at one path. It uses neither the cache nor a mirror.
type Repository struct {
	reghttp.Route
	Path    string
	session *auth.Session
}

type location struct {
	host *reghttp.Host
	path string
}

// Repository returns the repository of a name. The scheme is the one that the user wrote, or empty.
func (c *Client) Repository(scheme string, name ref.Name) *Repository {
	return c.repository(Address{Scheme: scheme, Host: name.Host(), Path: name.Path()})
}

// repository returns the same value for the same address, so that requests share one token.
func (c *Client) repository(address Address) *Repository {
	at := location{host: c.http.Host(address.Scheme, address.Host), path: address.Path}
	session := c.keychain.NewSession(at.host, at.path)
	fresh := &Repository{Route: session.Route(scope(at.path, "pull")), Path: at.path, session: session}

	known, _ := c.repositories.LoadOrStore(at, fresh)
	return known.(*Repository)
}

// ForPush returns the repository with a token that allows writing, and mounting blobs from the others.
func (r *Repository) ForPush(mountFrom ...*Repository) *Repository {
	scopes := []string{scope(r.Path, "pull,push")}
	for _, other := range mountFrom {
		scopes = append(scopes, scope(other.Path, "pull"))
	}
	return &Repository{Route: r.session.Route(scopes...), Path: r.Path, session: r.session}
}

func scope(path, actions string) string { return "repository:" + path + ":" + actions }

// URL takes a resource below /v2/REPOSITORY/.
func (r *Repository) URL(resource string) *url.URL {
	return r.Host.URL("/v2/" + r.Path + "/" + resource)
}

// Open implements oci.Opener for documents. Its errors name the document.
func (r *Repository) Open(ctx context.Context, _ ref.Name, doc v1.Descriptor) (io.ReadCloser, error) {
	data, err := r.get(ctx, resourceOf(doc), doc.Digest.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", resourceOf(doc), err)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func resourceOf(blob v1.Descriptor) string {
	if blob.MediaType == oci.AnyManifest {
		return "manifests/" + blob.Digest.String()
	}
	return "blobs/" + blob.Digest.String()
}

// Tagged returns the index or the manifest that a tag points at.
func (r *Repository) Tagged(ctx context.Context, tag string) (oci.Document, error) {
	data, err := r.get(ctx, "manifests/"+tag, "")
	if err != nil {
		return oci.Document{}, err
	}
	return oci.Identify(data)
}

// HasManifest asks with HEAD.
func (r *Repository) HasManifest(ctx context.Context, digest v1.Hash) (bool, error) {
	err := r.Send(r.documentRequest(ctx, http.MethodHead, "manifests/"+digest.String()), nil)
	if errors.Is(err, oci.ErrNotFound) {
		return false, nil
	}
	if errors.Is(err, reghttp.ErrWithheld) {
		return true, nil
	}
	return err == nil, err
}

// get reads a document, and tries again if it has other bytes. Without a digest, it takes the announced one.
func (r *Repository) get(ctx context.Context, resource, digest string) (data []byte, err error) {
	mismatches := 0
	err = r.Send(r.documentRequest(ctx, http.MethodGet, resource), func(resp *http.Response) (err error) {
		data, err = readBody(resp, oci.MaxDocument)
		want := cmp.Or(digest, announcedDigest(resp.Header))
		if err != nil || want == "" || want == oci.Sum(data).String() {
			return err
		}

		// The digest of a schema 1 manifest leaves out its signature, so it never matches.
		if _, err := oci.Identify(data); errors.Is(err, oci.ErrSchema1) {
			return reghttp.Permanent(err)
		}

		err = hint.Errorf("%s sent the wrong content for %s", r.Host.Name, want).
			Hint("the registry's copy is damaged, or a proxy alters it")
		if mismatches++; mismatches == maxMismatches {
			return reghttp.Permanent(err)
		}
		return err
	})
	return data, err
}

func (r *Repository) documentRequest(ctx context.Context, method, resource string) *http.Request {
	req := reghttp.NewRequest(ctx, method, r.URL(resource))
	req.Header["Accept"] = []string{
		string(types.OCIImageIndex),
		string(types.DockerManifestList),
		string(types.OCIManifestSchema1),
		string(types.DockerManifestSchema2),
	}
	return req
}

// announcedDigest is the digest that a registry gives for its answer, if it is one that can be checked.
func announcedDigest(header http.Header) string {
	digest := header.Get(DigestHeader)
	if !strings.HasPrefix(digest, "sha256:") {
		return ""
	}
	return digest
}
