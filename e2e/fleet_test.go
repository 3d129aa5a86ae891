package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/report"
)

// apply writes the hosts.toml files that a command printed.
func apply(c *lab.Containerd, settings []fleet.Setting, more string) {
	for _, s := range settings {
		if host, ok := strings.CutPrefix(s.File, "/etc/containerd/certs.d/"); ok {
			c.Hosts(strings.TrimSuffix(host, "/hosts.toml"), s.Lines+"\n"+more)
		}
	}
}

func TestPushWithTLSAndAPassword(t *testing.T) {
	sh, _ := packed(t, small)
	cert := lab.NewCertificate(t)
	target := lab.StartSecureRegistry(t, cert, "me", "hunter2")
	repository := target.Host + "/k8s"
	sh.Do(2, "imgprep push %s", repository).Refuses("--ca-file")
	sh.Do(2, "imgprep push %s --ca-file %s", repository, cert.File).Refuses("401", "docker login")
	login(sh, target.Host, "me", "hunter2")
	sh.Set("SSL_CERT_FILE", cert.File)
	first := decode[report.Published](t, sh.Do(0, "imgprep push bundle.tar %s -o json", repository).Omits("hunter2"))
	if first.Blobs.Mounted != 5 || first.Blobs.Present != 0 { // Six images share the base layer.
		t.Errorf("%+v", first.Blobs)
	}
	sh.Do(0, "imgprep push %s", repository).Says("0 uploaded, 0 mounted", "imageRepository: "+repository, `sandbox_image = "`+repository+`/pause:3.10.1"`)

	l := lockOf(sh, "bundle.tar")
	for i, img := range first.Images {
		sh.Do(0, "crane digest --platform linux/amd64 %s", img.As).Says(l.Images[i].Platforms[0].Manifest.String())
	}
	asked := sh.Do(0, "%s/kubeadm config images list --kubernetes-version v1.34.3 --image-repository %s", lab.Kubeadm(t, "1.34.3"), repository)
	eachContainerd(t, func(t *testing.T, binary string) {
		c, auth := start(sh.In(t), lab.ContainerdOptions{Binary: binary}), &api.AuthConfig{Username: "me", Password: "hunter2"}
		c.Hosts(target.Host, fmt.Sprintf("[host.%q]\nca = %q", target.URL, cert.File))
		for name := range strings.FieldsSeq(asked.Out) {
			lab.Check(t, c.Pull(name, auth))
		}
		for i, img := range first.Images {
			if lab.Check(t, c.Pull(img.As, auth)); c.Status(img.As).GetId() != l.Images[i].Platforms[0].Config.String() {
				t.Errorf("%s is another image", img.As)
			}
		}
		if c.Pull(repository+"/etcd@"+imageOf(sh, "bundle.tar", etcd).Digest.String(), auth) == nil {
			t.Error("the docs say that upstream's index is not there unless every platform is packed")
		}
	})
	sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,arm64,s390x && imgprep push %s >/dev/null && crane digest %[1]s/etcd:3.6.5-0", repository).
		Says(imageOf(sh, "bundle.tar", etcd).Digest.String())
}

func TestPushNames(t *testing.T) {
	sh, registry := packed(t, small)
	target := lab.StartRegistry(t)
	registry.Fill("v1.21.0", lab.Synthetic(t, 1000))
	sh.Do(0, "imgprep pack --k8s v1.21.0 -o old.tar && imgprep push old.tar %s", target.Host).Says("-> "+target.Host+"/coredns/coredns:v1.8.0", `"http://`+target.Host)

	for i, name := range []string{"quay.io/a/agent:1", "ghcr.io/a/agent:1"} {
		registry.Put(name, lab.Synthetic(t, int64(i+1))(ref.Split(name)))
	}
	sh.Do(2, "imgprep pack --k8s v1.34.3 --image quay.io/a/agent:1,ghcr.io/a/agent:1 -o clash.tar && imgprep push clash.tar %s", target.Host).
		Refuses("quay.io/a/agent:1", "ghcr.io/a/agent:1", "both would become")
	sh.Do(0, "crane catalog %s", target.Host).Omits("agent")

	sh.Do(2, "imgprep pack --k8s v1.34.3 --since old.tar -o delta.tar && imgprep push delta.tar %s/fresh", target.Host).Refuses("is a delta")
	sh.Do(0, "imgprep push delta.tar %s", target.Host)
	sh.Do(2, "imgprep push bundle.tar").Refuses("no registry is given")
}

func TestPushSurvivesFaults(t *testing.T) {
	sh, _ := packed(t, large)
	for name, fault := range map[string]func() lab.Fault{
		"refusals, drops and stalls": func() lab.Fault {
			var count atomic.Int64
			return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				switch count.Add(1) % 23 {
				case 3:
					w.WriteHeader(http.StatusTooManyRequests)
				case 9:
					w.WriteHeader(http.StatusServiceUnavailable)
				case 14: // The registry acts, and its answer is lost.
					next.ServeHTTP(&lab.Body{ResponseWriter: discard{w}, Piece: func(p []byte, _, _ int64) ([]byte, bool) { return p, false }}, req)
					panic(http.ErrAbortHandler)
				case 20:
					_, _ = io.Copy(io.Discard, req.Body)
					<-req.Context().Done()
				default:
					next.ServeHTTP(w, req)
				}
			}
		},
		"no request gets past 6 MiB": func() lab.Fault {
			return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				body, _ := io.ReadAll(io.LimitReader(req.Body, 6<<20))
				if int64(len(body)) < req.ContentLength {
					panic(http.ErrAbortHandler)
				}
				req.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(w, req)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh, target := sh.In(t), lab.StartRegistry(t)
			for _, img := range decode[report.Published](t, sh.Do(0, "imgprep push %s --stall-timeout 2s -o json", target.Behind(t, fault()))).Images {
				_, path, _ := strings.Cut(img.As, "/")
				sh.Do(0, "crane pull --format oci %s/%s %s", target.Host, path, lab.Dir(t))
			}
		})
	}
}

// discard swallows an answer.
type discard struct{ http.ResponseWriter }

func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }

// serve starts `imgprep serve` on a free port, and returns what it printed.
func serve(sh *lab.Shell, args ...string) (*lab.Daemon, report.Published) {
	server := lab.Start(sh.T, sh.Command("imgprep", append([]string{"serve", "--listen", "127.0.0.1:0", "-o", "json"}, args...)...))
	var out string
	server.Await(sh.T, func() (serving bool) {
		out, _, serving = strings.Cut(lab.Read(sh.T, server.Log), "imgprep: note: serving")
		return serving
	})
	return server, decode[report.Published](sh.T, lab.Result{Out: out})
}

func TestServe(t *testing.T) {
	sh, registry := world(t, small)
	for i, name := range []string{"quay.io/a/agent:1", "ghcr.io/a/agent:1"} {
		registry.Put(name, lab.Synthetic(t, int64(i+1))(ref.Split(name)))
	}
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/a/agent:1,ghcr.io/a/agent:1")
	l, cert := lockOf(sh, "bundle.tar"), lab.NewCertificate(t)
	server, plain := serve(sh)
	_, secure := serve(sh, "--tls-cert", cert.File, "--tls-key", cert.KeyFile)
	eachContainerd(t, func(t *testing.T, binary string) {
		for more, published := range map[string]report.Published{"": plain, fmt.Sprintf("ca = %q", cert.File): secure} {
			sh := sh.In(t)
			c := start(sh, lab.ContainerdOptions{Binary: binary})
			apply(c, published.Settings, more)
			lab.Check(t, c.Pull("registry.k8s.io/etcd@"+imageOf(sh, "bundle.tar", etcd).Digest.String(), nil))
			for _, img := range l.Images {
				lab.Check(t, c.Pull(img.Name, nil))
			}
			sh.Do(0, "imgprep check --bundle bundle.tar")
		}
	})
	host := strings.TrimPrefix(plain.Registry, "http://")
	for i, img := range plain.Images {
		sh.Do(0, "crane digest %s; crane digest --platform linux/amd64 %[1]s", img.As).Says(l.Images[i].Digest.String(), l.Images[i].Platforms[0].Manifest.String())
	}
	sh.Do(0, "crane validate --platform linux/amd64 --remote %s/coredns:v1.12.1 && crane ls %[1]s/pause && crane catalog %[1]s", host).Says("3.10.1\n3.10.2\n3.6\n", "coredns/coredns")
	sh.Do(1, "crane manifest %s/a/agent:1", host).Warns("several registries")
	sh.Do(1, "crane tag %s/etcd:3.6.5-0 other", host).Warns("read-only")
	sh.Mirror(plain.Registry).Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/a/agent:1,ghcr.io/a/agent:1 --cache-dir fresh -o again.tar && cmp bundle.tar again.tar")

	layer, err := lab.Noise(t, "base-amd64", 50_000).Digest()
	lab.Check(t, err)
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, plain.Registry+"/v2/etcd/blobs/"+layer.String(), nil)
			req.Header.Set("Range", "bytes=1-2")
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Error(err)
				return
			}
			defer resp.Body.Close()
			if body, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusPartialContent || string(body) != "\x8b\x08" { // of gzip's header
				t.Errorf("%s: %q", resp.Status, body)
			}
		})
	}
	clients.Wait()
	sh.Do(2, "imgprep serve --listen %s", host).Refuses("in use")
	if code := server.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit %d after SIGTERM", code)
	}
	damage(t, sh.Path("again.tar"))
	sh.Do(1, "imgprep serve again.tar --listen 127.0.0.1:0").Refuses("damaged")
}
