package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"slices"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// testKey is an SSH key, with its files.
type testKey struct {
	raw             ed25519.PrivateKey
	signer          ssh.Signer
	private, public []byte
}

func newKey(t *testing.T, seed byte) testKey {
	raw := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	signer, err := ssh.NewSignerFromKey(raw)
	check(t, err)
	block, err := ssh.MarshalPrivateKey(raw, "")
	check(t, err)

	return testKey{
		raw:     raw,
		signer:  signer,
		private: pem.EncodeToMemory(block),
		public:  ssh.MarshalAuthorizedKey(signer.PublicKey()),
	}
}

func trusting(t *testing.T, lines ...[]byte) []*bundle.PublicKeys {
	keys, err := bundle.ParsePublicKeys(input.File{Name: "keys.pub", Data: slices.Concat(lines...)})
	check(t, err)
	return []*bundle.PublicKeys{keys}
}

func signedWith(t *testing.T, keyFile []byte, askPassphrase func() ([]byte, error)) []byte {
	key, err := bundle.ParsePrivateKey(input.File{Name: "key", Data: keyFile}, askPassphrase)
	check(t, err)

	p := bundletest.Packing(t, twoImages())
	p.Key = key
	return bundletest.Bytes(t, p)
}

func TestASignedBundle(t *testing.T) {
	key, other := newKey(t, 1), newKey(t, 2)
	fingerprint := ssh.FingerprintSHA256(key.signer.PublicKey())
	b := bundletest.Pipe(t, signedWith(t, key.private, nil))

	if got := b.Signer(); got != fingerprint {
		t.Errorf("got the signer %q, want %q", got, fingerprint)
	}
	check(t, b.CheckSignature(nil))
	check(t, b.CheckSignature(trusting(t, []byte("# packers\n"), other.public, key.public)))
	requireRefusal(t, b.CheckSignature(trusting(t, other.public)), fingerprint+", which is not in keys.pub")
}

func TestAnUnsignedBundle(t *testing.T) {
	b := bundletest.Pipe(t, bundletest.Bytes(t, bundletest.Packing(t, twoImages())))

	if got := b.Signer(); got != "" {
		t.Errorf("got the signer %q", got)
	}
	check(t, b.CheckSignature(nil))
	requireRefusal(t, b.CheckSignature(trusting(t, newKey(t, 1).public)), "is not signed")
}

func TestASignatureOfAnythingElseIsRefused(t *testing.T) {
	key := newKey(t, 1)
	files := tarFiles(t, signedWith(t, key.private, nil))
	sign := func(message []byte, namespace string) []byte {
		signature, err := sshsig.Sign(bytes.NewReader(message), key.signer, sshsig.HashSHA512, namespace)
		check(t, err)
		return sshsig.Armor(signature)
	}

	for name, signature := range map[string][]byte{
		"other content":     sign([]byte("other"), "imgprep"),
		"another namespace": sign(files[sumsEntry].data, "git"),
		"an empty file":     {},
	} {
		t.Run(name, func(t *testing.T) {
			files[signatureEntry].data = signature
			files[signatureEntry].Size = int64(len(signature))
			b := bundletest.Pipe(t, joinTar(t, files))

			requireRefusal(t, b.CheckSignature(nil), "does not match its signature")
			requireRefusal(t, b.CheckSignature(trusting(t, key.public)), "does not match its signature")
		})
	}
}

func TestAKeyWithAPassphrase(t *testing.T) {
	key := newKey(t, 1)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key.raw, "", []byte("right"))
	check(t, err)
	file := input.File{Name: "key", Data: pem.EncodeToMemory(block)}

	data := signedWith(t, file.Data, func() ([]byte, error) { return []byte("right"), nil })
	check(t, bundletest.Pipe(t, data).CheckSignature(trusting(t, key.public)))

	_, err = bundle.ParsePrivateKey(file, func() ([]byte, error) { return []byte("wrong"), nil })
	requireError(t, err, "cannot unlock key")

	_, err = bundle.ParsePrivateKey(file, func() ([]byte, error) { return nil, errors.New("no terminal") })
	requireError(t, err, "no terminal")
}

func TestKeyFilesSavedOnWindows(t *testing.T) {
	key := newKey(t, 1)
	onWindows := func(data []byte) []byte {
		return slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
	}

	b := bundletest.Pipe(t, signedWith(t, onWindows(key.private), nil))
	check(t, b.CheckSignature(trusting(t, onWindows(key.public))))
}

func TestTheWrongHalfOfAKeyIsRefused(t *testing.T) {
	key := newKey(t, 1)
	t.Setenv("SSH_AUTH_SOCK", "")

	_, err := bundle.ParsePrivateKey(input.File{Name: "key.pub", Data: key.public}, nil)
	requireError(t, err, "key.pub is not an SSH private key")

	_, err = bundle.ParsePublicKeys(input.File{Name: "key", Data: key.private})
	requireError(t, err, "key contains no SSH public key")
}
