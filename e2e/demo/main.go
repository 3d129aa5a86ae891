// Command demo goes through list, pack, load and check with no internet: against a registry on
// loopback that holds stand-in images, and a private containerd.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/imgprep/imgprep/e2e/lab"
)

// demo stands in for a test.
type demo struct{ cleanups []func() }

func (*demo) Helper()                            {}
func (*demo) Context() context.Context           { return context.Background() }
func (d *demo) Cleanup(f func())                 { d.cleanups = append(d.cleanups, f) }
func (d *demo) Skipf(format string, args ...any) { d.Fatalf(format, args...) }

func (d *demo) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "demo: "+format+"\n", args...)
	d.end()
	os.Exit(1)
}

func (d *demo) end() {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
}

func main() {
	d := &demo{}
	defer d.end()
	imgprep, err := lab.Build(d.Context(), lab.Dir(d))
	lab.Check(d, err)
	registry := lab.StartRegistry(d)
	registry.Fill("v1.34.3", lab.Synthetic(d, 1<<20))
	shell := lab.NewShell(d, imgprep).Mirror(registry.URL).On(lab.StartContainerd(d, lab.ContainerdOptions{Binary: lab.Containerd1}))
	for _, step := range []struct {
		command string
		exit    int
	}{
		{"imgprep list --k8s v1.34.3", 0},
		{"imgprep pack --k8s v1.34.3 -o bundle.tar", 0},
		{"imgprep check --bundle bundle.tar", 1},
		{"imgprep load", 0},
		{"imgprep check --bundle bundle.tar", 0},
	} {
		fmt.Printf("$ %s\n%s(exit %d)\n\n", step.command, shell.Do(step.exit, "%s 2>&1", step.command).Out, step.exit)
	}
}
