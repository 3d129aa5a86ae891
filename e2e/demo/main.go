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

// step is a command, and the exit code that it must give.
type step struct {
	command string
	exit    int
}

var steps = []step{
	{command: "imgprep list --k8s v1.34.3", exit: 0},
	{command: "imgprep pack --k8s v1.34.3 -o bundle.tar", exit: 0},
	{command: "imgprep check --bundle bundle.tar", exit: 1},
	{command: "imgprep load", exit: 0},
	{command: "imgprep check --bundle bundle.tar", exit: 0},
}

func main() {
	d := &demo{}
	defer d.cleanUp()

	imgprep, err := lab.Build(d.Context(), lab.Dir(d))
	lab.Check(d, err)

	registry := lab.StartRegistry(d)
	registry.Fill("v1.34.3", lab.Synthetic(d, 1<<20))
	containerd := lab.StartContainerd(d, lab.ContainerdOptions{Binary: lab.Containerd1})
	shell := lab.NewShell(d, imgprep).Mirror(registry.URL).On(containerd)

	for _, s := range steps {
		result := shell.Do(s.exit, "%s 2>&1", s.command)
		fmt.Printf("$ %s\n%s(exit %d)\n\n", s.command, result.Out, result.Code)
	}
}

// demo is a lab.T for a program that is not a test.
type demo struct {
	cleanups []func()
}

func (*demo) Helper() {}

func (*demo) Context() context.Context {
	return context.Background()
}

func (d *demo) Cleanup(f func()) {
	d.cleanups = append(d.cleanups, f)
}

// Skipf fails, since a demo that did not run has shown nothing.
func (d *demo) Skipf(format string, args ...any) {
	d.Fatalf(format, args...)
}

func (d *demo) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "demo: "+format+"\n", args...)
	d.cleanUp()
	os.Exit(1)
}

func (d *demo) cleanUp() {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
}
