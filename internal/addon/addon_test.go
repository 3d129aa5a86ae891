package addon

import (
	"os"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/ref"
)

func requireNames(t *testing.T, uses []Use) {
	for _, use := range uses {
		if name, err := ref.Parse(use.Name); err != nil || name.String() != use.Name || use.Pos.Line < 1 {
			t.Errorf("%+v: %v", use, err)
		}
	}
}

func FuzzManifests(f *testing.F) {
	for _, file := range []string{"operator.yaml", "list.json"} {
		data, err := os.ReadFile("../../testdata/addons/" + file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var scan Scan
		if err := scan.Read("f", data); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
		requireNames(t, append(scan.Uses, scan.Suspects...))
	})
}

func FuzzList(f *testing.F) {
	f.Add([]byte("$ cat list\n- a:1 # one\n\"b:2\", quay.io/c/d\ndocker pull e\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		uses, err := ParseList("f", data)
		if err == nil && len(uses) == 0 {
			t.Error("neither a name nor an error")
		}
		requireNames(t, uses)
	})
}
