package registry

// This file lists the referrers of a manifest: by the API, or in a registry without that by the fallback tag.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
)

// maxReferrerPages ends a list whose links go round in a circle.
const maxReferrerPages = 100

// noAPIStatuses are how registries say that they lack the API. The specification has 404; Artifactory sends 406.
var noAPIStatuses = []int{
	http.StatusNotFound, http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
	http.StatusNotImplemented,
}

var (
	errNoReferrersAPI = errors.New("the answer is not a list of referrers")
	errNoReferrersTag = errors.New("it contains something other than a list of referrers")
)

// ReferrerList is what refers to one subject.
type ReferrerList struct {
	Entries []v1.Descriptor
	// IsFromTag: the registry lacks the API, so its clients keep the list.
	IsFromTag bool
}

// Referrers lists what the registry says refers to a subject.
func (r *Repository) Referrers(ctx context.Context, subject v1.Hash) (ReferrerList, error) {
	var list ReferrerList
	next := r.URL("referrers/" + subject.String())

	for page := 0; next != nil; page++ {
		entries, following, err := r.referrersPage(ctx, next)
		lacksAPI := errors.Is(err, errNoReferrersAPI) || slices.Contains(noAPIStatuses, reghttp.StatusOf(err))

		switch {
		case lacksAPI && page == 0:
			return r.referrersByTag(ctx, subject)
		case err != nil:
			return ReferrerList{}, fmt.Errorf("the referrers of %s: %w", subject, err)
		case page == maxReferrerPages, len(list.Entries)+len(entries) > oci.MaxManifests:
			return ReferrerList{}, fmt.Errorf("the referrers of %s are beyond the limit of %d, on %d pages",
				subject, oci.MaxManifests, maxReferrerPages)
		}
		list.Entries, next = append(list.Entries, entries...), following
	}
	return list, nil
}

// referrersPage returns a nil next for the last page.
func (r *Repository) referrersPage(
	ctx context.Context, page *url.URL,
) (entries []v1.Descriptor, next *url.URL, err error) {
	req := reghttp.NewRequest(ctx, http.MethodGet, page)
	req.Header.Set("Accept", string(types.OCIImageIndex))

	err = r.Send(req, func(resp *http.Response) error {
		data, err := readBody(resp, oci.MaxDocument)
		if err != nil {
			return err
		}

		var index v1.IndexManifest
		err = json.Unmarshal(data, &index)
		claimsIndex := strings.HasPrefix(resp.Header.Get("Content-Type"), string(types.OCIImageIndex))
		switch {
		case err != nil && claimsIndex:
			return reghttp.Permanent(fmt.Errorf("their list is malformed: %w", err))
		case err != nil, index.SchemaVersion != 2 && !claimsIndex:
			return reghttp.Permanent(errNoReferrersAPI)
		}

		entries = index.Manifests
		next, err = r.nextPage(resp)
		return err
	})
	return entries, next, err
}

var nextLink = regexp.MustCompile(`<([^>]*)>[^<]*\brel="?next\b`)

func (r *Repository) nextPage(resp *http.Response) (*url.URL, error) {
	match := nextLink.FindStringSubmatch(strings.Join(resp.Header.Values("Link"), ","))
	if match == nil {
		return nil, nil
	}

	from := resp.Request.URL
	next, err := from.Parse(match[1])
	if err != nil {
		return nil, reghttp.Permanent(errors.New("the link to their next page is malformed"))
	}
	if isSameServer := next.Scheme == from.Scheme && next.Host == from.Host; !isSameServer && !r.Host.Owns(next) {
		return nil, reghttp.Permanent(fmt.Errorf("their next page is on another host, %s", next.Host))
	}
	return next, nil
}

func (r *Repository) referrersByTag(ctx context.Context, subject v1.Hash) (ReferrerList, error) {
	list := ReferrerList{IsFromTag: true}
	tag := oci.Link{Subject: subject, Kind: oci.Referrer}.Tag()

	index, err := r.Tagged(ctx, tag)
	switch {
	case errors.Is(err, oci.ErrNotFound), err == nil && index.Digest == subject: // GitLab takes the tag for the digest.
		return list, nil
	case err == nil && !index.MediaType.IsIndex():
		err = errNoReferrersTag
	case err == nil:
		list.Entries, err = oci.Successors(index)
	}

	if err == nil && len(list.Entries) > oci.MaxManifests {
		err = fmt.Errorf("it lists more than %d referrers", oci.MaxManifests)
	}
	if err != nil {
		return ReferrerList{}, fmt.Errorf("the tag %s: %w", tag, err)
	}
	return list, nil
}
