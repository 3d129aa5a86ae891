package listing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/listing"
)

const nerdctlHeader = "REPOSITORY TAG IMAGE ID CREATED PLATFORM SIZE BLOB SIZE\n"

var (
	criTable   = ctrHeader + ctrRow(app, "1 MiB linux/amd64 "+managed)
	outsideRow = ctrRow(other, "1 MiB linux/amd64 -")
)

func TestALineThatMixesNamespacesIsRefused(t *testing.T) {
	twoTables := nerdctlHeader + appRow + nerdctlHeader + otherRow

	for line, output := range map[string]string{
		"ctr -n k8s.io i ls; ctr i ls":                     criTable + ctrHeader + outsideRow,
		"ctr -n k8s.io i ls; ctr i ls | grep other":        criTable + outsideRow,
		"ctr -n k8s.io i ls -q;ctr i ls -q":                app + "\n" + other,
		"nerdctl -n k8s.io images && sudo nerdctl images":  twoTables,
		"for n in k8s.io a; do nerdctl -n $n images; done": twoTables,
		"imgprep diff a b; nerdctl images":                 "same\n" + nerdctlHeader + otherRow,
	} {
		err := new(listing.Reader).Read("f", []byte("$ "+line+"\n"+output))
		if err == nil || !strings.Contains(err.Error(), "holds no image") {
			t.Errorf("%s: got %v, want a refusal", line, err)
		}
	}
}

// In each file the node has only app.
func TestChainedLinesThatCount(t *testing.T) {
	const crictlTable = crictlHeader + appRow

	for line, output := range map[string]string{
		"crictl images; nerdctl images":                       crictlTable + nerdctlHeader + otherRow,
		"docker images; ctr i ls >a.txt; crictl images":       dockerHeader + otherRow + crictlTable,
		"crictl images; cat images.txt; ctr -n k8s.io i ls":   crictlTable + other + "\n" + criTable,
		"ctr -n k8s.io i ls -q || nerdctl images -q":          app,
		"ctr -n k8s.io i ls -q; echo 'ctr images ls is next'": app,
		"export CONTAINERD_NAMESPACE=k8s.io; ctr i ls -q":     app,
		"ctr -n k8s.io i ls; ctr i ls":                        criTable + "$ ctr -n k8s.io i ls\n" + criTable,
		"date; ctr i ls -q\n$ ctr -n k8s.io i ls -q":          app,
	} {
		states, _ := read(t, "$ "+line+"\n"+output)

		wantEqual(t, line, tags(states[0]), []string{app})
	}
}

func TestDamageCountsOnALineThatMixesNamespaces(t *testing.T) {
	states, _ := read(t, "$ crictl images; ctr -n $NS i check\n"+crictlHeader+appRow+
		"REF TYPE DIGEST STATUS SIZE UNPACKED\n"+ctrRow(app, "incomplete (1/2) 1 MiB/2 MiB false"))

	isDamaged := func(img node.StoredImage) bool { return img.Incomplete }
	wantEqual(t, "damaged", slices.ContainsFunc(states[0].Images, isDamaged), true)
}

func TestNoWeakerListStandsInForAMixedLine(t *testing.T) {
	mixedLines := []string{
		"$ ctr -n k8s.io i ls; ctr i ls\n" + criTable + ctrHeader,
		"$ ctr -n moby i ls; ctr -n k8s.io i ls\n" + ctrHeader + criTable,
		"$ nerdctl images; nerdctl -n k8s.io images\n" + nerdctlHeader + nerdctlHeader + appRow,
		"$ for n in a k8s.io; do nerdctl -n $n images; done\n" + nerdctlHeader + nerdctlHeader + appRow,
	}

	for _, earlier := range []string{
		"$ docker images\n" + dockerHeader + otherRow,
		"$ cat images.txt\n" + other + "\n",
		"$ ctr -n k8s.io i ls -q\n" + other + "\n",
		"$ crictl images\n" + crictlHeader + otherRow + "$ crictl rmi " + other + "\n",
		"$ crictl images other\n" + crictlHeader + otherRow,
	} {
		for _, mixed := range mixedLines {
			err := new(listing.Reader).Read("f", []byte(earlier+mixed))
			if err == nil || !strings.Contains(err.Error(), "on a line of its own") {
				t.Errorf("%q: got %v, want a refusal", earlier+mixed, err)
			}
		}
	}
}
