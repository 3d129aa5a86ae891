package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/verdict"
)

// Two sandbox images that every bundle of v1.34.3 holds, and that are not the default of a containerd 2.
const (
	oldSandbox = "registry.k8s.io/pause:3.6"
	newSandbox = "registry.k8s.io/pause:3.9"
)

const checkBundle = "imgprep check --bundle bundle.tar"

// containerd2 is the one that the tests of its config run on. Its releases differ in how they read that.
var containerd2 = cmp.Or(os.Getenv("IMGPREP_CONTAINERD2"), lab.Containerd2)

// configFunctions are for scripts that edit a containerd's config in its directory.
const configFunctions = `
	sandbox() { printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "%s"\n' "$1"; }
	imports() { sed -i "1i imports = ['$2']" "$1"; }
	old=` + oldSandbox + ` new=` + newSandbox + "\n"

func editConfig(sh *lab.Shell, c *lab.Containerd, script string) {
	sh.T.Helper()
	sh.Do(0, "cd %s; %s%s", c.Dir, configFunctions, script)
}

func reportedSandbox(sh *lab.Shell) string {
	sh.T.Helper()
	return decode[verdict.Verdict](sh.T, sh.Do(0, checkBundle+" -o json")).Nodes[0].Sandbox
}

// requireRunsWith has the daemon itself confirm its sandbox image: containerd 2 pins that when it learns of it.
func requireRunsWith(sh *lab.Shell, c *lab.Containerd, sandbox string) {
	sh.T.Helper()

	sh.Do(0, "ctr images label %s io.cri-containerd.pinned=", sandbox)
	c.Await(sh.T, func() bool {
		return strings.Contains(sh.Do(0, "ctr images ls name==%s", sandbox).Out, "pinned=pinned")
	})
}

func TestSandboxImageChangedWithoutARestart(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	cases := []struct{ name, before, edit string }{
		{
			name: "in the config",
			edit: `sed -i "s|$old|$new|" config.toml`,
		},
		{
			name:   "in a relative import",
			before: `sandbox $old >a.toml; imports config.toml a.toml`,
			edit:   `sandbox $new >a.toml`,
		},
		{
			name:   "in a nested import",
			before: `mkdir d; sandbox $old | tee d/a >d/b; imports config.toml d/a; imports d/a b`,
			edit:   `sandbox $new >d/b`,
		},
		{
			name:   "an old file is moved under a glob",
			before: `mkdir d; sandbox $new >spare; imports config.toml 'd/*.toml'`,
			edit:   `mv spare d/a.toml`,
		},
		{
			name:   "a file under a glob is deleted",
			before: `mkdir d; sandbox $new >d/a.toml; sandbox $old >d/b.toml; imports config.toml "$PWD/d/*.toml"`,
			edit:   `rm d/b.toml`,
		},
		{
			name:   "a backup is restored with its times",
			before: `sed "s|$old|$new|" config.toml >backup`,
			edit:   `cp -p backup config.toml`,
		},
		{
			name:   "a link is turned to an old file",
			before: `sandbox $old >old; sandbox $new >new; ln -s old a.toml; imports config.toml a.toml`,
			edit:   `ln -sf new a.toml`,
		},
	}
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			sh := sh.In(t)
			c := start(sh, lab.ContainerdOptions{Binary: containerd2, Sandbox: oldSandbox})
			editConfig(sh, c, test.before)
			c.Restart()

			// A registry's settings are no change of the sandbox image.
			c.Hosts("example.com", "")
			sh.Do(0, "imgprep load").Says("ready:")

			editConfig(sh, c, test.edit)
			requireRunsWith(sh, c, oldSandbox)
			sh.Do(1, checkBundle).Says("error[sandbox-changed]", "restart containerd")
			sh.Do(1, "imgprep load").Refuses("restart containerd")
			sh.Do(0, "%s --sandbox-image %s", checkBundle, oldSandbox)
			sh.Do(0, "imgprep load --sandbox-image %s", oldSandbox).Says("ready:")

			c.Restart()
			if got := reportedSandbox(sh); got != newSandbox {
				t.Fatalf("after the restart, the sandbox image is %s", got)
			}
			requireRunsWith(sh, c, newSandbox)
		})
	}
}

func TestConfigThatNoLongerParses(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	c := start(sh, lab.ContainerdOptions{Binary: containerd2, Sandbox: oldSandbox})
	sh.Do(0, "imgprep load")

	editConfig(sh, c, "echo '[' >>config.toml")

	sh.Do(1, checkBundle).Says("error[sandbox-changed]")
}

func TestDefaultDropInDirectory(t *testing.T) {
	t.Parallel()

	// Only imgprep sees the directory etc as /etc/containerd.
	const check = "unshare --mount sh -ec 'mount --bind etc /etc/containerd; " + checkBundle + "'"

	sh, _ := packed(t, small)
	sh.Do(0, "mkdir -p etc/conf.d")
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	sh.Do(0, "imgprep load")
	sh.Do(0, check)

	sh.Do(0, "%s sandbox $new >etc/conf.d/a.toml", configFunctions)
	sh.Do(1, check).Says("/etc/containerd/conf.d/a.toml changed after")
}

func TestContainerd1TellsItsSandboxImage(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	for _, binary := range []string{lab.Containerd1, lab.Containerd17} {
		c := start(sh, lab.ContainerdOptions{Binary: binary, Sandbox: oldSandbox})
		editConfig(sh, c, `sed -i "s|$old|$new|" config.toml`)

		sh.Do(0, "imgprep load").Says("ready:")
		if got := reportedSandbox(sh); got != oldSandbox {
			t.Errorf("%s: the sandbox image is %s", binary, got)
		}
	}
}

// applySettings gives a config another version, and no settings of CRI but those that are labelled for it.
func applySettings(t *testing.T, c *lab.Containerd, version int, settings []publish.Setting) {
	t.Helper()
	label := fmt.Sprintf("version = %d", version)

	config, _, _ := strings.Cut(lab.Read(t, c.ConfigFile()), "[plugins.")
	config = strings.Replace(config, "version = 2", label, 1)
	config += fmt.Sprintf(privateCNI[version], c.Dir)

	for _, setting := range settings {
		if strings.Contains(setting.For, label) {
			config += strings.ReplaceAll(setting.Lines, "/etc/containerd", c.Dir) + "\n"
		}
	}
	lab.Write(t, c.ConfigFile(), config)
}

// privateCNI keeps a daemon out of the host's /etc/cni.
var privateCNI = map[int]string{
	2: "[plugins.'io.containerd.grpc.v1.cri'.cni]\nconf_dir = '%s/cni'\n",
	3: "[plugins.'io.containerd.cri.v1.runtime'.cni]\nconf_dir = '%s/cni'\n",
}

func TestPrintedSettingsGoByTheConfigsVersion(t *testing.T) {
	t.Parallel()

	const mirrors = `[plugins."io.containerd.grpc.v1.cri".registry.mirrors."example.com"]
		endpoint = ["http://127.0.0.1:1"]`

	sh, registry := packed(t, small)
	push := "imgprep push bundle.tar " + registry.URL + "/inside"
	sh.Do(0, "%s", push).Says("# first remove any registry.mirrors")
	settings := decode[publish.Published](t, sh.Do(0, "%s -o json", push)).Settings
	sandbox := registry.Host + "/inside/pause:3.10.1"

	cases := []struct {
		binary  string
		version int
	}{{lab.Containerd1, 2}, {lab.Containerd17, 2}, {containerd2, 2}, {containerd2, 3}}
	for _, test := range cases {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			sh := sh.In(t)
			c := start(sh, lab.ContainerdOptions{Binary: test.binary})
			applySettings(t, c, test.version, settings)
			c.Restart()
			sh.Do(1, checkBundle).Says("the sandbox (pause) image " + sandbox + " is missing")

			if test.version == 2 {
				lab.Write(t, c.ConfigFile(), lab.Read(t, c.ConfigFile())+mirrors)
				c.NoCRI = true
				c.Restart()
				sh.Do(2, checkBundle).Refuses("does not serve CRI")
			}
		})
	}
}
