//go:build guest

package guest_test

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// previous is the minor before that of the guest's own programs.
const previous = "v1.33.4"

// patientUpgrade allows for emulation. kubeadm still runs its trial Job, whose 15 s cannot be set.
const patientUpgrade = `apiVersion: kubeadm.k8s.io/v1beta4
kind: UpgradeConfiguration
apply: {ignorePreflightErrors: [CreateJob]}
timeouts: {upgradeManifests: 15m, etcdAPICall: 10m, kubernetesAPICall: 5m}
`

// previousProgram returns the path of one that `scripts/tools guest` has installed.
func previousProgram(t *testing.T, name string) string {
	conda := "kubernetes-server"
	if name == "kubeadm" || name == "kubelet" || name == "kube-proxy" {
		conda = "kubernetes-node"
	}
	return lab.Tool(t, "conda/"+conda+"-"+previous[1:]+"/bin/"+name)
}

func TestOfflineUpgrade(t *testing.T) {
	sh, registry := newJob(t, "upgrade.sh")
	registry.Fill(previous, runnableWith(t, sh, previousProgram))
	registry.Fill("v1.34.3", lab.Runnable(t))
	sh.Do(0, "mkdir previous && ln -s %s %s previous/", previousProgram(t, "kubeadm"), previousProgram(t, "kubelet"))

	sh.Do(0, "sed -i s/v1.34.3/%s/ kubeadm.yaml", previous)
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: "+previous+"\n")
	sh.Do(0, "imgprep lock && imgprep pack && imgprep list >old-images")

	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\n")
	sh.Do(0, "%s", lab.Recipe(t, guide, "mv bundle.tar old.tar"))
	sh.Do(0, "imgprep list >new-images")

	// The node has its first bundle and the delta, and nothing of the project.
	sh.Do(0, "mv old.tar bundle.tar && rm imgprep.yaml imgprep.lock")

	lab.Write(t, sh.Path("patient.yaml"), patientUpgrade)
	recipe := lab.Recipe(t, guide, "kubeadm upgrade apply")
	lab.Write(t, sh.Path("recipe.sh"), strings.ReplaceAll(recipe, "v1.35.0", "v1.34.3 --config patient.yaml"))

	boot(t, sh)
}
