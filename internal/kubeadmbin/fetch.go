package kubeadmbin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/oci"
)

// ReleaseURL is where upstream publishes its binaries.
const ReleaseURL = "https://dl.k8s.io/release"

const maxBinary = 512 << 20

// Download fetches a URL, of at most limit bytes.
type Download func(ctx context.Context, url string, limit int64) ([]byte, error)

// Fetch returns the official kubeadm of a version, from dir if it was fetched before. No byte of
// it is run before it has matched its published checksum.
func Fetch(ctx context.Context, download Download, baseURL, dir, version string) (*Binary, error) {
	if runtime.GOOS != "linux" {
		return nil, hint.Errorf("kubeadm runs only on Linux").Hint("run `imgprep lock --fetch-kubeadm` on Linux, and pack here from that lock")
	}
	path := filepath.Join(dir, "kubeadm-"+version+"-"+runtime.GOARCH)
	binary, _ := os.ReadFile(path)
	if sum, _ := os.ReadFile(path + ".sha256"); oci.Sum(binary).Hex != string(sum) {
		url := fmt.Sprintf("%s/%s/bin/linux/%s/kubeadm", strings.TrimRight(baseURL, "/"), version, runtime.GOARCH)
		if err := fetchTo(ctx, download, url, path); err != nil {
			return nil, fmt.Errorf("fetching kubeadm %s: %w", version, err)
		}
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return nil, err
	}
	b, err := Open(ctx, path)
	if err == nil && b.Version != version {
		return nil, hint.Errorf("the download for kubeadm %s is %s", version, b.Version).Hint("check --kubeadm-url")
	}
	return b, err
}

func fetchTo(ctx context.Context, download Download, url, path string) error {
	published, err := download(ctx, url+".sha256", 1<<20)
	if err != nil {
		return err
	}
	binary, err := download(ctx, url, maxBinary)
	if err != nil {
		return err
	}
	sum := oci.Sum(binary).Hex
	if fields := strings.Fields(string(published)); len(fields) == 0 || !strings.EqualFold(fields[0], sum) {
		return hint.Errorf("the binary does not match its published checksum, and was not run").Hint("try again; if it stays so, a proxy or a mirror is altering it")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return errors.Join(atomicfile.Write(path, binary), atomicfile.Write(path+".sha256", []byte(sum)))
}
