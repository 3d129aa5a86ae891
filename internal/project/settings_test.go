package project

import (
	"os"
	"strings"
	"testing"
)

func FuzzProject(f *testing.F) {
	data, err := os.ReadFile("../../testdata/format1/" + FileName)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Add([]byte("K8s: [1.30, v1.31.0]\nno-cover: yes\nimage:\n- a\n- b,c\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse("f", data); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
