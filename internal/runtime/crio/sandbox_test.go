package crio

import (
	"os"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/runtime/cri/critest"
)

func TestSandboxFromCRI(t *testing.T) {
	if info := startHost(t).rt.Info(); info.Sandbox != sandbox || info.SandboxAssumed {
		t.Errorf("got %+v, want %s", info, sandbox)
	}
}

func TestSandboxIsAssumedIfNothingTellsIt(t *testing.T) {
	if input.Exists(defaultConfigFile) || input.Exists(defaultDropInDir) {
		t.Skip("this machine has settings for CRI-O")
	}
	server := critest.Start(t, critest.Config{Name: "cri-o", Version: "1.28.0"})

	rt, err := New(t.Context(), dial(t, server), t.TempDir())
	must(t, err)

	if info := rt.Info(); info.Sandbox != "registry.k8s.io/pause:3.9" || !info.SandboxAssumed {
		t.Errorf("got %+v, want the release's default", info)
	}
}

func TestConfiguredSandbox(t *testing.T) {
	const long = "crio --config=crio.conf --config-dir=conf.d"
	pauseImage := func(name string) string { return "[crio.image]\npause_image = '" + name + "'\n" }

	cases := []struct {
		name        string
		commandLine string
		files       map[string]string
		want        string
	}{
		{name: "no file", commandLine: long},
		{
			name: "the file, in full form", commandLine: long,
			files: map[string]string{"crio.conf": pauseImage("lab/pause:1")},
			want:  "docker.io/lab/pause:1",
		},
		{
			name: "the last drop-in that sets it", commandLine: "crio -c crio.conf -d conf.d",
			files: map[string]string{
				"crio.conf":      pauseImage("a.io/pause:1"),
				"conf.d/10.conf": pauseImage("a.io/pause:2"),
				"conf.d/20.conf": pauseImage("a.io/pause:3"),
				"conf.d/30.conf": "[crio.runtime]\nlog_level = 'info'\n",
			},
			want: "a.io/pause:3",
		},
		{
			name: "the flag beats the files", commandLine: long + " --pause-image a.io/pause:4",
			files: map[string]string{"crio.conf": pauseImage("a.io/pause:1")},
			want:  "a.io/pause:4",
		},
		{
			name: "a file that cannot be parsed", commandLine: long,
			files: map[string]string{"crio.conf": pauseImage("a.io/pause:1"), "conf.d/10.conf": "[crio"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(t, os.Mkdir("conf.d", 0o755))
			for path, content := range c.files {
				must(t, os.WriteFile(path, []byte(content), 0o644))
			}

			if got := configuredSandbox(process.Process{Args: strings.Fields(c.commandLine)}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
