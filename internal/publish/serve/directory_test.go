package serve_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish/serve"
)

// site serves a directory, and keeps what is said of it.
type site struct {
	served
	dir  *serve.Directory
	said []string
}

func startSite(t *testing.T, path string) *site {
	s := &site{}
	say := func(format string, args ...any) { s.said = append(s.said, fmt.Sprintf(format, args...)) }
	admit := func(b *bundle.Bundle) error {
		if strings.Contains(b.Name(), "unsigned") {
			return errors.New("it is not signed")
		}
		return nil
	}
	s.dir = &serve.Directory{Path: path, Admit: admit, Note: say, Warn: say}
	s.served = served{t: t, registry: s.dir}
	t.Cleanup(s.dir.Close)
	s.refresh()
	return s
}

// refresh looks twice, and returns what was said.
func (s *site) refresh() string {
	s.said = nil
	check(s.t, errors.Join(s.dir.Refresh(s.t.Context(), nil), s.dir.Refresh(s.t.Context(), nil)))
	return strings.Join(s.said, "\n")
}

func (s *site) wantSaidOnce(text string) {
	s.t.Helper()
	if said := s.refresh(); strings.Count(said, text) != 1 {
		s.t.Errorf("want %q once in:\n%s", text, said)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir.Path, name) }

func (s *site) write(name string, data []byte) { check(s.t, os.WriteFile(s.path(name), data, 0o600)) }

// gives reports whether a reference leads to the image, and all its layers are right.
func (s *site) gives(reference string, img lock.Member) bool {
	repo := "/v2/" + img.Ref.Path()
	for _, blob := range oci.Blobs(img.Graph()) {
		if oci.Sum(s.get(repo+"/blobs/"+blob.Digest.String()).Body.Bytes()) != blob.Digest {
			return false
		}
	}
	return oci.Sum(s.get(repo+"/manifests/"+reference).Body.Bytes()) == img.Digest
}

func app(name string, layers ...string) bundletest.Spec {
	return bundletest.Spec{Members: []bundletest.MemberSpec{bundletest.Member("a.test/"+name+":1", "", layers...)}}
}

func pack(t *testing.T, spec bundletest.Spec) ([]byte, lock.Member) {
	packing := bundletest.Packing(t, spec)
	return bundletest.Bytes(t, packing), packing.Members[0]
}

// damaged flips a bit of an image's bottom layer.
func damaged(data []byte, img lock.Member) []byte {
	const header = 512
	data = slices.Clone(data)
	data[bytes.LastIndex(data, []byte("blobs/sha256/"+img.Variants[0].Layers[0].Digest.Hex))+header+20] ^= 1
	return data
}

func TestAFileIsServedOnceItIsRight(t *testing.T) {
	data, img := pack(t, app("one"))
	for cause, bad := range map[string][]byte{
		"cut short":                 data[:len(data)-1500],
		"does not match its digest": damaged(data, img),
		"not an imgprep bundle":     bytes.Repeat([]byte("notes "), 200),
		"binary delta":              bundle.BinaryDeltaStart(bundle.BinaryDeltaStartSize, false),
	} {
		s := startSite(t, t.TempDir())
		s.write("a.tar", bad)
		s.write("unsigned.tar", data)
		s.wantSaidOnce(cause)
		if s.get("/v2/").Code != http.StatusOK || s.get("/v2/one/manifests/1").Code != http.StatusNotFound {
			t.Errorf("%s: it is served, or nothing answers", cause)
		}

		s.write("a.tar", data)
		if s.wantSaidOnce("added"); !s.gives("1", img) {
			t.Errorf("%s: the right file is not served", cause)
		}
	}
}

func TestPartsAreServedOnceAllAreThere(t *testing.T) {
	data, img := pack(t, app("one"))
	s, size := startSite(t, t.TempDir()), len(data)-1500
	s.write("a.tar.001", data[:size])
	s.wantSaidOnce("a.tar.002 is missing")
	s.write("a.tar.002", data[size:])
	if s.wantSaidOnce("a.tar"); !s.gives("1", img) {
		t.Error("it is not served")
	}
}

func TestAMovedTagsImageStaysByItsDigest(t *testing.T) {
	base, next := app("one", "shared", "old"), app("one", "shared", "new")
	next.Since, next.Kubernetes = &base, "v1.34.4"
	baseData, old := pack(t, base)
	deltaData, moved := pack(t, next)

	s := startSite(t, t.TempDir())
	s.write("delta.tar", deltaData)
	s.wantSaidOnce("only a node that has its base")
	s.write("base.tar", baseData)
	if s.refresh(); !s.gives("1", moved) || !s.gives(old.Digest.String(), old) {
		t.Error("the tag has not moved, or its old image is gone")
	}
}

func TestARestartChoosesAsTheRunningServerDid(t *testing.T) {
	first, _ := pack(t, app("one", "x"))
	older, want := pack(t, app("one", "y"))
	sharer, other := pack(t, app("two", "y"))
	s := startSite(t, t.TempDir())
	s.write("a.tar", first)
	s.refresh()

	s.write("b.tar", older)
	check(t, os.Chtimes(s.path("b.tar"), time.Time{}, time.Unix(2000, 0)))
	s.wantSaidOnce("a.tar is not served")
	s.write("c.tar", damaged(sharer, other))
	check(t, os.Chtimes(s.path("c.tar"), time.Time{}, time.Unix(1000, 0)))
	s.refresh()

	for _, server := range []*site{s, startSite(t, s.dir.Path)} {
		if !server.gives("1", want) || !server.gives("1", other) {
			t.Errorf("other bundles are served: %s", server.said)
		}
	}

	check(t, os.Remove(s.path("b.tar")))
	if s.wantSaidOnce("c.tar is not served"); s.get("/v2/two/manifests/1").Code != http.StatusNotFound {
		t.Error("a bundle is served whose only copy of a layer is damaged")
	}
}

func TestAFileThatIsOverwrittenGivesNoWrongBytes(t *testing.T) {
	oldData, old := pack(t, app("one", "x"))
	newData, next := pack(t, app("one", "y"))
	s := startSite(t, t.TempDir())
	s.write("a.tar", oldData)
	s.refresh()

	s.write("a.tar", newData)
	if answer := s.get("/v2/one/blobs/" + old.Variants[0].Layers[0].Digest.String()); answer.Code == http.StatusOK {
		t.Error("the new bytes are served under the old digest")
	}
	if s.refresh(); !s.gives("1", next) {
		t.Error("the new bundle is not served")
	}
}

func TestATagOfTwoIndexesLeadsToBothArchitectures(t *testing.T) {
	s := startSite(t, t.TempDir())
	var images []lock.Member
	for _, arch := range []string{"amd64", "arm64"} {
		spec := app("one")
		spec.Arch, spec.Members[0].Arches = []string{arch}, []string{arch}
		data, img := pack(t, spec)
		s.write(arch+".tar", data)
		images = append(images, img)
	}
	s.refresh()

	index, err := oci.Identify(s.get("/v2/one/manifests/1").Body.Bytes())
	check(t, err)
	for _, img := range images {
		if own := img.Platforms[0]; !index.LeadsTo(own.Arch, own.Manifest) || !s.gives(img.Digest.String(), img) {
			t.Errorf("%s cannot be pulled from %s", own.Arch, index.Bytes)
		}
	}
}
