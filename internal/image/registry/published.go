package registry

// This file fetches a file that is published with its checksum beside it, as Kubernetes' programs are.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const (
	maxChecksumFile  = 1 << 20
	maxPublishedSize = 4 << 30
)

// Published returns the digest that ADDRESS.sha256 gives, and the file's size. Offline, it is the last answer.
func (c *Client) Published(ctx context.Context, address string) (v1.Descriptor, error) {
	last, err := c.lastPublished(address)
	if c.Offline {
		if err != nil {
			return last, hint.Wrap(err).Hint("run the command once without --offline")
		}
		return last, nil
	}

	digest, err := c.publishedDigest(ctx, address)
	if err != nil {
		return v1.Descriptor{}, err
	}
	if digest == last.Digest {
		return last, nil
	}

	size, err := c.publishedSize(ctx, address)
	if err != nil {
		return v1.Descriptor{}, err
	}

	err = c.remember(withoutHost(address), fmt.Appendf(nil, "%s %d", digest, size))
	return v1.Descriptor{Digest: digest, Size: size}, err
}

// withoutHost is the cache's name for a file, so that it is found whichever mirror it came from.
func withoutHost(address string) string {
	const ownParts = 5 // VERSION/bin/linux/ARCH/NAME
	parts := strings.Split(address, "/")
	return "published " + strings.Join(parts[max(len(parts)-ownParts, 0):], "/")
}

func (c *Client) lastPublished(address string) (v1.Descriptor, error) {
	record, err := c.recall(withoutHost(address))
	if err != nil {
		return v1.Descriptor{}, err
	}

	var found v1.Descriptor
	var digest string
	if _, err := fmt.Sscan(string(record), &digest, &found.Size); err != nil {
		return v1.Descriptor{}, cache.ErrMissing
	}
	found.Digest, err = v1.NewHash(digest)
	return found, err
}

func (c *Client) publishedDigest(ctx context.Context, address string) (v1.Hash, error) {
	data, err := c.Download(ctx, address+".sha256", maxChecksumFile)
	if err != nil {
		return v1.Hash{}, err
	}

	var hex string
	_, _ = fmt.Sscan(string(input.Decode(data)), &hex) // A file name may follow.
	digest, err := v1.NewHash("sha256:" + strings.ToLower(hex))
	if err != nil {
		return digest, errors.New("its .sha256 file contains no checksum")
	}
	return digest, nil
}

// publishedSize asks with HEAD. If that gives no size, it downloads the file and counts.
func (c *Client) publishedSize(ctx context.Context, address string) (size int64, err error) {
	err = c.sendTo(ctx, http.MethodHead, address, func(resp *http.Response) error {
		size = resp.ContentLength
		return nil
	})
	if err != nil || size <= 0 {
		err = c.sendTo(ctx, http.MethodGet, address, func(resp *http.Response) (err error) {
			size, err = io.Copy(io.Discard, io.LimitReader(resp.Body, maxPublishedSize+1))
			return err
		})
	}

	if err == nil && (size == 0 || size > maxPublishedSize) {
		return 0, fmt.Errorf("it is empty, or larger than the limit of %d GiB", maxPublishedSize>>30)
	}
	return size, err
}

// FetchPublished is Fetch for a file that Published or DescribeURL has described.
func (c *Client) FetchPublished(ctx context.Context, w io.WriterAt, address string, file v1.Descriptor) error {
	target, err := url.Parse(address)
	if err != nil {
		return err
	}

	err = c.fetchBlob(ctx, w, c.downloadOf(target, file))
	if errors.Is(err, cache.ErrMismatch) {
		return hint.Errorf("what %s sends does not match its published or locked checksum", target.Host).
			Hint("try again; if it fails again, a proxy or a mirror alters it, or it has changed since `imgprep lock`")
	}
	return err
}

// Mirrored returns the address that --mirror gives for a URL, or else that URL.
func (c *Client) Mirrored(address string) string {
	rest := strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
	m, found := c.mirrors.longestMatch(rest)
	if !found {
		return address
	}

	scheme := cmp.Or(m.to.Scheme, "https")
	if m.to.Scheme == "" && reghttp.IsLoopback(m.to.Host) {
		scheme = "http"
	}
	return scheme + "://" + m.to.join(strings.TrimPrefix(rest, m.from)).String()
}
