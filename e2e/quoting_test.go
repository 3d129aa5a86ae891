package e2e_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/lock"
)

func TestAHintWorksWhenItIsPasted(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --since bundle.tar --binary -o delta && mv bundle.tar OLD")

	for _, name := range []string{"it's my $delta;.tar", "right\u202eto `left`.tar"} {
		sh.Run("cp", "delta", name).Exits(0)
		refusal := sh.Run("imgprep", "extract", "-o", "out", name).Err
		hinted := regexp.MustCompile("`(imgprep rebuild .*?)`").FindStringSubmatch(refusal)
		sh.Do(0, "%s && cmp OLD NEW && rm NEW", hinted[1])
	}
}

func TestNoOutputHoldsAHiddenCharacter(t *testing.T) {
	t.Parallel()
	const hidden = "\u202e"
	const name = "notes" + hidden + "txt.sh"

	sh, _ := packed(t, small)
	lab.Write(t, sh.Path(name), "kind: Pod\napiVersion: v1\nmetadata: {name: a"+hidden+"}\n"+
		"spec: {containers: [{name: a, image: '"+etcd+"'}]}\n")
	sh.Do(0, "imgprep lock --k8s v1.34.3 --manifests %s && imgprep lock --check", name)
	sh.Do(0, "imgprep pack -o new%s.tar", hidden)

	for _, command := range []string{
		"cat imgprep.lock", "tar -xOf new*.tar imgprep.lock", "imgprep inspect -o cyclonedx new*.tar",
		"imgprep inspect -o json new*.tar", "imgprep inspect -o yaml new*.tar", "imgprep list --explain",
	} {
		sh.Do(0, "%s", command).Says(`\u202e`).Omits(hidden)
	}
	sh.Do(1, "echo %s >'%s.txt' && imgprep check -o junit --from *.txt", etcd, hidden).Says("&#x202E;").Omits(hidden)

	hasWorkload := func(entry lock.Entry) bool {
		return slices.Contains(entry.Workloads, lock.Workload{Name: "a" + hidden})
	}
	if !slices.ContainsFunc(lockOf(sh, "new"+hidden+".tar").Images, hasWorkload) {
		t.Error("the workload's name has changed")
	}
}
