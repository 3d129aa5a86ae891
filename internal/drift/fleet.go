package drift

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

// fleet is what is worked out once for all nodes: the plan's indexes, and what only the nodes together show.
type fleet struct {
	Options
	want *demand.Set

	// byKey and byRepo have each demand under its own name, and under those that push gave it.
	byKey     map[string]*demand.Demand
	byRepo    map[string][]plannedName
	byProgram map[string][]*demand.Demand
	// namespaces has the names of the plan's workloads, by the namespace that they state.
	namespaces map[string][]string

	// asked has the keys of the names that pods ask for, and seen the plan's workloads that have a pod.
	asked map[string]bool
	seen  map[lock.Workload]bool
	// laggingKubelet is the version of a control-plane node that is older than the plan, or empty.
	laggingKubelet string
}

// plannedName is one of the names that a pod may rightly run a demanded image by.
type plannedName struct {
	ref.Name
	want *demand.Demand
}

func newFleet(want *demand.Set, states []*node.State, o Options) *fleet {
	f := &fleet{
		Options:    o,
		want:       want,
		byKey:      map[string]*demand.Demand{},
		byRepo:     map[string][]plannedName{},
		byProgram:  map[string][]*demand.Demand{},
		namespaces: map[string][]string{},
		asked:      map[string]bool{},
		seen:       map[lock.Workload]bool{},
	}

	for i := range want.Images {
		f.addDemand(&want.Images[i])
	}
	for _, state := range states {
		f.addNode(state)
	}
	return f
}

func (f *fleet) addDemand(want *demand.Demand) {
	for _, name := range append([]string{want.Name}, want.Pushed...) {
		planned := plannedName{Name: ref.Split(name), want: want}
		f.byKey[planned.Key()] = want
		f.byRepo[planned.Repo] = append(f.byRepo[planned.Repo], planned)
	}

	program := ref.Split(want.Name).Program()
	f.byProgram[program] = append(f.byProgram[program], want)

	for _, workload := range want.Workloads {
		f.namespaces[workload.Namespace] = append(f.namespaces[workload.Namespace], workload.Name)
	}
}

func (f *fleet) addNode(state *node.State) {
	if state.Role == resolver.ControlPlane && f.isBeforePlan(state.Kubelet) {
		f.laggingKubelet = state.Kubelet
	}

	for _, container := range state.Containers {
		f.asked[ref.Split(container.Image).Key()] = true

		for _, workload := range f.namespaces[container.Namespace] {
			if isOfWorkload(container, workload) {
				f.seen[lock.Workload{Namespace: container.Namespace, Name: workload}] = true
			}
		}
	}
}

// isBeforePlan reports whether a kubelet is older than the plan's first version.
func (f *fleet) isBeforePlan(kubelet string) bool {
	version, err := release.ParsePackaged(kubelet)
	if err != nil || f.want.AddOnsOnly { // Add-ons bring no upgrade.
		return false
	}

	planned, err := release.ParseVersion(f.want.FirstKubernetes())
	return err == nil && version.Cmp(planned.Core()) < 0
}

// isOfWorkload goes by a pod's owner. Where the source does not tell that, the pod's name has to do.
func isOfWorkload(container node.Container, workload string) bool {
	if container.Owner != "" {
		return container.Owner == workload
	}

	rest, found := strings.CutPrefix(container.Pod, workload)
	return found && (rest == "" || rest[0] == '-')
}

// isMeantToRun reports whether a container does the job of an add-on, and is not of the user's own workload.
func (f *fleet) isMeantToRun(container node.Container, want *demand.Demand) bool {
	return slices.ContainsFunc(want.Workloads, func(workload lock.Workload) bool {
		inItsNamespace := workload.Namespace != "" && workload.Namespace == container.Namespace
		if isOfWorkload(container, workload.Name) {
			return inItsNamespace || workload.Namespace == ""
		}

		// The workload may have another name in this cluster, as a chart's has in each release.
		return inItsNamespace && workload.Namespace != "default" && !f.seen[workload]
	})
}

// isOfPlannedPod reports whether a container is in a pod of a workload that states its namespace.
func (f *fleet) isOfPlannedPod(container node.Container) bool {
	isOwner := func(workload string) bool { return isOfWorkload(container, workload) }
	return container.Namespace != "" && slices.ContainsFunc(f.namespaces[container.Namespace], isOwner)
}
