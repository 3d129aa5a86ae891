// Package app holds imgprep's workflows. Each takes typed options and returns a result for the
// caller to print. Notes, warnings and progress go to the console that is handed in.
package app

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/detect"
	"github.com/imgprep/imgprep/internal/sys/disk"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/ui/console"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/preflight"
)

// App is what the workflows need of the world around them.
type App struct {
	Files   *input.Reader
	Console *console.Console
	// StateDir is the default of RuntimeOptions.
	StateDir string

	// These look at this host. Tests replace them.
	OpenRuntime func(context.Context, detect.Options) (runtime.Runtime, error)
	ReadHost    func(context.Context) (*preflight.Host, error)
	ProofHost   func() verdict.Host

	// pipedKeys has the keys that came through a pipe, which can be read only once, by its path.
	pipedKeys map[string]*bundle.PublicKeys
}

// New returns an App that works on this host.
func New(stdin io.Reader, stderr *console.Console) *App {
	return &App{
		Files:       input.NewReader(stdin),
		Console:     stderr,
		StateDir:    DefaultStateDir,
		OpenRuntime: detect.Open,
		ReadHost:    preflight.ReadHost,
		ProofHost:   sync.OnceValue(thisHost),
		pipedKeys:   map[string]*bundle.PublicKeys{},
	}
}

func thisHost() verdict.Host {
	return verdict.Host{Kubelet: kubelet.OfHost(), MeasureDisk: disk.Measure, AskKubelet: kubelet.HostVersion}
}

// UsageError is a mistake on the command line, to which the caller adds the command's usage.
type UsageError struct {
	error
}

// UsageErrorf is fmt.Errorf for a UsageError.
func UsageErrorf(format string, args ...any) error {
	return &UsageError{fmt.Errorf(format, args...)}
}
