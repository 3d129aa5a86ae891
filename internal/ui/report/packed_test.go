package report

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
)

func TestPackedNamesTheFirstAndTheLastPart(t *testing.T) {
	written := bundle.Written{Files: []string{"b.tar.001", "b.tar.002", "b.tar.003"}, Size: 2048}
	l := &lock.Lock{Kubernetes: []string{"v1.33.4", "v1.34.3"}, Arch: []string{"amd64"}, Images: []lock.Entry{{}}}

	var out strings.Builder
	err := Printer{To: &out}.Packed(written, l, 0)

	want := "wrote b.tar.001 to b.tar.003: 1 image for Kubernetes v1.33.4, v1.34.3 (amd64), 2.0 KiB; " +
		"name cluster, ID 267cc7d18d0c\n"
	if err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
