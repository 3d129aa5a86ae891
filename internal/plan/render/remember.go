package render

// This file keeps a tool's output in the cache. It may hold secrets, so only its inputs can find and open it.

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// memoFormat changes whenever the same inputs are to give another helmOutput.
const memoFormat = "helm template 1"

// memo is the place of one output in the cache.
type memo struct {
	blobs *cache.Cache
	tag   string
	seal  cipher.AEAD
}

func newMemo(blobs *cache.Cache, inputs [][]byte) memo {
	hash := sha256.New()
	for _, text := range inputs {
		_, _ = fmt.Fprintf(hash, "%d:", len(text))
		hash.Write(text)
	}
	derive := func(purpose string) [sha256.Size]byte { return sha256.Sum256(hash.Sum([]byte(memoFormat + purpose))) }

	key := derive("key")
	block, _ := aes.NewCipher(key[:]) // Its size is right.
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return memo{blobs: blobs, tag: fmt.Sprintf("rendered chart %x", derive("tag")), seal: seal}
}

func (m memo) read() (output helmOutput, isThere bool) {
	digest, _ := m.blobs.Tag(m.tag) // What is missing or damaged cannot be opened.
	sealed, _ := m.blobs.Read(digest)
	packed, err := m.seal.Open(nil, nil, sealed, nil)
	if err != nil {
		return helmOutput{}, false
	}

	err = gob.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&output)
	return output, err == nil
}

// write may fail, which costs only time.
func (m memo) write(output helmOutput) {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestSpeed) // That level exists.
	if gob.NewEncoder(packer).Encode(output) != nil || packer.Close() != nil {
		return
	}

	sealed := m.seal.Seal(nil, nil, packed.Bytes(), nil)
	if len(sealed) <= oci.MaxDocument && m.blobs.Write(sealed) == nil {
		_ = m.blobs.SetTag(m.tag, oci.Sum(sealed))
	}
}

// toolVersions has a func() ([]byte, error) for each program, so that it is asked once.
var toolVersions sync.Map

// identityOf has a tool's file, helm's variables, and its version, since the file may be a version manager's shim.
func identityOf(ctx context.Context, tool string, askVersion ...string) ([]byte, error) {
	path, _ := exec.LookPath(tool)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}

	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !strings.HasPrefix(pair, "HELM_") })
	slices.Sort(variables)
	program := fmt.Sprintln(input.RealPath(path), info.Size(), info.ModTime().UnixNano(), variables)

	ask, _ := toolVersions.LoadOrStore(program, sync.OnceValues(func() ([]byte, error) {
		return run(ctx, tool, askVersion...)
	}))
	version, err := ask.(func() ([]byte, error))()
	return append([]byte(program), version...), err
}
