package addon

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/catalogue"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file sets aside the objects of Flux and Argo CD, to be followed.

// setsAside reports whether an object is left to whoever follows it.
func (w *walker) setsAside(o object, node yamldoc.Node) bool {
	if o.isInner || o.mayNotRun || w.searchesInstallers {
		return false
	}

	isConfigMap := o.kind == "ConfigMap" && !o.isCustom
	if isConfigMap || o.group == "source.toolkit.fluxcd.io" || o.group == "source.extensions.fluxcd.io" {
		w.Referenced = append(w.Referenced, node)
	}
	if !catalogue.IsGitOps(o.group, o.kind) {
		return false
	}
	w.Installers = append(w.Installers, node)
	return true
}

func (s *Scan) searchInstaller(node yamldoc.Node) {
	w := walker{Scan: s, searchesInstallers: true}
	_ = w.walk(node, place{}) // It is a doubt anyway.
}

// AddUnfollowed takes as optional the images in an installer's own settings. The caller doubts it.
func (s *Scan) AddUnfollowed(installer yamldoc.Node) {
	var own Scan
	own.searchInstaller(installer)
	s.Cover = slices.Concat(s.Cover, own.Uses, own.Cover)
}

// mayBeAbsent reports whether something that could not be followed is named after an API group. That is a doubt
// already, and its resources need none of their own.
func (c *cluster) mayBeAbsent(group string) bool {
	plain := strings.NewReplacer("-", "")
	return slices.ContainsFunc(c.absent, func(name string) bool {
		return containsAny(plain.Replace(name), namesOfGroup(plain.Replace(group))...)
	})
}
