package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

// brokenPull is a setup with one fault.
type brokenPull struct {
	name string
	// setUp returns the texts that name the cause.
	setUp func(n *pullingNode) []string
	// alsoPreflight has `preflight --on-demand` judge it in `make test` too.
	alsoPreflight bool
	// isSilent: upstream does not answer, where it would else be refused by a proxy.
	isSilent bool
}

// Those that wait come first.
var brokenPulls = []brokenPull{
	{name: "the mirror hangs", setUp: func(n *pullingNode) []string {
		hung := n.plain.Behind(n.t, func(_ http.ResponseWriter, req *http.Request, _ http.Handler) { awaitHangUp(req) })
		n.install(n.plain.settings, n.plain.URL, hung)
		return []string{"the mirror " + strings.TrimPrefix(hung, "http://") + " cannot be reached"}
	}},
	{name: "no mirror, and upstream is silent", isSilent: true, setUp: func(*pullingNode) []string {
		return []string{"registry.k8s.io cannot be reached, and containerd has no mirror for it"}
	}},
	{name: "no mirror for one host", alsoPreflight: true, setUp: func(n *pullingNode) []string {
		n.install(n.public.settings)
		lab.Check(n.t, os.RemoveAll(n.hostsPath("quay.io")))
		return []string{
			"cannot pull " + quayAgent + ": quay.io cannot be reached, and containerd has no mirror for it",
			n.hostsPath("quay.io/hosts.toml"),
		}
	}},
	{name: "config_path is not set", alsoPreflight: true, setUp: func(n *pullingNode) []string {
		n.install(n.public.settings)
		n.reconfigure("config_path =", "# config_path =")
		return []string{"its config_path is not set to " + n.hostsPath("")}
	}},
	{name: "no version line", setUp: func(n *pullingNode) []string {
		if n.Binary == lab.Containerd2 {
			n.t.Skip("containerd 2 reads such a config")
		}
		n.install(n.public.settings)

		// The added lines keep the daemon in its own directories, in the only form that it now reads.
		const private = "\n[plugins.cri.cni]\nconf_dir = %q\n[plugins.cri.containerd]\nsnapshotter = %q\n[grpc]"
		n.reconfigure("version = 2", "", "disabled_plugins = [", `disabled_plugins = ["opt", "nri",`,
			"\n[grpc]", fmt.Sprintf(private, n.Dir+"/cni", n.Snapshotter))
		return []string{"its config_path is not set", "`version` line"}
	}},
	{name: "hosts.toml is not TOML", setUp: func(n *pullingNode) []string {
		n.install(n.public.settings)
		n.Hosts("quay.io", "server = "+n.public.URL)
		return []string{n.hostsPath("quay.io/hosts.toml") + ", which is not valid"}
	}},
	{name: "the mirror may not resolve tags", setUp: func(n *pullingNode) []string {
		n.install(n.plain.settings, "server =", "# server =", `"pull", "resolve"`, `"pull"`)
		return []string{"may not ask the mirror " + n.plain.URL}
	}},
	{name: "the CA is not trusted", alsoPreflight: true, setUp: func(n *pullingNode) []string {
		n.install(n.public.settings, "\nca =", "\n# ca =")
		return []string{"containerd does not trust the certificate of " + n.public.Host}
	}},
	{name: "the CA is DER", setUp: func(n *pullingNode) []string {
		n.install(n.public.settings)
		lab.Write(n.t, n.hostsPath(n.public.Host+"/ca.crt"), string(n.cert.Certificate.Certificate[0]))
		return []string{"the CA file for " + n.public.Host + " cannot be used", "as PEM"}
	}},
	{name: "the login is missing", setUp: func(n *pullingNode) []string {
		n.install(n.private.settings)
		return []string{n.private.Host + " requires a login, and the node has none", "/var/lib/kubelet/config.json"}
	}},
	{name: "the login is wrong", setUp: func(n *pullingNode) []string {
		n.install(n.private.settings)
		n.giveKubeletLogin("not-" + password)
		return []string{n.private.Host + " refuses the login in /var/lib/kubelet/config.json"}
	}},
	{name: "a name was never pushed", alsoPreflight: true, setUp: func(n *pullingNode) []string {
		site := n.useOwnMirror()
		n.sh.Do(0, "rm -r %s/docker/registry/v2/repositories/site/ghcr.io", site.Store)
		return []string{"cannot pull " + n.byDigest + ": " + site.Host + " does not have the image"}
	}},
	{name: "the path is wrong", setUp: func(n *pullingNode) []string {
		n.install(n.public.settings, "/v2/site/", "/v2/other/")
		return []string{n.public.Host + " does not have the image", "under another path", "/v2/other/"}
	}},
	{name: "other content than the lock's", alsoPreflight: true, setUp: func(n *pullingNode) []string {
		site := n.useOwnMirror()
		site.Put("registry.k8s.io/site/"+quayAgent, noiseImage(n.t, "amd64", "other"))
		return []string{quayAgent + " was pulled with other content than the lock's"}
	}},
	{name: "a layer is missing", setUp: func(n *pullingNode) []string {
		site := n.useOwnMirror()
		layer := digestOf(n.t, lab.Noise(n.t, "agent-1-amd64", 1))
		n.sh.Do(0, "rm -r %s/docker/registry/v2/blobs/sha256/*/%s", site.Store, layer.Hex)
		return []string{"cannot pull " + quayAgent + ": " + site.Host + " lacks a layer", layer.Hex}
	}},
	{name: "only another architecture was pushed", setUp: func(n *pullingNode) []string {
		site := n.useOwnMirror()
		site.Put("registry.k8s.io/site/"+quayAgent, lab.Index(n.t, noiseImage(n.t, "s390x", "other")))
		return []string{"cannot pull " + quayAgent + ": " + site.Host + " has the name, and not for amd64"}
	}},
	{name: "the token server is down", setUp: func(n *pullingNode) []string {
		realm := lab.FreeAddress(n.t)
		front := n.plain.Behind(n.t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+realm+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		n.install(n.plain.settings, n.plain.URL, front)
		return []string{"the token server of " + strings.TrimPrefix(front, "http://") + " cannot be reached", realm}
	}},
	{name: "the mirror is down", setUp: func(n *pullingNode) []string {
		closed := lab.FreeAddress(n.t)
		n.install(n.plain.settings, n.plain.Host, closed)
		return []string{"the mirror " + closed + " cannot be reached", "connection refused"}
	}},
	{name: "https to a mirror without TLS", setUp: func(n *pullingNode) []string {
		n.install(n.plain.settings, "http://", "https://")
		return []string{n.plain.Host + " has no TLS, and containerd expects it"}
	}},
	{name: "http to a mirror with TLS", setUp: func(n *pullingNode) []string {
		n.install(n.public.settings, "https://", "http://", "\nca =", "\n# ca =")
		return []string{n.public.Host + " has TLS, and containerd does not expect it"}
	}},
}

func (b brokenPull) run(t *testing.T, w *pullWorld, binary string) {
	const limit = 30 * time.Second

	commands := map[string]func(*pullingNode, int) lab.Result{"load": (*pullingNode).load}
	if b.alsoPreflight || lab.RunsSlowTests() {
		commands["preflight"] = (*pullingNode).preflight
	}

	for name, command := range commands {
		t.Run(b.name+", "+name, func(t *testing.T) {
			t.Parallel()
			n := w.newNode(t, lab.ContainerdOptions{Binary: binary, NoProxy: b.isSilent})
			cause := b.setUp(n)

			refusal := command(n, 1).Says("error[").Says(cause...).Omits(password)
			t.Logf("refused after %.1f s", refusal.Took.Seconds())
			if refusal.Took > limit {
				t.Errorf("that is more than %s", limit)
			}
		})
	}
}

// soundPull is a setup that works.
type soundPull struct {
	name  string
	setUp func(n *pullingNode)
}

var soundPulls = []soundPull{
	{"TLS with a private CA, and tokens", func(n *pullingNode) { n.install(n.public.settings) }},
	{"plain HTTP", func(n *pullingNode) { n.install(n.plain.settings) }},
	{"serve", func(n *pullingNode) {
		settings := lab.Dir(n.t)
		serve(n.sh, "--settings", settings)
		n.install(settings)
	}},
	{"kubeadm's images under the site's names", func(n *pullingNode) {
		site := pushTo(n.sh, lab.StartRegistry(n.t), "")
		n.install(site.settings)
		n.flags = "--registry " + site.URL + "/site"
	}},
	{"a path for each upstream", func(n *pullingNode) {
		const paths = "--registry-path registry.k8s.io=k8s,quay.io=quay,ghcr.io=github"
		site := pushTo(n.sh, lab.StartRegistry(n.t), paths)
		n.install(site.settings)
		n.flags = "--registry " + site.URL + "/site " + paths
	}},
}

// rarerSoundPulls are left to `make test-slow`.
var rarerSoundPulls = []soundPull{
	{"a CA that push was given as DER", func(n *pullingNode) {
		registry, _ := lab.StartTokenRegistry(n.t, n.cert, user, password)
		der := lab.Write(n.t, lab.Dir(n.t)+"/ca.der", string(n.cert.Certificate.Certificate[0]))

		pusher := n.sh.In(n.t).Set("HOME", lab.Dir(n.t))
		login(pusher, registry.Host)
		n.install(pushTo(pusher, registry, "--keep-paths --ca-file "+der).settings)
	}},
	{"serve with TLS", func(n *pullingNode) {
		settings := lab.Dir(n.t)
		serve(n.sh, "--settings", settings, "--tls-cert", n.cert.File, "--tls-key", n.cert.KeyFile)
		n.install(settings)
	}},
	{"a first mirror that is down", func(n *pullingNode) {
		n.install(n.plain.settings, "\n[host.", "\n[host.\"http://"+lab.FreeAddress(n.t)+"\"]\n[host.")
	}},
	{"a mirror that is slow to answer", func(n *pullingNode) {
		late := n.plain.Behind(n.t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if req.Method == http.MethodHead && strings.HasSuffix(req.URL.Path, "/agent/manifests/1") {
				time.Sleep(4 * time.Second) // A pull is looked into after three.
			}
			next.ServeHTTP(w, req)
		})
		n.install(n.plain.settings, n.plain.URL, late)
	}},
}

// requirePinnedAndPruned follows a load of bundle.tar.
func (n *pullingNode) requirePinnedAndPruned() {
	n.t.Helper()

	for _, name := range []string{quayAgent, n.byDigest} {
		if got, want := n.Status(name).GetId(), imageID(imageOf(n.sh, "bundle.tar", name)); got != want {
			n.t.Errorf("%s has the ID %q, want %s", name, got, want)
		}
	}

	listed := n.sh.Do(0, "ctr images ls | tail -n +2 | grep -v ^sha256:").Says("/etcd:3.6.5-0")
	for line := range strings.Lines(listed.Out) {
		if !strings.Contains(line, "io.cri-containerd.pinned=pinned") {
			n.t.Errorf("this is not pinned: %s", line)
		}
	}

	addOns := []string{"ghcr.io", "quay.io", n.Status(n.byDigest).GetId(), n.Status(quayAgent).GetId()}
	n.imgprep(0, "prune bundle.tar").Says("nothing to prune")
	n.imgprep(0, "prune less.tar").Says("removed   "+n.byDigest, "removed   "+quayAgent).Omits("kube-", "pause")
	n.sh.Do(0, "ctr images ls -q").Says("/etcd:3.6.5-0").Omits(addOns...)
}

func TestNodesThatPull(t *testing.T) {
	if !inSealedNetwork(t) {
		return
	}
	w := newPullWorld(t)

	sounds := soundPulls
	if lab.RunsSlowTests() {
		sounds = slices.Concat(soundPulls, rarerSoundPulls)
	}

	anyContainerd(t, lab.Containerd17, func(t *testing.T, binary string) {
		for _, broken := range brokenPulls {
			broken.run(t, w, binary)
		}

		for i, sound := range sounds {
			t.Run(sound.name, func(t *testing.T) {
				t.Parallel()
				n := w.newNode(t, lab.ContainerdOptions{Binary: binary})
				sound.setUp(n)

				if i == 0 || lab.RunsSlowTests() {
					n.preflight(0).Omits("pull-failed")
					n.Wipe()
				}
				n.load(0).Says("added").Omits("pull-failed")
				n.requirePinnedAndPruned()
			})
		}

		t.Run("a mirror that was mended, and pulls that are repeated", func(t *testing.T) {
			t.Parallel()
			n := w.newNode(t, lab.ContainerdOptions{Binary: binary})
			n.useOwnMirror().Put("registry.k8s.io/site/"+quayAgent, noiseImage(t, "amd64", "other"))
			n.load(1)

			n.install(n.plain.settings)
			n.load(0).Says("replaced   " + quayAgent)
			n.imgprep(0, "prune bundle.tar").Says("removed   quay.io/a/agent@")

			n.flags = lab.Write(t, lab.Dir(t)+"/always.yaml", initConfig+"nodeRegistration: {imagePullPolicy: Always}")
			n.preflight(0).Omits("pull-always")
			n.requirePinnedAndPruned()
		})

		t.Run("a login in the kubelet's config.json", func(t *testing.T) {
			t.Parallel()
			n := w.newNode(t, lab.ContainerdOptions{Binary: binary})
			n.install(n.private.settings)
			n.giveKubeletLogin(password)

			n.preflight(1).Says("neither kubeadm nor a pull of the sandbox (pause) image passes one")
			n.Wipe()
			n.load(0).Omits("pull-failed", password)
			if again := n.preflight(0); binary == lab.Containerd1 { // It has no pins, and cannot pull that image again.
				again.Says("pause:3.6", "until the kubelet deletes it")
			} else {
				again.Omits("pull-failed")
			}
			n.requirePinnedAndPruned()
		})
	})
}
