package pull

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
)

// This file looks for what is missing or wrong below a name that a server has.

// document is an index or a manifest.
type document struct {
	Manifests, Layers []v1.Descriptor
	Config            v1.Descriptor
}

// manifestFor follows a name to the manifest that a node takes, and returns the last path that it asked for. lack says
// how an index fails to lead there. After any other failure the document is empty.
func (c client) manifestFor(ctx context.Context, name ref.Name, arch string) (doc document, path, lack string) {
	path = "/manifests/" + cmp.Or(name.Digest, name.Tag)
	if doc, _ = c.get(ctx, path); len(doc.Manifests) == 0 {
		return doc, path, ""
	}

	i := slices.IndexFunc(doc.Manifests, func(entry v1.Descriptor) bool {
		return entry.Platform == nil || entry.Platform.OS == "linux" && entry.Platform.Architecture == arch
	})
	if i < 0 {
		return doc, path, "it lists only other platforms"
	}

	path = "/manifests/" + doc.Manifests[i].Digest.String()
	doc, status := c.get(ctx, path)
	if status == http.StatusNotFound {
		return doc, path, "status 404"
	}
	return doc, path, ""
}

// findOther comes before a pull, and returns nil unless the server has another image than id under the name.
func (d diagnosis) findOther(ctx context.Context, name ref.Name, arch, id string) *node.PullFault {
	if d.fault != nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	c := d.holder.client
	defer c.way.CloseIdleConnections()

	doc, _, _ := c.manifestFor(ctx, name, arch)
	if held := doc.Config.Digest.Hex; held == "" || held == id {
		return nil
	}
	return &node.PullFault{
		Message:  d.holder.server() + " has a different image under this name than the node",
		Evidence: c.repository + " has the image " + doc.Config.Digest.String(),
		Fix:      "push the locked image: `imgprep push --replace`",
	}
}

// findHole follows a pull that failed. It returns nil unless the server says that a part is missing.
func (d diagnosis) findHole(ctx context.Context, name ref.Name, arch string) *node.PullFault {
	if d.fault != nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	c := d.holder.client
	defer c.way.CloseIdleConnections()

	doc, path, lack := c.manifestFor(ctx, name, arch)
	hole := func(what, detail string) *node.PullFault {
		return &node.PullFault{
			Message: d.holder.server() + " " + what, Evidence: c.repository + path + ": " + detail,
			Fix: "push a bundle that has it; `imgprep check --registry` lists all that is missing there",
		}
	}

	if lack != "" {
		return hole("has the name, and not for "+arch, lack)
	}

	for _, blob := range append(doc.Layers, doc.Config) {
		if blob.Size == 0 || len(blob.URLs) > 0 {
			continue
		}
		path = "/blobs/" + blob.Digest.String()
		if status, _ := c.head(ctx, path); status == http.StatusNotFound {
			return hole("lacks a layer", "status 404")
		}
	}
	return nil
}

// get returns an empty document after any failure.
func (c client) get(ctx context.Context, path string) (doc document, status int) {
	const largest = 4 << 20

	resp, err := c.send(ctx, http.MethodGet, path)
	if err != nil {
		return document{}, 0
	}
	defer resp.Body.Close()

	if resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, largest)).Decode(&doc) != nil {
		return document{}, resp.StatusCode
	}
	return doc, resp.StatusCode
}
