package catalogue

import (
	"slices"
	"strings"
)

// installers have a controller apply YAML that is kept somewhere else, or is compiled into it.
var installers = append(apis{
	"addons.cluster.x-k8s.io/ClusterResourceSet", "addons.cluster.x-k8s.io/HelmChartProxy", "operator.cluster.x-k8s.io",
	"fleet.cattle.io/GitRepo", "fleet.cattle.io/HelmOp", "fleet.cattle.io/Bundle", "helm.cattle.io/HelmChart",
	"fluxcd.controlplane.io/FluxInstance", "fluxcd.controlplane.io/ResourceSet",
	"install.istio.io/IstioOperator", "sailoperator.io",
	"kappctrl.k14s.io/App", "packaging.carvel.dev/PackageInstall", "packaging.carvel.dev/PackageRepository",
	"olm.operatorframework.io/ClusterExtension", "operators.coreos.com/Subscription",
	"operators.coreos.com/ClusterServiceVersion",
	"operator.knative.dev", "operator.tekton.dev",
	// A package brings the packages that it depends on.
	"pkg.crossplane.io/Provider", "pkg.crossplane.io/Function", "pkg.crossplane.io/Configuration",
}, gitOps...)

var gitOps = apis{
	"argoproj.io/Application", "argoproj.io/ApplicationSet",
	"helm.toolkit.fluxcd.io/HelmRelease", "kustomize.toolkit.fluxcd.io/Kustomization",
}

// isInstallerResource takes a resource as a role's rule names it.
func isInstallerResource(group, resource string) bool {
	return slices.ContainsFunc(installers, func(api string) bool {
		ownGroup, kind, hasKind := strings.Cut(api, "/")
		return ownGroup == group && (!hasKind || isResourceOf(kind, resource))
	})
}

func doubtsOfInstallers(facts Facts) []Doubt {
	var doubts []Doubt
	for _, resource := range facts.Resources {
		if installers.has(resource.Group, resource.Kind) {
			doubts = append(doubts, Doubt{
				Subject: resource.String(), Pos: resource.Node.Pos(),
				What: resource.String() + " installs manifests from another source, which imgprep does not read",
				Fix:  "give that to --manifests or under charts, or its images to --images-from",
			})
		}
	}
	return doubts
}

// IsGitOps reports whether a kind is an installer of Flux's or Argo CD's, which can be followed.
func IsGitOps(group, kind string) bool { return gitOps.has(group, kind) }
