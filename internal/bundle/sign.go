package bundle

import (
	"bytes"
	"errors"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// signatureNamespace keeps a signature that was made for anything else from passing for a bundle's.
const signatureNamespace = "imgprep"

// PrivateKey signs a bundle's SHA256SUMS, in the format of `ssh-keygen -Y sign`.
type PrivateKey struct {
	public     ssh.PublicKey
	withSigner func(use func(ssh.Signer) error) error
	// FileDigest is that of the key's file, which must never be carried. It is zero for a key in ssh-agent.
	FileDigest v1.Hash
}

// ParsePrivateKey reads an SSH private key, and asks for its passphrase if it has one. A public key stands for
// the private one in ssh-agent.
func ParsePrivateKey(file input.File, askPassphrase func() ([]byte, error)) (*PrivateKey, error) {
	signer, err := ssh.ParsePrivateKey(input.Decode(file.Data))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return parseEncryptedKey(file, askPassphrase)
	}
	if err == nil {
		return keyInFile(file, signer), nil
	}
	if public, err := ParsePublicKeys(file); err == nil {
		return keyInAgent(public)
	}
	return nil, hint.Errorf("%s is not an SSH private key", file.Name).
		Hint("make one with `ssh-keygen -t ed25519 -f KEY`; for a security key, `ssh-add` it and give KEY.pub")
}

func keyInFile(file input.File, signer ssh.Signer) *PrivateKey {
	withSigner := func(use func(ssh.Signer) error) error { return use(signer) }
	return &PrivateKey{public: signer.PublicKey(), withSigner: withSigner, FileDigest: oci.Sum(file.Data)}
}

func parseEncryptedKey(file input.File, askPassphrase func() ([]byte, error)) (*PrivateKey, error) {
	passphrase, err := askPassphrase()
	if err != nil {
		return nil, err
	}

	signer, err := ssh.ParsePrivateKeyWithPassphrase(input.Decode(file.Data), passphrase)
	if err != nil {
		return nil, hint.Errorf("cannot unlock %s: %w", file.Name, err).Hint("check the passphrase")
	}
	return keyInFile(file, signer), nil
}

func (k *PrivateKey) sign(sums []byte) (armored []byte, err error) {
	err = k.withSigner(func(signer ssh.Signer) error {
		signature, err := sshsig.Sign(bytes.NewReader(sums), signer, sshsig.HashSHA512, signatureNamespace)
		if err == nil {
			armored = sshsig.Armor(signature)
		}
		return err
	})
	return armored, err
}

// Sign adds a signature to SignatureFile, unless that has one by the key. A delta gets a second, of the bundle that it
// stands for. The caller has verified the body.
func (b *Bundle) Sign(key *PrivateKey) error {
	contents := [][]byte{b.sums}
	if b.Lock.Since != nil {
		whole, err := b.Whole()
		if err != nil {
			return err
		}
		contents = append(contents, whole.sums)
	}

	var added [][]byte
	for _, sums := range contents {
		if b.beside().has(key.public, sums) {
			continue
		}
		signature, err := key.sign(sums)
		if err != nil {
			return err
		}
		added = append(added, signature)
	}

	path := strings.TrimSuffix(b.SignatureFile(), signatureSuffix)
	err := addSignatures(path, b.sums, added)
	b.archive.beside = readSignatureFile(path)
	return err
}

// SignatureFile is the path of BUNDLE.sig, whether or not it exists. It is empty for a pipe.
func (b *Bundle) SignatureFile() string { return b.beside().path }

// HasAddedSignatures reports whether a signature in SignatureFile fits the content.
func (b *Bundle) HasAddedSignatures() bool { return len(b.beside().fitting(b.sums)) > 0 }

// CopyAddedSignatures puts those beside a copy of the bundle.
func (b *Bundle) CopyAddedSignatures(copyPath string) error {
	return addSignatures(copyPath, b.sums, b.beside().fitting(b.sums))
}
