package filediff

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// fixtures are patches in testdata that every release must apply. Never make them again.
// Each applies to the result of an earlier one, or to nothing. The programs are testdata/program, built by Go 1.26.
var fixtures = []struct {
	name, base string
	kind       byte
	size       int
	sha256     string
}{
	{
		"stored", "", kindStored, 40,
		"c1fc9ab02f7968e22581a1f9cf7cb6b4dd7f3201fe7b70758f6031920e2e3a98",
	},
	{
		"same", "stored", kindSame, 40,
		"c1fc9ab02f7968e22581a1f9cf7cb6b4dd7f3201fe7b70758f6031920e2e3a98",
	},
	{
		"compressed", "", kindCompressed, 1644,
		"66cdc541ee5d328bbbb508aa73918bbd95fb612dd0a985ad8f15b4b335fe0675",
	},
	{
		"generic", "compressed", kindGeneric, 1637,
		"41935d7b9846f96644d824f730fd915061455a94f771cb2b929776b10d043fa0",
	},
	{
		"amd64-pie", "", kindGo, 1311022,
		"7278673c9db9193fc0751b7771075191c1f4eea8d437acf96e00936ad8f2d48e",
	},
	{
		"amd64-pie-newer", "amd64-pie", kindGo, 1311022,
		"d0a3fa01b7b00ab8a36aecd52744c3d36a1041b63564517d513bc8f23eca8f57",
	},
	{
		"arm64", "amd64-pie", kindGo, 1245346,
		"24a171b6206baf9135e0deb00c00c38570e8e821b85d8b866ecf085f5b1c8301",
	},
	{
		"arm64-newer", "arm64", kindGo, 1245346,
		"cce01b31b00486b3b8b28034bbf81b65de4c690502eb130febb5a1e1fa6440ac",
	},
	{
		"noise-and-marker", "amd64-pie", kindGo, 1312026,
		"2e720a7ab8101732debc1b115f40577a1ae65acff443b82dbfd10963c70dad94",
	},
}

func TestReleasedPatchesApply(t *testing.T) {
	files := map[string][]byte{}
	for _, f := range fixtures {
		patch, err := os.ReadFile(filepath.Join("testdata", f.name+".patch"))
		if err != nil {
			t.Fatal(err)
		}
		files[f.name], err = apply(t.Context(), patch, files[f.base], f.size)
		if sum := fmt.Sprintf("%x", sha256.Sum256(files[f.name])); err != nil || sum != f.sha256 || patch[0] != f.kind {
			t.Fatalf("%s, of kind %d, gives %s: %v", f.name, patch[0], sum, err)
		}
	}

	// They are real programs of both architectures, so they try the encoder too.
	for _, name := range []string{"amd64-pie", "arm64"} {
		if patch := roundTrip(t, files[name], files[name+"-newer"]); len(patch) > 3000 {
			t.Errorf("%s: a patch of %d bytes", name, len(patch))
		}
	}
}
