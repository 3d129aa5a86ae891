package listing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/node/listing"
)

const nerdctlHeader = "REPOSITORY TAG IMAGE ID CREATED PLATFORM SIZE BLOB SIZE\n"

var criTable = ctrHeader + ctrRow(app, "1 MiB linux/amd64 "+managed)

// savedList is one command's output on a node that has only app, and the row that other adds to it.
type savedList struct{ command, onlyApp, other string }

func (l savedList) without() string { return "$ " + l.command + "\n" + l.onlyApp }
func (l savedList) with() string    { return l.without() + l.other }

func recordOf(repository string) string {
	return `{"Repository":"` + repository + `","Tag":"1"}` + "\n"
}

// wholeLists has every form of a whole list, by the runtime whose store it shows. That of crictl is any.
func wholeLists() map[string][]savedList {
	const template = " --format '{{.Repository}}:{{.Tag}}'"

	formsOf := func(command, header string) []savedList {
		return []savedList{
			{command, header + appRow, otherRow},
			{command + " --format json", recordOf("quay.io/app"), recordOf("quay.io/other")},
			{command + template + " | sort", app + "\n", other + "\n"},
		}
	}
	return map[string][]savedList{
		"":      {{"crictl images", crictlHeader + appRow, otherRow}, {"cat saved.txt", app + "\n", other + "\n"}},
		"cri-o": formsOf("podman images", dockerHeader),
		"containerd": append(formsOf("nerdctl -n k8s.io images", nerdctlHeader),
			savedList{"ctr -n k8s.io i ls | sudo tee f", criTable, ctrRow(other, "1 MiB linux/amd64 "+managed)},
			savedList{"ctr -n k8s.io i ls -q", app + "\n", other + "\n"},
		),
		"docker": formsOf("docker images", dockerHeader),
	}
}

func everyWholeList() []savedList {
	var all []savedList
	for _, lists := range wholeLists() {
		all = append(all, lists...)
	}
	return all
}

// refusal returns the error for a file, where app and other are planned, or "".
func refusal(file string, runtimes ...string) string {
	reader := listing.Reader{Runtimes: runtimes, Planned: []string{app, other, "quay.io/app@" + digest}}

	err := reader.Read("f", []byte(file))
	if err == nil {
		_, _, err = reader.States()
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func wantRefusal(t *testing.T, file, want string, runtimes ...string) {
	t.Helper()
	if got := refusal(file, runtimes...); !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Errorf("%q on %q: got the error %q, want %q", file, runtimes, got, want)
	}
}

func TestAListOfAnotherStoreProvesNothing(t *testing.T) {
	for stated, runtime := range map[string]string{
		"containerd@2.1.4": "containerd", "crio": "cri-o", "docker": "docker", "cri-dockerd@0.3": "docker",
	} {
		for store, lists := range wholeLists() {
			for _, list := range lists {
				if store == "" || store == runtime {
					wantRefusal(t, list.with(), "", stated)
					continue
				}

				wantRefusal(t, list.with(), "contains no image", stated)
				wantRefusal(t, list.with(), "", stated, store)
				wantRefusal(t, list.with()+"$ crictl images\n"+crictlHeader+appRow, "", stated)
			}
		}
	}
}

func TestContainersOfAnotherStoreProveNothing(t *testing.T) {
	wantRefusal(t, "$ docker ps\n9c5498675433 "+app+" /app Up k8s_a_b_c_d_0", "contains no image", "containerd")
}

func TestAListWithoutItsCommandCountsWithANote(t *testing.T) {
	for file, isNoted := range map[string]bool{
		app: true, dockerHeader + appRow: true, nerdctlHeader + appRow: true,
		crictlHeader + appRow: false, criTable: false, "$ docker images\n" + appRow: false,
	} {
		states, notes := read(t, file)

		wantEqual(t, file+": tags", tags(states[0]), []string{app})
		wantEqual(t, file+": noted", slices.ContainsFunc(notes, isUnknownStoreNote), isNoted)
	}
}

func TestAListWhoseStoreIsOpenIsRefused(t *testing.T) {
	const (
		chained = "cannot tell which of the commands on line 4 printed this list"
		earlier = "$ crictl images\n" + crictlHeader + appRow
		tables  = nerdctlHeader + appRow + nerdctlHeader
	)
	for later, want := range map[string]string{
		"podman images; nerdctl -n k8s.io images\n" + tables:              chained,
		"ctr -n k8s.io i ls && ctr i ls\n" + criTable:                     chained,
		"ctr -n k8s.io i rm " + app + "; ctr -n k8s.io i ls -q\n" + app:   chained,
		"date; ctr -n k8s.io i ls -q\n$":                                  chained,
		"kubeadm config images list; crictl images\n" + crictlHeader:      chained,
		"for n in k8s.io a; do nerdctl -n $n images; done\n" + tables:     chained,
		"crictl images; docker ps --format '{{.Image}}'\n" + app:          chained,
		"ctr -n $NS i ls\n" + criTable:                                    "cannot tell which namespace $NS is",
		"sudo crictl images; sudo crictl ps\n" + crictlHeader + appRow:    "",
		"cd /tmp && kubeadm config images pull\n[config/images] Pulled a": "",
	} {
		wantRefusal(t, earlier+"$ "+later, want)
	}
}

func TestWhatMakesAListPartial(t *testing.T) {
	const (
		containerRow = "9c5498675433 " + app + " /app Up web\n"
		filtered     = "the command at file1:1 filters its output"
		cut          = "file1 cuts a name or leaves out rows at line 2"
	)
	for file, want := range map[string]string{
		"$ docker images\n" + appRow:                                            "",
		"$ docker images | sort | sudo tee f\n" + appRow:                        "",
		"(⎈|admin:default) root@n1:~# crictl images\n" + appRow:                 "",
		"$ docker images | grep app\n" + appRow:                                 filtered,
		"$ crictl images | awk '{print $1\":\"$2}'\n" + app:                     filtered,
		"$ crictl images | sort | sed 2q\n" + crictlHeader + appRow:             filtered,
		"$ crictl images -o json | jq -r .images[0].repoTags[]\n" + app:         filtered,
		"$ ssh n1 'crictl images' | cut -c-80\n" + appRow:                       filtered,
		"$ cat saved.txt | head\n" + appRow:                                     filtered,
		"$ crictl images quay.io/app\n" + appRow:                                filtered,
		"➜ ~ sudo -E /bin/podman images --filter a=b\n" + appRow:                filtered,
		"$ docker images --format '{{.Repository}} {{.ID}}'\nquay.io/app " + id: filtered,
		appRow + "[...]\n":                                   cut,
		appRow + "quay.io/oth… 0123456789ab 1MB\n":           cut,
		appRow + "quay.io/other 1.2... 0123456789ab 1MB\n":   cut,
		appRow + "Pulling images...\n":                       "",
		appRow + "CONTAINER ID IMAGE\n...\n":                 "",
		appRow + "$ docker ps | grep app\n" + containerRow:   "",
		"$ docker ps | grep app\n$ docker images\n" + appRow: "",
		containerRow: "only containers are listed, and no images",
	} {
		states, _ := read(t, file)
		wantEqual(t, file, states[0].Partial, want)
	}
}

func TestASortedTableIsOneList(t *testing.T) {
	wantRefusal(t, "$ crictl images | sort\n"+appRow+crictlHeader+otherRow, "")
}

func TestWholeListsThatDisagreeAreRefused(t *testing.T) {
	for _, first := range everyWholeList() {
		for _, second := range everyWholeList() {
			wantRefusal(t, first.with()+second.with(), "")
			wantRefusal(t, first.with()+second.without(), "the lists disagree on "+other)
			wantRefusal(t, first.without()+second.with(), "the lists disagree on "+other)
		}
	}
}

func TestWhatIsADisagreement(t *testing.T) {
	const (
		onlyApp  = "$ crictl images\n" + crictlHeader + appRow
		lacksApp = "the lists disagree on " + app + ": f:2-3 has it, and f:"
		byDigest = "$ ctr -n k8s.io i ls -q\nquay.io/app@" + digest + "\n"
	)
	for _, c := range []struct{ name, later, want string }{
		{"an empty table", "$ nerdctl -n k8s.io images\n" + nerdctlHeader, lacksApp + "5 does not"},
		{"no output", "$ ctr -n k8s.io i ls -q\n$", lacksApp + "4 does not"},
		{"output that went to a file", "$ ctr -n k8s.io i ls -q >f\n$", ""},
		{"a partial list that lacks it", "$ crictl images | grep -v app\n" + crictlHeader, ""},
		{"a partial list that has more", "$ docker images | grep other\n" + otherRow, "f:5 has it, and f:2-3 does not"},
		{"a pull", "$ kubeadm config images pull\n" + pulledOther, "f:5 has it, and f:2-3 does not"},
		{"a moved tag", crictlHeader + "quay.io/app 1 0123456789ab 1MB", "with the ID " + id + ", and f:4-5 with 0123"},
		{"another tool's ID", "$ ctr -n k8s.io i ls\n" + criTable, ""},
		{"an image that is not planned", onlyApp + "quay.io/app 0.9 0123456789ab 1MB", ""},
		{"a name that push gave", onlyApp + "site.test/other 1 0123456789ab 1MB", "disagree on site.test/other:1"},
		{"a digest that the table hides", byDigest + app, ""},
		{"a digest that is gone", byDigest + app + "\n$ ctr -n k8s.io i ls -q\n" + app, "disagree on quay.io/app@"},
	} {
		t.Run(c.name, func(t *testing.T) { wantRefusal(t, onlyApp+c.later, c.want) })
	}
}
