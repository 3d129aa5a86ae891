package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// The real kubeadm 1.34.3 passes for a release beyond the data, by a wrapper that answers for its version.
func futureKubeadm(t *testing.T) string {
	return "#!/bin/sh\n[ \"$1\" = version ] && echo v1.34.99 && exit\nexec " + lab.Kubeadm(t, "1.34.3") + "/kubeadm \"$@\"\n"
}

func TestAsksARealKubeadm(t *testing.T) {
	sh := lab.NewShell(t, imgprep)
	sh.Do(0, "imgprep list --kubeadm %s/kubeadm --k8s v1.29.1 --explain", lab.Kubeadm(t, "1.30.3")).Says("kube-proxy:v1.29.1", "that binary was asked", "pause:3.6")
	sh.Do(2, "imgprep list --kubeadm /bin/true").Refuses("is not a kubeadm")

	lab.Write(t, sh.Path("bin/kubeadm"), futureKubeadm(t))
	lab.Write(t, sh.Path("kubeadm.yaml"), "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nimageRepository: example.com/k8s\ndns: {imageTag: v9}\n")
	sh.Do(2, "imgprep list --k8s v1.34.99").Refuses("not in the release data", "--fetch-kubeadm")
	sh.Set("PATH", sh.Path("bin")+":"+sh.Get("PATH"))
	sh.Do(0, "imgprep list --k8s v1.34.99 --runtime containerd@1.6.20").Says("kube-apiserver:v1.34.99", etcd, "registry.k8s.io/pause:3.6")
	sh.Do(0, "imgprep list --config kubeadm.yaml").Says("example.com/k8s/kube-proxy:v1.34.99", "example.com/k8s/coredns:v9")
	sh.Do(2, "imgprep list --k8s v1.34.98").Refuses("not in the release data")
}

func TestFetchKubeadm(t *testing.T) {
	sh := lab.NewShell(t, imgprep)
	binary := lab.Write(t, sh.Path("v1.34.99/bin/linux/amd64/kubeadm"), futureKubeadm(t)+"\n")
	server := httptest.NewServer(http.FileServer(http.Dir(sh.Dir)))
	defer server.Close()
	sh.Set("IMGPREP_KUBEADM_URL", server.URL)
	const list = "imgprep list --k8s v1.34.99 --fetch-kubeadm"
	sh.Do(2, list).Refuses("404")

	sh.Do(0, "sha256sum <%s | cut -c-64 >%[1]s.sha256 && cp %[1]s right && printf '#!/bin/sh\\n: >%s/ran\\n' >%[1]s", binary, sh.Dir)
	sh.Do(2, list).Refuses("does not match its published checksum")
	sh.Do(0, "test ! -e ran && cp right %s && %s", binary, list).Says("kube-apiserver:v1.34.99", "pause:3.6")
	server.Close()
	sh.Do(0, list).Says("kube-apiserver:v1.34.99")
}
