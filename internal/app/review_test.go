package app

import (
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/lock"
)

func (w *world) sign(path, key string) {
	w.Helper()
	_, err := w.app.Sign(w.Context(), SignOptions{Path: path, SigningKey: key})
	w.check(err)
}

func (w *world) verifySigned(path string, keys ...string) error {
	_, err := w.app.Verify(w.Context(), VerifyOptions{BundleOptions: BundleOptions{Path: path, Keys: keys}})
	return err
}

func (w *world) verifyLock(path, lockPath string) error {
	_, err := w.app.Verify(w.Context(), VerifyOptions{BundleOptions: BundleOptions{Path: path}, Lock: lockPath})
	return err
}

func fixtureWorld(t *testing.T, dir string) *world {
	fixtures, err := filepath.Abs(filepath.Join("../../testdata", dir))
	w := newWorld(t)
	w.check(errors.Join(err, os.CopyFS(".", os.DirFS(fixtures))))
	w.writeKeys("reviewer")
	return w
}

func TestEachKeyFileNeedsItsOwnSigner(t *testing.T) {
	w := newWorld(t)
	w.writeKeys("packer")
	w.writeKeys("reviewer")
	w.write("both.pub", w.read("packer.pub")+w.read("reviewer.pub"))
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), SigningKey: "packer"})

	w.sign("bundle.tar", "packer")
	w.wantFailedCheck(w.verifySigned("bundle.tar", "both.pub", "both.pub"), "a signer of its own")
	w.wantFailedCheck(w.verifySigned("bundle.tar", "packer.pub", "reviewer.pub"), "not in reviewer.pub")
	w.sign("bundle.tar", "reviewer")
	w.check(w.verifySigned("bundle.tar", "both.pub", "packer.pub"))

	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "role: worker")})
	w.check(w.verifySigned("bundle.tar"))
	w.wantFailedCheck(w.verifySigned("bundle.tar", "reviewer.pub"), "bundle.tar.sig is for other content")
	w.sign("bundle.tar", "reviewer")
	w.sign("bundle.tar", "reviewer")
	w.check(w.verifySigned("bundle.tar", "reviewer.pub"))
	if got := strings.Count(w.read("bundle.tar.sig"), "BEGIN"); got != 3 {
		t.Errorf("there are %d signatures", got)
	}
}

func TestSignRefusesDamageAndKeepsAForeignFile(t *testing.T) {
	w := fixtureWorld(t, "format1/38e96a3")
	options := SignOptions{Path: "bundle.tar", SigningKey: "reviewer"}

	w.write("bundle.tar.sig", "another tool's")
	w.check(w.verifySigned("bundle.tar"))
	_, err := w.app.Sign(t.Context(), options)
	w.wantError(err, "something other than SSH signatures")

	w.check(errors.Join(os.Remove("bundle.tar.sig"), os.Truncate("bundle.tar", 70_000)))
	_, err = w.app.Sign(t.Context(), options)
	w.wantFailedCheck(err, "cut short")
}

func TestSignTakesPartsAndCompressedBundles(t *testing.T) {
	w := fixtureWorld(t, "format1/38e96a3")
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(w.read("signed.tar")))
	w.check(errors.Join(err, writer.Close()))
	w.write("signed.tar.gz", compressed.String())

	for signed, read := range map[string]string{
		"parts.tar.002": "parts.tar", "signed.tar.gz": "signed.tar.gz", "delta.tar": "delta.tar",
	} {
		w.sign(signed, "reviewer")
		w.check(w.verifySigned(read, "reviewer.pub"))
	}
}

func TestADeltasSignatureOutlivesRebuild(t *testing.T) {
	w := fixtureWorld(t, "format3")
	for _, path := range []string{"delta.tar", "binary.tar"} {
		w.sign(path, "reviewer")
		options := BundleOptions{Path: path, Keys: Keys{"key.pub", "reviewer.pub"}}
		_, err := w.app.Rebuild(t.Context(), RebuildOptions{
			BundleOptions: options, Base: "bundle.tar", Output: "of-" + path,
		})
		w.check(errors.Join(err, w.verifySigned("of-"+path, options.Keys...), w.verifyLock(path, lock.FileName)))
	}
}

func TestOnlyItsBaseConfirmsABinaryDelta(t *testing.T) {
	w := fixtureWorld(t, "binary-delta1")
	options := VerifyOptions{BundleOptions: BundleOptions{Path: "binary.tar"}}
	alone, err := w.app.Verify(t.Context(), options)
	w.check(err)
	options.Base = "old.tar"
	confirmed, err := w.app.Verify(t.Context(), options)
	if w.check(err); alone.Unconfirmed == "" || confirmed.Unconfirmed != "" {
		t.Errorf("got %q, and with the base %q", alone.Unconfirmed, confirmed.Unconfirmed)
	}

	intact := w.read("binary.tar")
	w.write("binary.tar", intact+"more")
	w.wantFailedCheck(w.verifySigned("binary.tar"), "after its end")

	damaged := []byte(intact)
	damaged[strings.Index(intact, "patch/")+512+20] ^= 1
	w.write("binary.tar", string(damaged))
	_, err = w.app.Verify(t.Context(), options)
	w.wantFailedCheck(err, "is damaged")
}

func TestVerifyLockSaysWhatDiffers(t *testing.T) {
	w := newWorld(t)
	w.lockAndDiff(LockOptions{PlanOptions: w.request(kubernetes)})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.check(w.verifyLock("bundle.tar", lock.FileName))

	locked := w.read(lock.FileName)
	for want, text := range map[string]string{
		"~ name other -> cluster":   strings.Replace(locked, "request:\n", "request:\n  name: other\n", 1),
		"~ accept * -> none":        strings.Replace(locked, "request:\n", "request:\n  accept: ['*']\n", 1),
		"optional -> required":      strings.Replace(locked, "required: true", "required: false", 1),
		"platforms[amd64].size: 1":  strings.Replace(locked, " size: ", " size: 1", 1),
		"later: yes -> none":        strings.Replace(locked, "    required: ", "    later: yes\n    required: ", 1),
		"~ doubts unseen -> none":   locked + "doubts: [{what: unseen}]\n",
		"~ accepted waived -> none": locked + "accepted: [{what: waived}]\n",
		"~ leftOut a/b:1 -> none":   locked + "leftOut: [{name: 'a/b:1'}]\n",
		"~ later 1 -> none":         locked + "later: 1\n",
	} {
		w.write("edited.lock", text)
		w.wantFailedCheck(w.verifyLock("bundle.tar", "edited.lock"), want)
	}
}

func TestABundleIsTheOldLockThatItWasPackedFrom(t *testing.T) {
	for _, dir := range []string{"format1/38e96a3", "format2/mixed-fleet", "format2/signatures"} {
		t.Run(dir, func(t *testing.T) {
			w := fixtureWorld(t, dir)
			options := w.options("source: bundle.tar")
			options.Registry.Offline = true
			w.pack(PackOptions{PlanOptions: options, Output: "fresh.tar"})
			w.check(errors.Join(w.verifyLock("bundle.tar", lock.FileName), w.verifyLock("fresh.tar", lock.FileName)))
		})
	}
}
