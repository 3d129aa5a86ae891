package bundle

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file reads and writes BUNDLE.sig: the signatures that were added after packing, one after another.

const (
	signatureSuffix = ".sig"
	signatureStart  = "-----BEGIN SSH SIGNATURE-----"
	// maxSignatureFile leaves room for some hundred signatures.
	maxSignatureFile = 256 << 10
)

// signatureFile is the BUNDLE.sig beside a bundle. A pipe has the zero value.
type signatureFile struct {
	path       string
	signatures [][]byte
	// fault says why not all of it could be read. That never blocks a bundle: the name may be another tool's.
	fault error
}

// readSignatureFile takes the path of a bundle, without a part's number.
func readSignatureFile(bundlePath string) signatureFile {
	f := signatureFile{path: bundlePath + signatureSuffix}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f
	case err == nil && !info.Mode().IsRegular():
		f.fault = errors.New(f.path + " is not a regular file")
		return f
	}

	file, err := input.ReadFile(f.path, maxSignatureFile)
	if err != nil {
		f.fault = err
		return f
	}
	var isAll bool
	if f.signatures, isAll = splitSignatures(input.Decode(file.Data)); !isAll {
		f.fault = errors.New(f.path + " contains something other than SSH signatures")
	}
	return f
}

// fitting returns the signatures of some content.
func (f signatureFile) fitting(sums []byte) [][]byte {
	return slices.DeleteFunc(slices.Clone(f.signatures), func(signature []byte) bool {
		_, err := verifySignature(sums, signature)
		return err != nil
	})
}

// has reports whether a key has signed some content.
func (f signatureFile) has(key ssh.PublicKey, sums []byte) bool {
	return slices.ContainsFunc(f.signatures, func(signature []byte) bool {
		signer, err := verifySignature(sums, signature)
		return err == nil && isSameKey(signer, key)
	})
}

// splitSignatures returns each armored signature in a text, and whether that is all of the text.
func splitSignatures(text []byte) (signatures [][]byte, isAll bool) {
	for rest := text; ; {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		if block.Type == "SSH SIGNATURE" {
			signatures = append(signatures, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes}))
		}
	}
	return signatures, isSameText(slices.Concat(signatures...), text)
}

// isSameText ignores white space, since each program wraps a signature's lines in its own way.
func isSameText(a, b []byte) bool {
	return bytes.Equal(slices.Concat(bytes.Fields(a)...), slices.Concat(bytes.Fields(b)...))
}

// addSignatures adds to the file beside the bundle at a path, and drops nothing from it. It passes over a signature
// that is there, and puts those first that fit sums, since ssh-keygen reads only the first.
func addSignatures(bundlePath string, sums []byte, added [][]byte) error {
	release, err := atomicfile.Claim(atomicfile.Target(bundlePath + signatureSuffix))
	if err != nil {
		return err
	}
	defer release()

	f := readSignatureFile(bundlePath)
	if f.fault != nil {
		return hint.Errorf("cannot add a signature: %w", f.fault).Hint("move that file away")
	}
	var fitting, others [][]byte
	for _, signature := range slices.Concat(f.signatures, added) {
		list := &others
		if _, err := verifySignature(sums, signature); err == nil {
			list = &fitting
		}
		isSame := func(known []byte) bool { return isSameText(known, signature) }
		if !slices.ContainsFunc(*list, isSame) {
			*list = append(*list, signature)
		}
	}

	text := slices.Concat(slices.Concat(fitting, others)...)
	if len(text) > maxSignatureFile {
		return hint.Errorf("%s would be beyond the limit of %d KiB", f.path, maxSignatureFile>>10).
			Hint("it has the signatures of earlier bundles; move it away, and sign again")
	}
	return atomicfile.Write(f.path, text)
}
