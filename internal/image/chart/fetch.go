package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Fetcher gets charts' archives: from the cache, from this host's sources, or from where they are published.
type Fetcher struct {
	Client *registry.Client
	// Local has what is looked at before any network, such as a bundle.
	Local oci.Source
	// Plugin downloads from an address that only a plugin of helm's knows, such as s3://.
	Plugin func(context.Context, Origin) ([]byte, error)

	indexes sync.Map // a func() (index, error) for each repository
}

// Fetch returns a chart's archive. One that is downloaded may have another digest than the wanted one.
func (f *Fetcher) Fetch(ctx context.Context, want Origin, offline bool) ([]byte, error) {
	offline = offline || f.Client.Offline
	public := want.WithoutCredentials()
	request := fmt.Sprintf("chart %s %s %s", public.Repo, public.Chart, want.Version)

	digest, _ := v1.NewHash(want.Digest) // No blob has the zero digest.
	if offline && want.Digest == "" {
		digest, _ = f.Client.Cache.Tag(request)
	}
	if archive, err := f.Client.Cache.Read(digest); err == nil {
		return archive, nil
	}

	archive, err := f.readLocal(ctx, want, digest)
	switch {
	case !errors.Is(err, oci.ErrNotFound):
	case offline:
		err = hint.Errorf("it is not in the cache, and --offline is given").
			Hint("run the command once with a network, or give its exact version, and --source a bundle that has it")
	default:
		archive, err = f.download(ctx, want)
	}
	if err != nil {
		return nil, err
	}
	return archive, cmp.Or(f.Client.Cache.Write(archive), f.Client.Cache.SetTag(request, oci.Sum(archive)))
}

func (f *Fetcher) readLocal(ctx context.Context, want Origin, digest v1.Hash) ([]byte, error) {
	if digest != (v1.Hash{}) {
		return ReadArchive(ctx, f.Local, ref.Name{}, v1.Descriptor{Digest: digest})
	}

	name, err := want.Name(Metadata{Name: want.Chart, Version: want.Version})
	if err != nil { // It has a range, or only an address.
		return nil, oci.ErrNotFound
	}
	return readArtifact(ctx, f.Local, ref.Split(name))
}

func (f *Fetcher) download(ctx context.Context, want Origin) ([]byte, error) {
	scheme, _, _ := strings.Cut(cmp.Or(want.Repo, want.Chart), "://")

	switch name, isInRegistry := want.inRegistry(); {
	case isInRegistry:
		return f.fromRegistry(ctx, name, want.Version)
	case scheme != "http" && scheme != "https":
		return f.Plugin(ctx, want)
	case want.Repo == "":
		return f.Client.Download(ctx, f.Client.Mirrored(want.Chart), input.MaxInput)
	default:
		return f.fromRepository(ctx, want)
	}
}

func (f *Fetcher) fromRegistry(ctx context.Context, name ref.Name, version string) ([]byte, error) {
	_, errExact := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))

	switch {
	case name.Tag != "" || name.Digest != "":
	case errExact == nil:
		name.Tag = version
	default:
		tags, err := f.Client.Tags(ctx, name)
		if err != nil {
			return nil, err
		}
		if name.Tag, err = ChooseTag(tags, version); err != nil {
			return nil, err
		}
	}

	name.Tag = strings.ReplaceAll(name.Tag, "+", "_")
	full, err := ref.Parse(name.String())
	if err != nil {
		return nil, err
	}
	archive, err := readArtifact(ctx, f.Client, full)
	if err != nil {
		return nil, fmt.Errorf("version %s: %w", cmp.Or(name.Tag, name.Digest), err)
	}

	return archive, nil
}

func (f *Fetcher) fromRepository(ctx context.Context, want Origin) ([]byte, error) {
	address, err := url.Parse(want.Repo)
	if err != nil {
		return nil, hint.Errorf("its repo is not a URL").Hint("write it as https://HOST/PATH")
	}
	address = address.JoinPath("index.yaml")

	release, err := f.release(ctx, address.String(), want)
	if err != nil {
		return nil, err
	}
	location, err := address.Parse(release.URLs[0])
	if err != nil {
		return nil, errors.New("its repository gives a malformed address for it")
	}
	if location.Host == address.Host && location.User == nil {
		location.User = address.User // A kustomization may have them in its repo.
	}

	digest := v1.Hash{Algorithm: "sha256", Hex: strings.TrimPrefix(release.Digest, "sha256:")}
	if archive, err := f.Client.Cache.Read(digest); err == nil && describes(archive, want.Chart, release.Version) {
		return archive, nil
	}

	archive, err := f.download(ctx, Origin{Chart: location.String(), Version: release.Version})
	isChecked := err == nil && release.Digest != "" && location.Scheme != "oci"
	if isChecked && oci.Sum(archive) != digest {
		return nil, hint.Errorf("what %s sends does not match the digest in its index.yaml", location.Host).
			Hint("try again; if it fails again, the repository is damaged, or a proxy alters it")
	}
	return archive, err
}

// describes keeps an index from naming some other blob of the cache.
func describes(archive []byte, name, version string) bool {
	metadata, err := Describe(archive)
	return err == nil && metadata.Name == name && metadata.Version == version
}

// release reads each index once.
func (f *Fetcher) release(ctx context.Context, address string, want Origin) (Release, error) {
	read, _ := f.indexes.LoadOrStore(address, sync.OnceValues(func() (index, error) {
		data, err := f.Client.Download(ctx, f.Client.Mirrored(address), maxIndex)
		if err != nil {
			return index{}, hint.Errorf("its repository's index.yaml: %w", err).Hint("check repo")
		}
		return parseIndex(data)
	}))
	all, err := read.(func() (index, error))()
	if err != nil {
		return Release{}, err
	}

	lacksAddress := func(r Release) bool { return len(r.URLs) == 0 }
	releases := slices.DeleteFunc(slices.Clone(all.Entries[want.Chart]), lacksAddress)

	var versions []string
	for _, release := range releases {
		versions = append(versions, release.Version)
	}

	version, err := choose(versions, want.Version)
	if err != nil {
		return Release{}, err
	}
	return releases[slices.Index(versions, version)], nil
}

// readArtifact returns the archive of the chart that a name points at.
func readArtifact(ctx context.Context, from oci.Source, name ref.Name) ([]byte, error) {
	digest, err := from.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}

	graph, err := oci.Walker{Source: from, Name: name}.Artifact(ctx, digest)
	if err != nil {
		return nil, err
	}

	_, archive, isChart := Of(graph)
	if !isChart {
		return nil, hint.Errorf("%s is not a Helm chart", name).
			Hint("give an image to --image, and anything else to --artifact")
	}
	return ReadArchive(ctx, from, name, archive)
}

// ReadArchive returns a layer that is small enough to be held in memory.
func ReadArchive(ctx context.Context, from oci.Opener, name ref.Name, blob v1.Descriptor) ([]byte, error) {
	content, err := from.Open(ctx, name, blob)
	if err != nil {
		return nil, err
	}
	defer content.Close()

	archive, err := io.ReadAll(io.LimitReader(content, input.MaxInput))
	if err == nil && oci.Sum(archive) != blob.Digest {
		return nil, fmt.Errorf("its archive is damaged, or beyond the limit of %d MiB", input.MaxInput>>20)
	}
	return archive, err
}

// Source serves a locked chart that came from no registry, as the artifact that it would be in one.
func (f *Fetcher) Source(ctx context.Context, locked Origin) oci.Source {
	return standInSource(sync.OnceValues(func() ([]oci.Document, error) {
		archive, err := f.Fetch(ctx, locked, false)
		if err != nil {
			return nil, err
		}
		if oci.Sum(archive).String() != locked.Digest {
			return nil, hint.Errorf("its repository now has different content for this version").
				Hint("if you trust the new content, run `imgprep lock`").No()
		}
		return standIn(archive)
	}))
}

// standInSource returns the manifest, and then its blobs.
type standInSource func() ([]oci.Document, error)

func (read standInSource) Resolve(context.Context, ref.Name) (v1.Hash, error) {
	docs, err := read()
	if err != nil {
		return v1.Hash{}, err
	}
	return docs[0].Digest, nil
}

func (read standInSource) Open(_ context.Context, _ ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	docs, err := read()
	for _, doc := range docs {
		if doc.Digest == blob.Digest {
			return io.NopCloser(bytes.NewReader(doc.Bytes)), nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%s is %w in the chart", blob.Digest, oci.ErrNotFound))
}
