package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/crypto/bcrypt"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// Registry is a running docker-registry.
type Registry struct {
	*Daemon
	Host, URL string
	// Store is its folder, which may be copied into while it runs.
	Store string
	t     T
}

// StartRegistry starts an empty registry, without TLS or a password.
func StartRegistry(t T) *Registry { return startRegistry(t, "http", "") }

// StartSecureRegistry starts one with TLS and a password.
func StartSecureRegistry(t T, cert Certificate, user, password string) *Registry {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	Check(t, err)
	users := Write(t, filepath.Join(Dir(t), "htpasswd"), user+":"+string(hash)+"\n")
	return startRegistry(t, "https", fmt.Sprintf("  tls: {certificate: %s, key: %s}\nauth: {htpasswd: {realm: lab, path: %s}}\n", cert.File, cert.KeyFile, users))
}

func startRegistry(t T, scheme, more string) *Registry {
	t.Helper()
	dir, host := Dir(t), FreeAddress(t)
	config := Write(t, filepath.Join(dir, "config.yml"), fmt.Sprintf(
		"version: 0.1\nlog: {level: error, accesslog: {disabled: true}}\nstorage: {filesystem: {rootdirectory: %s}}\n"+
			"compatibility: {schema1: {enabled: true}}\nhttp:\n  addr: %s\n  relativeurls: true\n%s", dir, host, more))
	r := &Registry{Start(t, exec.CommandContext(t.Context(), Tool(t, "docker-registry"), "serve", config)), host, scheme + "://" + host, dir, t}
	r.Await(t, Listening("tcp", host))
	return r
}

// Name is where the registry holds an upstream image. See Mirrors.
func (r *Registry) Name(upstream string) string {
	n := ref.Split(ref.Full(upstream))
	if host := n.Host(); host == "registry.k8s.io" || host == "k8s.gcr.io" {
		n.Repo = n.Path()
	}
	return r.Host + "/" + n.String()
}

// Put stores an image or an index under an upstream name, and returns its digest.
func (r *Registry) Put(upstream string, content interface {
	remote.Taggable
	Digest() (v1.Hash, error)
},
) string {
	r.t.Helper()
	tag, err := name.ParseReference(r.Name(upstream))
	Check(r.t, err)
	Check(r.t, remote.Push(tag, content))
	digest, err := content.Digest()
	Check(r.t, err)
	return digest.String()
}

// Fill stores a stand-in for every image, cover included, of a Kubernetes version.
func (r *Registry) Fill(version string, standIn func(ref.Name) v1.ImageIndex) {
	r.t.Helper()
	plan, err := resolver.Resolve(resolver.Request{Kubernetes: []string{version}, Arch: []string{"amd64"}})
	Check(r.t, err)
	for _, img := range plan.Images {
		r.Put(img.Name, standIn(ref.Split(img.Name)))
	}
}

// Silent is the log of a server whose clients are meant to fail.
var Silent = log.New(io.Discard, "", 0)

// Fault stands between a client and a working registry. It calls next to pass a request on.
type Fault func(w http.ResponseWriter, req *http.Request, next http.Handler)

// Behind returns the URL of a server that puts a fault before the registry.
func (r *Registry) Behind(t T, fault Fault) string {
	server := httptest.NewServer(r.Handler(t, fault))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// Handler is the registry behind a fault, for a server of the caller's.
func (r *Registry) Handler(t T, fault Fault) http.Handler {
	target, err := url.Parse(r.URL)
	Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog, proxy.Transport = Silent, &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Second}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { fault(w, req, proxy) })
}

// Body passes each piece of an answer's body through a function, with its offset in the whole blob
// and the blob's size. The function returns what is to be sent, and whether to drop the connection then.
type Body struct {
	http.ResponseWriter
	Piece func(p []byte, offset, size int64) (send []byte, drop bool)
	sent  int64
}

func (b *Body) Write(p []byte) (int, error) {
	var first, last, size int64
	if _, err := fmt.Sscanf(b.Header().Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		_, _ = fmt.Sscan(b.Header().Get("Content-Length"), &size)
	}
	send, drop := b.Piece(p, first+b.sent, size)
	b.sent += int64(len(p))
	_, err := b.ResponseWriter.Write(send)
	if drop {
		_ = http.NewResponseController(b.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return len(p), err
}

// Certificate is a self-signed one for loopback and for registry.test.
type Certificate struct {
	tls.Certificate
	File, KeyFile string
}

// NewCertificate makes a certificate that is its own CA.
func NewCertificate(t T) Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, DNSNames: []string{"localhost", "registry.test"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	template.Subject.CommonName = "lab"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Check(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Check(t, err)
	dir := Dir(t)
	return Certificate{
		tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key},
		Write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))),
		Write(t, filepath.Join(dir, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}))),
	}
}
