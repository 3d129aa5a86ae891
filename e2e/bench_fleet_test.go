package e2e_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/parallel"
)

func BenchmarkCluster(b *testing.B) {
	cluster := lab.StartCluster(b)
	sh := lab.NewShell(b, imgprep).Set("KUBECONFIG", cluster.Kubeconfig)
	images := strings.Fields(sh.Do(0, "imgprep list %s", eight).Out)
	for len(images) < 49 {
		images = append(images, fmt.Sprint("example.com/team/application:", len(images)))
	}
	have := 0
	for _, count := range []int{500, 5000} {
		lab.Check(b, errors.Join(parallel.Each(b.Context(), count-have, 8, func(i int) error {
			return cluster.Add(lab.Node{Name: fmt.Sprint("node-", have+i), Arch: "amd64", Runtime: "containerd://1.6.20", Kubelet: "v1.34.3", Images: images, Pods: images[3:5]})
		})...))
		have = count
		b.Run(fmt.Sprint(count, " nodes"), func(b *testing.B) {
			race(b, sh, 3, rival{name: "imgprep", command: "imgprep check --cluster --strict --k8s v1.34.3"},
				rival{name: "kubectl", command: "kubectl get --raw /api/v1/nodes >/dev/null; kubectl get --raw /api/v1/namespaces/kube-system/pods >/dev/null"})
		})
	}
}

// download has each of many clients fetch every path, on a connection of its own. All must get the same bytes.
func download(b *testing.B, url string, paths []string, clients int, sums *sync.Map) time.Duration {
	begun := time.Now()
	lab.Check(b, errors.Join(parallel.Each(b.Context(), clients, clients, func(int) error {
		client, buf := &http.Client{Transport: &http.Transport{}}, make([]byte, 64<<10)
		defer client.CloseIdleConnections()
		for _, path := range paths {
			req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, url+path, nil)
			req.Header.Set("Accept", "application/vnd.docker.distribution.manifest.v2+json")
			resp, err := client.Do(req)
			if err != nil {
				return err
			}
			sum := crc32.NewIEEE()
			_, err = io.CopyBuffer(sum, resp.Body, buf)
			if first, _ := sums.LoadOrStore(path, sum.Sum32()); errors.Join(err, resp.Body.Close()) != nil || resp.StatusCode != http.StatusOK || first != sum.Sum32() {
				return fmt.Errorf("%s: %s, or other bytes: %w", path, resp.Status, err)
			}
		}
		return nil
	})...))
	return time.Since(begun)
}

func peakMB(b *testing.B, d *lab.Daemon) float64 {
	kb, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(lab.Read(b, fmt.Sprintf("/proc/%d/status", d.Process.Pid)))[1], 64)
	lab.Check(b, err)
	return kb * 1024 / 1e6
}

func BenchmarkServe(b *testing.B) {
	sh, registry := realWorld(b)
	_, images, err := bundle.OpenLock(b.Context(), input.NewReader(nil), sh.Path("bundle.tar"))
	lab.Check(b, err)
	var paths []string
	for _, img := range images {
		v, repo := img.Variants[0], "/v2/"+img.Ref.Path()
		paths = append(paths, repo+"/manifests/"+v.Manifest.Digest.String(), repo+"/blobs/"+v.Config.Digest.String())
		for _, layer := range v.Layers {
			paths = append(paths, repo+"/blobs/"+layer.Digest.String())
		}
	}
	server, published := serve(sh)
	var sums sync.Map
	peer, own := download(b, registry.URL, paths, 200, &sums), download(b, published.Registry, paths, 200, &sums)
	b.ReportMetric(own.Seconds(), "imgprep-s")
	b.ReportMetric(peer.Seconds(), "registry-s")
	b.ReportMetric(peer.Seconds()/own.Seconds(), "registry-x")
	b.ReportMetric(peakMB(b, server), "MB")
	b.ReportMetric(peakMB(b, registry.Daemon), "registry-MB")
	b.ReportMetric(0, "ns/op")
}
