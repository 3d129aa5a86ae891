package bundle

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file tells who has signed a bundle, and whether that is enough.

// PublicKeys are the keys that a bundle may be signed with.
type PublicKeys struct {
	file string
	keys []ssh.PublicKey
}

// ParsePublicKeys reads a file of SSH public keys, one a line. It skips any other line.
func ParsePublicKeys(file input.File) (*PublicKeys, error) {
	var keys []ssh.PublicKey
	for line := range bytes.Lines(input.Decode(file.Data)) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey(line); err == nil {
			keys = append(keys, key)
		}
	}

	if len(keys) == 0 {
		return nil, hint.Errorf("%s contains no SSH public key", file.Name).
			Hint("give the .pub file of the key that signed the bundle")
	}
	return &PublicKeys{file: file.Name, keys: keys}, nil
}

func (k *PublicKeys) contains(key ssh.PublicKey) bool {
	return slices.ContainsFunc(k.keys, func(known ssh.PublicKey) bool { return isSameKey(known, key) })
}

func isSameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// Signer is the fingerprint of the key that the bundle claims to have been packed with, or empty.
func (b *Bundle) Signer() string {
	signature, err := sshsig.Unarmor(b.signature)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(signature.PublicKey)
}

// Signers are the fingerprints of the keys whose signatures fit the content: the packer's, then those in BUNDLE.sig.
func (b *Bundle) Signers() []string { return fingerprints(b.signingKeys()) }

func fingerprints(keys []ssh.PublicKey) (names []string) {
	for _, key := range keys {
		names = append(names, ssh.FingerprintSHA256(key))
	}
	return names
}

// signingKeys has each key once.
func (b *Bundle) signingKeys() []ssh.PublicKey {
	var found PublicKeys
	for _, signature := range append([][]byte{b.signature}, b.beside().signatures...) {
		if key, err := verifySignature(b.sums, signature); err == nil && !found.contains(key) {
			found.keys = append(found.keys, key)
		}
	}
	return found.keys
}

// beside is empty for a bundle that is being packed.
func (b *Bundle) beside() signatureFile {
	if b.archive == nil {
		return signatureFile{}
	}
	return b.archive.beside
}

// CheckSignature requires that the packer's signature, if there is one, fits the content, and that for each of trusted
// another key has signed. Nil requires no signature. Open has tied all else to the signed SHA256SUMS.
func (b *Bundle) CheckSignature(trusted []*PublicKeys) error {
	if _, err := verifySignature(b.sums, b.signature); b.signature != nil && err != nil {
		return hint.Errorf("%s does not match its signature", b.Name()).
			Hint("it was changed after it was signed; do not use it").No()
	}
	if len(trusted) == 0 {
		return nil
	}

	signers := b.signingKeys()
	if len(signers) == 0 {
		return hint.Errorf("%s is not signed%s", b.Name(), b.aboutSignatureFile()).
			Hint("pack it with --sign, or bring its .sig file; and find out where this copy came from").No()
	}
	names := strings.Join(fingerprints(signers), " and the key ")
	for _, keys := range trusted {
		if slices.ContainsFunc(signers, keys.contains) {
			continue
		}
		which := "which is not"
		if len(signers) > 1 {
			which = "none of which is"
		}
		return hint.Errorf("%s is signed with the key %s, %s in %s%s",
			b.Name(), names, which, keys.file, b.aboutSignatureFile()).
			Hint("check that this is the right key, that any .sig file came along, and where the bundle came from").No()
	}

	if !canAssign(trusted, signers) {
		return hint.Errorf("%s is signed with the key %s, and each --key needs a signer of its own", b.Name(), names).
			Hint("have another of those keys sign it with `imgprep sign`").No()
	}
	return nil
}

// TrustedSigners are those of Signers that are in any of trusted.
func (b *Bundle) TrustedSigners(trusted []*PublicKeys) []string {
	return fingerprints(slices.DeleteFunc(b.signingKeys(), func(key ssh.PublicKey) bool {
		return !slices.ContainsFunc(trusted, func(keys *PublicKeys) bool { return keys.contains(key) })
	}))
}

// canAssign reports whether each of trusted can be given another of the signers.
func canAssign(trusted []*PublicKeys, signers []ssh.PublicKey) bool {
	if len(trusted) == 0 {
		return true
	}
	for i, key := range signers {
		if trusted[0].contains(key) && canAssign(trusted[1:], slices.Concat(signers[:i], signers[i+1:])) {
			return true
		}
	}
	return false
}

// aboutSignatureFile goes on a refusal, if BUNDLE.sig may be its cause.
func (b *Bundle) aboutSignatureFile() string {
	f := b.beside()
	switch {
	case f.fault != nil:
		return " (" + f.fault.Error() + ")"
	case len(f.signatures) > 0 && !b.HasAddedSignatures():
		return " (" + f.path + " is for other content)"
	case f.path == "":
		return " (a pipe brings no .sig file)"
	default:
		return ""
	}
}

// verifySignature checks a signature with the key that it carries, and returns that key.
func verifySignature(sums, armored []byte) (ssh.PublicKey, error) {
	signature, err := sshsig.Unarmor(armored)
	if err != nil {
		return nil, err
	}

	key := signature.PublicKey
	err = sshsig.Verify(bytes.NewReader(sums), signature, key, signature.HashAlgorithm, signatureNamespace)
	if err != nil {
		return nil, err
	}
	return key, nil
}
