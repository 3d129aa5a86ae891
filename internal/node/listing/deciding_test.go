package listing_test

import (
	"slices"
	"testing"
)

// savedList is one command's output on a node that has only app, and the rows that other adds to it.
type savedList struct{ command, onlyApp, other string }

func (l savedList) without(prompt string) string { return prompt + l.command + "\n" + l.onlyApp }
func (l savedList) with(prompt string) string    { return l.without(prompt) + l.other }

func recordOf(repository, tag string) string {
	return `{"Repository":"` + repository + `","Tag":"` + tag + `"}` + "\n"
}

// listsByStore has every form of a whole list: the kubelet's, then podman's, then Docker's.
func listsByStore() [][]savedList {
	const template = " --format '{{.Repository}}:{{.Tag}}'"
	ctrsOther := ctrRow(other, "1 MiB linux/amd64 "+managed)

	formsOf := func(command, header string) []savedList {
		return []savedList{
			{command, header + appRow, otherRow},
			{command + " --format json", recordOf("quay.io/app", "1"), recordOf("quay.io/other", "1")},
			{command + template, app + "\n", other + "\n"},
			{command + template + " | sort", app + "\n", other + "\n"},
		}
	}
	kubelets := append(formsOf("nerdctl -n k8s.io images", nerdctlHeader),
		savedList{"crictl images", crictlHeader + appRow, otherRow},
		savedList{"ctr -n k8s.io i ls", criTable, ctrsOther},
		savedList{"ctr -n k8s.io i ls | sudo tee f", criTable, ctrsOther},
		savedList{"ctr -n k8s.io i ls -q", app + "\n", other + "\n"},
		savedList{"ctr -n k8s.io i ls -q | tee f", app + "\n", other + "\n"},
	)
	return [][]savedList{kubelets, formsOf("podman images", dockerHeader), formsOf("docker images", dockerHeader)}
}

func wantOther(t *testing.T, file string, want bool) {
	t.Helper()
	states, _ := read(t, file)
	wantEqual(t, file, slices.Contains(tags(states[0]), other), want)
}

func TestTheLaterListOfAStoreDecides(t *testing.T) {
	for _, prompt := range []string{"$ ", "(⎈|admin@kubernetes:default) root@n1:~# "} {
		for _, lists := range listsByStore() {
			for _, earlier := range lists {
				for _, later := range lists {
					wantOther(t, earlier.with(prompt)+later.without(prompt), false)
					wantOther(t, earlier.without(prompt)+later.with(prompt), true)
				}
			}
		}
	}
}

func TestTheStoreNearerToTheKubeletDecides(t *testing.T) {
	stores := listsByStore()
	for i, lists := range stores {
		for _, near := range lists {
			for _, far := range slices.Concat(stores[i+1:]...) {
				wantOther(t, near.without("$ ")+far.with("$ "), false)
				wantOther(t, far.with("$ ")+near.without("$ "), false)
				wantOther(t, near.with("$ ")+far.without("$ "), true)
				wantOther(t, far.without("$ ")+near.with("$ "), true)
			}
		}
	}
}

func TestRowsThatMayBeOnlyAPartDoNotDecide(t *testing.T) {
	const nerdctl = "nerdctl -n k8s.io images --format "
	parts := []savedList{
		{command: "ctr -n k8s.io i ls -q | awk /app/", onlyApp: app + "\n"},
		{command: "ctr -n k8s.io i ls -q | sort | rg app", onlyApp: app + "\n"},
		{command: "crictl images -o json | jq -r '.images[0].repoTags[]'", onlyApp: app + "\n"},
		{command: nerdctl + "json | jq -c 'select(.Tag)'", onlyApp: recordOf("quay.io/app", "1")},
		{command: nerdctl + "'{{.Repository}}@{{.Digest}}'", onlyApp: "quay.io/app@" + digest + "\n"},
		{command: "docker images --format '{{.Repository}} {{.Size}}'", onlyApp: "quay.io/app 1MB\n"},
	}
	for _, whole := range slices.Concat(listsByStore()...) {
		for _, part := range parts {
			wantOther(t, whole.with("$ ")+part.without("$ "), true)
		}
	}
}
