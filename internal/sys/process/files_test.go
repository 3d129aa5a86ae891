package process

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyTheSameRootIsLikeSelf(t *testing.T) {
	root := map[string]string{
		"status":       "Uid:\t0\t0\t0\t0\nGid:\t0\t0\t0\t0\nCapEff:\t01ff\n",
		"uid_map":      "         0          0 4294967295\n",
		"attr/current": "unconfined\n",
	}
	remapped := map[string]string{"uid_map": "0 1000 1\n"}
	user := map[string]string{"status": "Uid:\t7\t7\t7\t7\nGid:\t0\t0\t0\t0\nCapEff:\t01ff\n"}

	for name, c := range map[string]struct {
		self, other map[string]string
		want        bool
	}{
		"both root":         {want: true},
		"a rootless daemon": {other: remapped},
		"both rootless":     {self: remapped, other: remapped},
		"not root":          {self: user},
		"neither root":      {self: user, other: user},
		"another label":     {other: map[string]string{"attr/current": "system_u:system_r:container_runtime_t:s0"}},
	} {
		proc := t.TempDir()
		for dir, changes := range map[string]map[string]string{"self": c.self, "42": c.other} {
			files := maps.Clone(root)
			maps.Copy(files, changes)
			writeProcFiles(t, filepath.Join(proc, dir), files)
		}

		if got := procFS(proc).isRootLikeSelf(42); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func writeProcFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()

	if err := os.MkdirAll(filepath.Join(dir, "attr"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
