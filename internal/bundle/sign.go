package bundle

import (
	"bytes"
	"errors"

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
	signer ssh.Signer
	// FileDigest is that of the key's file, which must never be carried.
	FileDigest v1.Hash
}

// ParsePrivateKey reads an SSH private key, and asks for its passphrase if it has one.
func ParsePrivateKey(file input.File, askPassphrase func() ([]byte, error)) (*PrivateKey, error) {
	signer, err := ssh.ParsePrivateKey(input.Decode(file.Data))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return parseEncryptedKey(file, askPassphrase)
	}
	if err != nil {
		return nil, hint.Errorf("%s is not an SSH private key", file.Name).
			Hint("make one with `ssh-keygen -t ed25519 -f KEY`, and give KEY, not KEY.pub")
	}
	return &PrivateKey{signer: signer, FileDigest: oci.Sum(file.Data)}, nil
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
	return &PrivateKey{signer: signer, FileDigest: oci.Sum(file.Data)}, nil
}

func (k *PrivateKey) sign(sums []byte) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(sums), k.signer, sshsig.HashSHA512, signatureNamespace)
	if err != nil {
		return nil, err
	}
	return sshsig.Armor(signature), nil
}
