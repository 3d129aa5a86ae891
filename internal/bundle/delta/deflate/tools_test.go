//go:build tools

package deflate

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestGNUGzipIsPredicted(t *testing.T) {
	for level := 1; level <= 9; level++ {
		checkProgram(t, "gzip", "-n", fmt.Sprint(-level))
	}
}

func TestGo127IsPredicted(t *testing.T) {
	lab.Slow(t)
	for _, level := range []string{"-1", "1", "5", "7", "8", "9"} {
		checkProgram(t, "gzip-go1.27", "-level", level)
	}
}

// checkProgram has a program compress a part of a real kubeadm.
func checkProgram(t *testing.T, name string, args ...string) {
	t.Run(fmt.Sprint(args), func(t *testing.T) {
		plain := readFile(t, lab.KubeadmBinary(t, "1.34.3"))[10<<20:][:3<<20]

		cmd := exec.CommandContext(t.Context(), lab.Tool(t, name), args...)
		cmd.Stdin = bytes.NewReader(plain)
		file, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}

		const headerSize, trailerSize = 10, 8
		checkPredicted(t, file[headerSize:len(file)-trailerSize], plain)
	})
}
