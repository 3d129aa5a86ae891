package push

// This file writes the signatures and attestations of a push, beside those that the registry has.

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
)

// attachmentTag is the attachments of one image that share a tag: one of cosign's manifests, or a subject's referrers.
type attachmentTag struct {
	image       *image
	attachments []oci.Attachment
}

// pushAttachments comes after the images, since some registries take a signature only for what they hold. The writes
// for one subject go one by one: they may share a tag, or a manifest's bytes (see pushManifests).
func (p *pusher) pushAttachments(ctx context.Context) {
	var tags []attachmentTag
	for _, img := range p.healthy() {
		for _, attachments := range groupBy(img.Image.Attachments, oci.Attachment.Tag) {
			tags = append(tags, attachmentTag{image: img, attachments: attachments})
		}
	}

	bySubject := groupBy(tags, func(tag attachmentTag) v1.Hash { return tag.attachments[0].Subject })
	each(ctx, p, bySubject, func(tags []attachmentTag) {
		for _, tag := range tags {
			p.fail(tag.image, p.writeAttachments(ctx, tag.image, tag.attachments))
		}
	})
}

// writeAttachments lets a registry refuse the signatures of an index that it was not given.
func (p *pusher) writeAttachments(ctx context.Context, img *image, attachments []oci.Attachment) (err error) {
	first := attachments[0]
	if first.Kind == oci.Referrer {
		err = writeReferrers(ctx, img.repo, attachments)
	} else {
		err = p.writeCosignTag(ctx, img.repo, first.Tag(), first.Top.Document)
	}

	subjectIsAbsent := first.Subject == img.Image.Top.Digest && first.Subject != img.packed.Digest
	isRefusal := reghttp.StatusOf(err) == http.StatusBadRequest || errors.Is(err, oci.ErrNotFound)
	switch {
	case subjectIsAbsent && isRefusal:
		p.Client.Warn("%s does not take %s without upstream's index (%v); pack with --image-arch '%s=all'",
			img.To.Repo, first.Tag(), err, img.Image.Ref.Repo)
	case err != nil:
		return fmt.Errorf("its signatures or attestations under %s: %w", first.Tag(), err)
	}
	return nil
}

// writeCosignTag keeps every signature that the tag has, and writes nothing to a tag that has ours.
func (p *pusher) writeCosignTag(ctx context.Context, repo *registry.Repository, tag string, ours oci.Document) error {
	theirs, err := repo.Tagged(ctx, tag)
	switch {
	case errors.Is(err, oci.ErrNotFound):
		return putManifest(ctx, repo, tag, ours)
	case err != nil:
		return fmt.Errorf("the tag cannot be read, and may have other signatures: %w", err)
	case theirs.Digest == ours.Digest:
		return nil
	}

	// ConfirmLinks has only the digest, and needs the manifest to find its signatures among the others.
	if err := putManifest(ctx, repo, "", ours); err != nil {
		return err
	}
	switch {
	case theirs.HasSignaturesOf(ours):
		return nil
	case ours.HasSignaturesOf(theirs):
		return putManifest(ctx, repo, tag, ours)
	}

	merged, config, err := oci.MergeSignatures(theirs, ours)
	if err != nil {
		return err
	}
	upload := &blobUpload{blob: p.newBlob(&oci.Content{Document: config}, ""), repo: repo}
	if err := upload.run(ctx); err != nil {
		return err
	}
	return putManifest(ctx, repo, tag, merged)
}

// writeReferrers also adds them to their subject's fallback tag, unless the registry keeps the list itself.
func writeReferrers(ctx context.Context, repo *registry.Repository, referrers []oci.Attachment) error {
	for _, referrer := range referrers {
		for _, manifest := range referrer.Top.Manifests() {
			if err := putManifest(ctx, repo, "", manifest.Document); err != nil {
				return err
			}
		}
	}

	theirs, err := repo.Referrers(ctx, referrers[0].Subject)
	if err != nil || !theirs.IsFromTag {
		return err
	}

	var lacking []v1.Descriptor
	for _, referrer := range referrers {
		if !oci.Lists(theirs.Entries, referrer.Digest) {
			lacking = append(lacking, referrer.Top.Descriptor)
		}
	}
	if len(lacking) == 0 {
		return nil
	}

	kept, _, err := splitByPresence(ctx, repo, theirs.Entries)
	if err != nil {
		return err
	}
	return putManifest(ctx, repo, referrers[0].Tag(), oci.ListReferrers(append(kept, lacking...)))
}
