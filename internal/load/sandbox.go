package load

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/resolver"
)

// findSandbox asks the judge which image that is, so that the load provides the one that the verdict demands.
func (l *loader) findSandbox(ctx context.Context) (err error) {
	state := &node.State{Info: l.node}
	if !l.node.TellsSandbox() { // Its pods may.
		if state, err = l.rt.State(ctx); err != nil {
			return err
		}
	}

	l.sandbox = l.want.SandboxOf(state)
	if l.sandbox.IsProved() {
		l.node.Sandbox, l.node.SandboxAssumed, l.node.SandboxChanged = l.sandbox.Name, false, ""
	}

	if stated := l.want.StatedSandbox; stated != "" && stated != l.sandbox.Name {
		l.warn("--sandbox-image is ignored: this node's %s uses %s", l.node.Runtime, l.sandbox.Name)
	}
	return nil
}

func (l *loader) isSandbox(name ref.Name) bool { return name.Key() == ref.Split(l.sandbox.Name).Key() }

// aliasSandbox gives a bundled pause image the name of a sandbox image that neither the bundle nor the node has.
func (l *loader) aliasSandbox(ctx context.Context) error {
	isBundled := slices.ContainsFunc(l.candidates, func(img candidate) bool { return l.isSandbox(img.Ref) })
	if !l.opts.AliasSandbox || isBundled {
		return nil
	}

	sandbox := ref.Split(l.sandbox.Name)
	alias, hasPause := l.bundledPause()
	if !hasPause || l.sandbox.Name == "" || sandbox.Digest != "" {
		l.warn("--alias-sandbox is ignored: it needs a pause image in %s, and a sandbox image that is named by its tag",
			l.name)
		return nil
	}

	answer, err := l.rt.Prove(ctx, l.sandbox.Name)
	if err != nil {
		return err
	}

	// The load restores the content of an alias that an earlier one made.
	isRestored := slices.ContainsFunc(l.candidates, func(img candidate) bool { return img.Is(answer.Image) })
	if answer.Image == nil || (answer.Image.Incomplete && !isRestored) {
		alias.aliasOf = alias.Name()
		alias.Ref, alias.Pin = sandbox, true
		l.candidates = append(l.candidates, alias)
	}
	return nil
}

// bundledPause returns kubeadm's own pause image, or else any runtime's.
func (l *loader) bundledPause() (candidate, bool) {
	for _, component := range []resolver.Component{resolver.Pause, resolver.Sandbox} {
		for _, img := range l.candidates {
			if img.component == component {
				return img, true
			}
		}
	}
	return candidate{}, false
}
