// Package registry moves images between registries and the cache or a bundle.
package registry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

// Defaults of Options.
const (
	DefaultJobs  = 16
	DefaultStall = 30 * time.Second
)

// Options configure a Client. All are optional, though fetching needs Cache.
type Options struct {
	Cache   *cache.Cache
	Mirrors []string    // each FROM=TO
	CA      *input.File // certificates to trust beside the system's
	Offline bool
	Jobs    int           // the most requests at once
	Stall   time.Duration // how long a connection or a credential helper may be silent
	Backoff time.Duration // the first wait before a retry
	Warn    func(format string, args ...any)
}

// Client talks to registries, and does not give up easily.
type Client struct {
	Options
	mirrors   []mirror
	transport *http.Transport
	slots     *semaphore.Weighted

	mu    sync.Mutex
	hosts map[string]*host
	repos map[string]*repository
}

// New makes a client.
func New(opts Options) (*Client, error) {
	opts.Jobs = cmp.Or(opts.Jobs, DefaultJobs)
	opts.Stall = cmp.Or(opts.Stall, DefaultStall)
	opts.Backoff = cmp.Or(opts.Backoff, 100*time.Millisecond)
	if opts.Warn == nil {
		opts.Warn = func(string, ...any) {}
	}
	c := &Client{Options: opts, slots: semaphore.NewWeighted(int64(opts.Jobs)), hosts: map[string]*host{}, repos: map[string]*repository{}}
	for _, s := range opts.Mirrors {
		m, err := parseMirror(s)
		if err != nil {
			return nil, err
		}
		c.mirrors = append(c.mirrors, m)
	}
	roots, err := trust(opts.CA)
	if err != nil {
		return nil, err
	}
	// HTTP/2 would put every request on one connection, and a far link is slow per connection.
	var http1 http.Protocols
	http1.SetHTTP1(true)
	c.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: opts.Stall}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		Protocols:           &http1,
		MaxConnsPerHost:     opts.Jobs,
		MaxIdleConnsPerHost: opts.Jobs,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
	return c, nil
}

// Close ends the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// trust adds a file's certificates to the system's. With no file it returns nil, for the system's.
func trust(ca *input.File) (*x509.CertPool, error) {
	if ca == nil {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if cert, err := x509.ParseCertificate(ca.Data); err == nil { // DER, as Windows exports it
		roots.AddCert(cert)
	} else if !roots.AppendCertsFromPEM(input.Decode(ca.Data)) {
		return nil, hint.Errorf("%s holds no certificate", ca.Name).Hint("give --ca-file the CA's certificate, as PEM or DER")
	}
	return roots, nil
}
