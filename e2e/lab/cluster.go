package lab

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
)

// Cluster is a kube-apiserver with its etcd. It has no kubelet and no controllers.
type Cluster struct {
	// Kubeconfig has the contexts admin, which is current, and nobody, which may do nothing.
	Kubeconfig string
	url        string
	client     *http.Client
	t          T
}

// StartCluster starts an empty cluster.
func StartCluster(t T) *Cluster {
	t.Helper()
	dir, cert, store, peer, address := Dir(t), NewCertificate(t), FreeAddress(t), FreeAddress(t), FreeAddress(t)
	etcd := Start(t, exec.CommandContext(t.Context(), Tool(t, "etcd"), "--data-dir", dir+"/etcd", "--unsafe-no-fsync",
		"--listen-client-urls", "http://"+store, "--advertise-client-urls", "http://"+store, "--listen-peer-urls", "http://"+peer))
	etcd.Await(t, Listening("tcp", store))
	host, port, _ := net.SplitHostPort(address)
	server := Start(t, exec.CommandContext(t.Context(), Tool(t, "kube-apiserver"), "--etcd-servers", "http://"+store,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", cert.File, "--tls-private-key-file", cert.KeyFile, "--authorization-mode", "RBAC",
		"--token-auth-file", Write(t, dir+"/tokens", "admin,admin,1,system:masters\nnobody,nobody,2\n"), "--disable-admission-plugins", "ServiceAccount",
		"--service-account-key-file", cert.KeyFile, "--service-account-signing-key-file", cert.KeyFile, "--service-account-issuer", "lab"))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(Read(t, cert.File)))
	c := &Cluster{url: "https://" + address, t: t, client: &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, MaxIdleConnsPerHost: 16,
	}}}
	c.Kubeconfig = Write(t, filepath.Join(dir, "kubeconfig"), fmt.Sprintf(`current-context: admin
clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: admin}}, {name: nobody, user: {token: nobody}}]
contexts: [{name: admin, context: {cluster: lab, user: admin}}, {name: nobody, context: {cluster: lab, user: nobody}}]
`, c.url, cert.File))
	server.Await(t, func() bool {
		return c.send(http.MethodGet, "/readyz", "") == nil && c.send(http.MethodGet, "/api/v1/namespaces/kube-system", "") == nil
	})
	return c
}

func (c *Cluster) send(method, path, body string) error {
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, bytes.NewBufferString(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {"Bearer admin"}, "Content-Type": {"application/json"}}
	resp, err := c.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", path, answer)
	}
	return err
}

// Node is what a kubelet would report.
type Node struct {
	Name, Arch, Runtime, Kubelet string
	ControlPlane                 bool
	Images                       []string
	// Pods holds an image for each of the node's pods in kube-system.
	Pods []string
}

// Add creates a Node and its Pods.
func (c *Cluster) Add(n Node) error {
	var images bytes.Buffer
	for i, name := range n.Images {
		fmt.Fprintf(&images, `,{"names": ["example.com/by-digest@sha256:%064d", %q], "sizeBytes": 1000}`, i, name)
	}
	role := map[bool]string{true: "control-plane", false: "worker"}[n.ControlPlane]
	err := c.send(http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"node-role.kubernetes.io/%s": ""}}, "status": {"images": [%s],
		"nodeInfo": {"operatingSystem": "linux", "architecture": %q, "containerRuntimeVersion": %q, "kubeletVersion": %q}}}`,
		n.Name, role, bytes.TrimPrefix(images.Bytes(), []byte(",")), n.Arch, n.Runtime, n.Kubelet))
	for i := 0; i < len(n.Pods) && err == nil; i++ {
		err = c.send(http.MethodPost, "/api/v1/namespaces/kube-system/pods", fmt.Sprintf(
			`{"metadata": {"name": "%s-%d"}, "spec": {"nodeName": %[1]q, "containers": [{"name": "main", "image": %[3]q}]}}`, n.Name, i, n.Pods[i]))
	}
	return err
}
