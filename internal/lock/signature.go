package lock

// This file has what a lock records of upstream's signatures and attestations.

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// MaxSignatures limits those of one image.
const MaxSignatures = 1000

// Signature is one manifest that upstream attaches to an image. imgprep carries it, and does not judge it.
type Signature struct {
	// Subject is what it is attached to: the image's Digest, or a packed manifest.
	Subject v1.Hash `json:"subject" yaml:"subject"`
	// Kind is "sig" or "att" for cosign's tag with that suffix, or "referrer".
	Kind   string  `json:"kind" yaml:"kind"`
	Digest v1.Hash `json:"digest" yaml:"digest"`
	// ArtifactType is set for a referrer, and PredicateType if that is a Sigstore bundle which names one.
	ArtifactType  string `json:"artifactType,omitempty" yaml:"artifactType,omitempty"`
	PredicateType string `json:"predicateType,omitempty" yaml:"predicateType,omitempty"`
	Size          int64  `json:"size" yaml:"size"` // of its layers
}

var signatureKinds = []string{oci.SigTag, oci.AttTag, oci.Referrer}

// The results of Signature.Purpose.
const (
	PurposeSignature   = "signature"
	PurposeAttestation = "attestation"
	PurposeOther       = "other referrer"
)

var purposes = []string{PurposeSignature, PurposeAttestation, PurposeOther}

// cosignPredicate is that of a Sigstore bundle which `cosign sign` wrote.
const cosignPredicate = "https://sigstore.dev/cosign/sign/v1"

var signatureTypes = []string{
	"application/vnd.dev.cosign.artifact.sig.v1+json",
	"application/vnd.cncf.notary.signature",
}

// Purpose says what the manifest claims to be.
func (s Signature) Purpose() string {
	switch {
	case s.Kind == oci.SigTag, s.PredicateType == cosignPredicate, slices.Contains(signatureTypes, s.ArtifactType):
		return PurposeSignature
	case s.Kind == oci.AttTag, s.PredicateType != "":
		return PurposeAttestation
	default:
		return PurposeOther
	}
}

// compareSignatures gives the order that they have in a lock.
func compareSignatures(a, b Signature) int {
	return cmp.Or(
		cmp.Compare(a.Subject.Hex, b.Subject.Hex),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Digest.Hex, b.Digest.Hex),
	)
}

// SignaturesAreKnown reports whether upstream was asked for the image's signatures.
func (e Entry) SignaturesAreKnown() bool { return e.NoSignatures || len(e.Signatures) > 0 }

// CannotBeSigned reports whether upstream never had the entry's digest.
func (e Entry) CannotBeSigned() bool { return e.OwnDigest || chart.HasNoHost(e.Name) }

// WithSignatures returns the entry with all that upstream attaches to its image, which may be nothing.
func (e Entry) WithSignatures(signatures []Signature) Entry {
	e.Signatures = slices.SortedFunc(slices.Values(signatures), compareSignatures)
	e.NoSignatures = len(signatures) == 0
	return e
}

// WithoutSignatures returns the entry as it would be had upstream not been asked.
func (e Entry) WithoutSignatures() Entry {
	e.Signatures, e.NoSignatures = nil, false
	return e
}

// SignatureSummary is such as "2 signatures, 1 attestation", or "none". It is empty if upstream was not asked.
func (e Entry) SignatureSummary() string {
	if e.NoSignatures {
		return "none"
	}

	counts := map[string]int{}
	for _, signature := range e.Signatures {
		counts[signature.Purpose()]++
	}

	var parts []string
	for _, purpose := range purposes {
		if counts[purpose] > 0 {
			parts = append(parts, phrase.Count(counts[purpose], purpose))
		}
	}
	return strings.Join(parts, ", ")
}

// Unsigned returns the names of the images to which upstream had attached nothing.
func (l *Lock) Unsigned() []string {
	var names []string
	for _, entry := range l.Entries() {
		if entry.NoSignatures && !entry.CannotBeSigned() {
			names = append(names, entry.Name)
		}
	}
	return names
}

// changedSignatures compares two entries of one digest. It finds no change unless upstream was asked for both.
func changedSignatures(before, after Entry) []Change {
	isComparable := before.Digest == after.Digest && before.SignaturesAreKnown() && after.SignaturesAreKnown()
	if !isComparable || slices.Equal(before.Signatures, after.Signatures) {
		return nil
	}
	return []Change{{Name: before.Name, Field: "signatures", From: before.signatureState(), To: after.signatureState()}}
}

// signatureState ends in a short hash, since a tag that gains a signature leaves the counts as they are.
func (e Entry) signatureState() string {
	if e.NoSignatures {
		return "no signatures"
	}

	hash := sha256.New()
	for _, signature := range e.Signatures {
		_, _ = fmt.Fprintln(hash, signature.Subject, signature.Kind, signature.Digest)
	}
	return fmt.Sprintf("%s (%.4x)", e.SignatureSummary(), hash.Sum(nil))
}

func (l *Lock) signatureSetting() string {
	if l.Request.Signatures {
		return "carried"
	}
	return "not carried"
}

func (l *Lock) validateSignatures(e Entry) error {
	switch {
	case e.SignaturesAreKnown() != l.Request.Signatures, e.NoSignatures && len(e.Signatures) > 0:
		return errors.New("its signatures do not agree with the lock's settings")
	case len(e.Signatures) > 0 && l.FormatVersion < 2:
		return errors.New("format 1 has no signatures")
	case len(e.Signatures) > MaxSignatures:
		return fmt.Errorf("it has more than %d signatures", MaxSignatures)
	}

	for i, signature := range e.Signatures {
		hasDigests := signature.Subject.Algorithm == "sha256" && signature.Digest.Algorithm == "sha256"
		if !hasDigests || !slices.Contains(signatureKinds, signature.Kind) {
			return errors.New("a signature lacks its digests or its kind")
		}
		if i > 0 && !signature.mayFollow(e.Signatures[i-1]) {
			return errors.New("its signatures are repeated, or out of order")
		}
	}
	return nil
}

func (s Signature) mayFollow(previous Signature) bool {
	sharesTag := s.Subject == previous.Subject && s.Kind == previous.Kind && s.Kind != oci.Referrer
	return !sharesTag && compareSignatures(previous, s) < 0
}
