//go:build guest

package guest_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestOneSignedFileInstallsABareNode(t *testing.T) {
	sh, registry := newJob(t, "bare.sh")
	registry.Fill("v1.34.3", lab.Runnable(t))

	downloads := lab.StartDownloads(t)
	for _, program := range []string{"kubeadm", "kubelet", "kubectl"} {
		downloads.Publish("v1.34.3", "amd64", program, lab.Read(t, lab.Tool(t, "guest/root/usr/local/bin/"+program)))
	}
	sh.Set("IMGPREP_KUBEADM_URL", downloads.URL)

	sh.Do(0, "cp %s .", lab.Tool(t, "guest/root/etc/systemd/system/kubelet.service"))
	sh.Do(0, "ssh-keygen -q -t ed25519 -N '' -f id_ed25519")
	sh.Do(0, "%s", lab.Recipe(t, filesPage, "--sign id_ed25519"))
	sh.Do(0, "rm id_ed25519 kubelet.service")

	// The forger keeps the signed list, and changes the program.
	sh.Do(0, `
		mkdir x && tar -C x -xf bundle.tar SHA256SUMS SHA256SUMS.sig files/bin/amd64/imgprep
		echo >>x/files/bin/amd64/imgprep && tar -C x -cf forged.tar SHA256SUMS SHA256SUMS.sig files && rm -r x`)

	lab.Write(t, sh.Path("trust.sh"), lab.Recipe(t, filesPage, "ssh-keygen -Y verify"))
	lab.Write(t, sh.Path("install.sh"), lab.Recipe(t, filesPage, "systemctl daemon-reload"))
	sh.Do(0, "ln -s %s bin/", lab.Tool(t, "ssh-keygen"))
	boot(t, sh)
}
