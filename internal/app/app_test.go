package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/detect"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/ui/console"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/preflight"
	"github.com/imgprep/imgprep/resolver"
)

const (
	kubernetes = "v1.34.3"
	apiServer  = "registry.k8s.io/kube-apiserver:v1.34.3"
	proxy      = "registry.k8s.io/kube-proxy:v1.34.3"
	sandbox    = "registry.k8s.io/pause:3.6"

	usualSocket = "/usual.sock"
)

// world is an App in an empty working directory, with a registry that holds the images of
// v1.34.3, and a host whose runtime is in memory.
type world struct {
	*testing.T
	app       *App
	upstream  *registrytest.Registry
	runtime   *runtimetest.Memory
	host      preflight.Host
	proofHost verdict.Host
	stderr    strings.Builder
	// opened is how the runtime was last looked for.
	opened detect.Options
}

func newWorld(t *testing.T) *world {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())

	address := netip.MustParsePrefix("192.0.2.10/24")
	w := &world{
		T:        t,
		upstream: registrytest.Start(t),
		runtime: runtimetest.NewMemory(node.Info{
			Runtime: "containerd", RuntimeVersion: "2.1.4", Arch: "amd64", Sandbox: sandbox,
		}),
		host: preflight.Host{
			Name: "node1", Addresses: []netip.Prefix{address}, Default: address.Addr(),
			Kubeadm: kubernetes, Kubelet: kubernetes, StaticPodDir: "static",
		},
	}

	w.app = New(nil, console.New(&w.stderr))
	w.app.StateDir = t.TempDir()
	w.app.ReadHost = func(context.Context) (*preflight.Host, error) { return &w.host, nil }
	w.app.ProofHost = func() verdict.Host { return w.proofHost }
	w.app.OpenRuntime = func(_ context.Context, o detect.Options) (runtime.Runtime, error) {
		w.opened = o
		w.runtime.Socket = strings.TrimPrefix(cmp.Or(o.Socket, o.KubeletSocket, usualSocket), "unix://")
		return w.runtime, nil
	}

	w.publish(kubernetes)
	return w
}

// publish puts the required images of a release, and the host's sandbox image, in the registry.
func (w *world) publish(version string) {
	plan, err := resolver.Resolve(resolver.Request{Kubernetes: []string{version}, SandboxImage: sandbox})
	w.check(err)

	for _, img := range plan.Images {
		w.upstream.Add(w, ocitest.Spec{Name: img.Name})
	}
}

// options has the project file's keys as flags. Every registry is mirrored to the world's own.
func (w *world) options(yaml string) PlanOptions {
	settings, err := project.Parse("flags", []byte("{"+yaml+"}"))
	w.check(err)

	flags := project.Flags{Settings: settings}
	for _, key := range project.Keys {
		if strings.Contains(", "+yaml, ", "+key.Name+": ") {
			flags.Given = append(flags.Given, key.Name)
		}
	}

	connection := RegistryOptions{CacheDir: "cache", Jobs: 4, Stall: time.Minute}
	for _, host := range []string{"registry.k8s.io", "k8s.gcr.io", "example.com", "docker.io", "dl.k8s.io"} {
		connection.Mirrors = append(connection.Mirrors, host+"="+w.upstream.URL)
	}
	return PlanOptions{Flags: flags, Registry: connection}
}

// request is the usual request, for a version and with any more keys.
func (w *world) request(version string, more ...string) PlanOptions {
	keys := append([]string{"k8s: " + version, "arch: amd64", "sandbox-image: '" + sandbox + "'"}, more...)
	return w.options(strings.Join(keys, ", "))
}

func (w *world) pack(o PackOptions) *Packed {
	w.Helper()
	o.Output = cmp.Or(o.Output, bundle.DefaultName)

	packed, err := w.app.Pack(w.Context(), o)
	w.check(err)
	return packed
}

// packAndLoad leaves bundle.tar with the usual request, and its images on the host.
func (w *world) packAndLoad() {
	w.Helper()
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})

	_, err := w.app.Load(w.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	w.check(err)
}

func (w *world) moveProxysTag() {
	w.upstream.Add(w, ocitest.Spec{Name: proxy, Layers: []string{"moved"}})
}

func (w *world) pipe(content string) {
	w.app.Files = input.NewReader(strings.NewReader(content))
}

func (w *world) write(path, content string) {
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) read(path string) string {
	data, err := os.ReadFile(path)
	w.check(err)
	return string(data)
}

// damage flips a bit in the last layer of a bundle.
func (w *world) damage(path string) {
	data := []byte(w.read(path))
	data[bytes.LastIndex(data, []byte("registry.k8s.io"))] ^= 1
	w.write(path, string(data))
}

// writeKeys writes an SSH key pair as NAME and NAME.pub.
func (w *world) writeKeys(name string) {
	public, private, err := ed25519.GenerateKey(nil)
	w.check(err)
	block, err := ssh.MarshalPrivateKey(private, "")
	w.check(err)
	authorized, err := ssh.NewPublicKey(public)
	w.check(err)

	w.write(name, string(pem.EncodeToMemory(block)))
	w.write(name+".pub", string(ssh.MarshalAuthorizedKey(authorized)))
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// wantFailedCheck requires an error of exit code 1.
func (w *world) wantFailedCheck(err error, part string) {
	w.Helper()
	if !hint.IsNo(err) || !strings.Contains(err.Error(), part) {
		w.Errorf("want a failed check that says %q, and got %v", part, err)
	}
}

// wantError requires an error of exit code 2.
func (w *world) wantError(err error, part string) {
	w.Helper()
	if err == nil || hint.IsNo(err) || !strings.Contains(err.Error(), part) {
		w.Errorf("want an error that says %q, and got %v", part, err)
	}
}

func (w *world) wantOnConsole(part string) {
	w.Helper()
	if !strings.Contains(w.stderr.String(), part) {
		w.Errorf("the console lacks %q:\n%s", part, w.stderr.String())
	}
}
