package bundle

import (
	"bytes"
	"errors"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

// namespace keeps a signature made for anything else from passing for a bundle's.
const namespace = "imgprep"

// PrivateKey signs a bundle's SHA256SUMS, in the format of `ssh-keygen -Y sign`.
type PrivateKey struct{ signer ssh.Signer }

// ParsePrivateKey reads an SSH private key, and asks for its passphrase if it has one.
func ParsePrivateKey(file input.File, passphrase func() ([]byte, error)) (*PrivateKey, error) {
	path, data := file.Name, file.Data
	data = input.Decode(data)
	signer, err := ssh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		phrase, err := passphrase()
		if err != nil {
			return nil, err
		}
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(data, phrase); err != nil {
			return nil, hint.Errorf("cannot unlock %s: %w", path, err).Hint("check the passphrase")
		}
	} else if err != nil {
		return nil, hint.Errorf("%s is not an SSH private key", path).Hint("make one with `ssh-keygen -t ed25519 -f KEY`, and give KEY, not KEY.pub")
	}
	return &PrivateKey{signer}, nil
}

func (k *PrivateKey) sign(sums []byte) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(sums), k.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, err
	}
	return sshsig.Armor(signature), nil
}

// PublicKeys are the keys that a bundle may be signed with.
type PublicKeys struct {
	path string
	keys []ssh.PublicKey
}

// ParsePublicKeys reads a file of SSH public keys, one a line.
func ParsePublicKeys(file input.File) (*PublicKeys, error) {
	path, data := file.Name, file.Data
	out := &PublicKeys{path: path}
	for line := range bytes.Lines(input.Decode(data)) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey(line); err == nil {
			out.keys = append(out.keys, key)
		}
	}
	if len(out.keys) == 0 {
		return nil, hint.Errorf("%s holds no SSH public key", path).Hint("give the .pub file of the key that signed the bundle")
	}
	return out, nil
}

// Signer is the fingerprint of the key that the bundle claims to be signed with, or empty.
func (b *Bundle) Signer() string {
	if signature, err := sshsig.Unarmor(b.signature); err == nil {
		return ssh.FingerprintSHA256(signature.PublicKey)
	}
	return ""
}

// CheckSignature requires the bundle to be signed with one of the keys, or with nil keys just that
// a signature, if there is one, fits the content. Open has tied all else to the signed SHA256SUMS.
func (b *Bundle) CheckSignature(trusted *PublicKeys) error {
	if b.signature == nil && trusted == nil {
		return nil
	} else if b.signature == nil {
		return hint.Errorf("%s is not signed", b.Name()).Hint("pack it with --sign, and find out where this copy came from").No()
	}
	signature, err := sshsig.Unarmor(b.signature)
	if err != nil || sshsig.Verify(bytes.NewReader(b.sums), signature, signature.PublicKey, signature.HashAlgorithm, namespace) != nil {
		return hint.Errorf("%s does not match its signature", b.Name()).Hint("it was changed after it was signed; do not use it").No()
	}
	if trusted == nil {
		return nil
	}
	for _, key := range trusted.keys {
		if bytes.Equal(key.Marshal(), signature.PublicKey.Marshal()) {
			return nil
		}
	}
	return hint.Errorf("%s is signed with the key %s, which is not in %s", b.Name(), b.Signer(), trusted.path).
		Hint("check that this is the right key, and where the bundle came from").No()
}
