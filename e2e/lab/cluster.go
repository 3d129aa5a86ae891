package lab

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
)

// tokenFile gives each user a token that is the same as the user's name.
const tokenFile = `admin,admin,1,system:masters
nobody,nobody,2
auditor,auditor,3
`

// kubeconfig takes the server's URL and the CA's file.
const kubeconfig = `current-context: admin
clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]
users:
- {name: admin, user: {token: admin}}
- {name: nobody, user: {token: nobody}}
- {name: auditor, user: {token: auditor}}
contexts:
- {name: admin, context: {cluster: lab, user: admin}}
- {name: nobody, context: {cluster: lab, user: nobody}}
- {name: auditor, context: {cluster: lab, user: auditor}}
`

// Cluster is a kube-apiserver with its etcd. It has no kubelet and no controllers.
type Cluster struct {
	// Kubeconfig has the contexts admin, which is current, and nobody and auditor, which start with no rights.
	Kubeconfig   string
	url, etcdURL string
	client       *http.Client
	t            T
}

// StartCluster starts an empty cluster.
func StartCluster(t T) *Cluster {
	t.Helper()

	cert := NewCertificate(t)
	address := FreeAddress(t)
	etcdURL := startEtcd(t)
	server := startAPIServer(t, address, cert, etcdURL)

	url := "https://" + address
	c := &Cluster{
		Kubeconfig: Write(t, filepath.Join(Dir(t), "kubeconfig"), fmt.Sprintf(kubeconfig, url, cert.File)),
		url:        url,
		etcdURL:    etcdURL,
		client:     clientTrusting(t, cert),
		t:          t,
	}

	// The server may be ready before it has made its namespaces.
	for _, path := range []string{"/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"} {
		server.Await(t, func() bool { return c.send(http.MethodGet, path, "") == nil })
	}
	return c
}

// startEtcd returns the URL for its clients.
func startEtcd(t T) string {
	t.Helper()

	address := FreeAddress(t)
	url := "http://" + address

	etcd := Start(t, exec.CommandContext(t.Context(), Tool(t, "etcd"),
		"--data-dir", filepath.Join(Dir(t), "etcd"),
		"--unsafe-no-fsync",
		"--quota-backend-bytes", fmt.Sprint(int64(8<<30)),
		"--listen-client-urls", url,
		"--advertise-client-urls", url,
		"--listen-peer-urls", "http://"+FreeAddress(t),
	))
	etcd.Await(t, Listening("tcp", address))
	return url
}

func startAPIServer(t T, address string, cert Certificate, etcdURL string) *Daemon {
	t.Helper()

	host, port, err := net.SplitHostPort(address)
	Check(t, err)

	return Start(t, exec.CommandContext(t.Context(), Tool(t, "kube-apiserver"),
		"--etcd-servers", etcdURL,
		"--bind-address", host,
		"--advertise-address", host,
		"--secure-port", port,
		"--endpoint-reconciler-type", "none",
		"--tls-cert-file", cert.File,
		"--tls-private-key-file", cert.KeyFile,
		"--authorization-mode", "RBAC",
		"--token-auth-file", Write(t, filepath.Join(Dir(t), "tokens"), tokenFile),
		"--disable-admission-plugins", "ServiceAccount",
		"--service-account-key-file", cert.KeyFile,
		"--service-account-signing-key-file", cert.KeyFile,
		"--service-account-issuer", "lab",
		"--feature-gates", "ImageVolume=true",
	))
}

func clientTrusting(t T, cert Certificate) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(Read(t, cert.File)))

	return &http.Client{Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: 16,
	}}
}

// send makes a request as the administrator.
func (c *Cluster) send(method, path, body string) error {
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer admin")
	req.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}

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
