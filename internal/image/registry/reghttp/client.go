// Package reghttp sends requests to registries and file servers. It knows neither logins nor content.
//
// From the top down, a request passes through:
//
//	Route.Send          sends it again after a failure
//	Route.SendOnce      follows redirects, and turns any other status but 2xx into an error
//	Route.Hop           logs in, if the caller wants that
//	Host.Send           learns whether the host answers, and whether it speaks TLS
//	Client.sendWatched  ends it if its connection falls silent
package reghttp

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Options configure a Client.
type Options struct {
	CA      *input.File // certificates to trust beside the system's, or nil
	Offline bool
	Jobs    int           // the most requests at once
	Stall   time.Duration // how long a connection may be silent
	Backoff time.Duration // the first wait before a retry
}

// Client has the connections and the limit on jobs that all requests share.
type Client struct {
	opts        Options
	connections *http.Transport
	slots       *semaphore.Weighted // one for each attempt that is running; none is held during a wait
	hosts       sync.Map            // a *Host for each SCHEME://HOST, in canonical form
}

// New makes a client.
func New(opts Options) (*Client, error) {
	roots, err := trustedRoots(opts.CA)
	if err != nil {
		return nil, err
	}
	slots := semaphore.NewWeighted(int64(opts.Jobs))
	return &Client{opts: opts, connections: newConnections(opts, roots), slots: slots}, nil
}

// Close ends the idle connections.
func (c *Client) Close() { c.connections.CloseIdleConnections() }

// Host returns the same value for every spelling of a server, so that requests share what they learn. The scheme is
// the one that the user wrote, or empty.
func (c *Client) Host(scheme, name string) *Host {
	canonical := CanonicalHost(scheme, name)
	if canonical == DockerHub {
		name = dockerHubHost
	}

	h := &Host{Name: name, Canonical: canonical, client: c, mayFallBack: scheme == "" && IsLoopback(name)}
	h.plainHTTP.Store(scheme == "http")
	known, _ := c.hosts.LoadOrStore(scheme+"://"+canonical, h)
	return known.(*Host)
}

func newConnections(opts Options, roots *x509.CertPool) *http.Transport {
	// HTTP/2 would put every request on one connection, and a distant link is slow per connection.
	var http1 http.Protocols
	http1.SetHTTP1(true)

	dialer := &net.Dialer{Timeout: opts.Stall}
	return &http.Transport{
		Proxy:       http.ProxyFromEnvironment,
		DialContext: dialer.DialContext,
		TLSClientConfig: &tls.Config{
			RootCAs:            roots,
			MinVersion:         tls.VersionTLS12,
			ClientSessionCache: tls.NewLRUClientSessionCache(0),
		},
		Protocols:           &http1,
		MaxConnsPerHost:     opts.Jobs,
		MaxIdleConnsPerHost: opts.Jobs,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
}

// trustedRoots adds a file's certificates to the system's. With no file it returns nil, which stands
// for the system's.
func trustedRoots(ca *input.File) (*x509.CertPool, error) {
	if ca == nil {
		return nil, nil
	}

	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}

	// Windows exports a certificate as DER.
	if cert, err := x509.ParseCertificate(ca.Data); err == nil {
		roots.AddCert(cert)
		return roots, nil
	}

	added := roots.AppendCertsFromPEM(input.Decode(ca.Data))
	if !added {
		return nil, hint.Errorf("%s contains no certificate", ca.Name).
			Hint("give --ca-file the CA's certificate, as PEM or DER")
	}
	return roots, nil
}
