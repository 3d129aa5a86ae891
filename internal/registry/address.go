package registry

import (
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/ref"
)

// Address is a registry's host, with a path inside it and the scheme that the user wrote, if any.
type Address struct {
	Scheme, Host, Path string
}

// ParseAddress reads [SCHEME://]HOST[:PORT][/PATH].
func ParseAddress(s string) (Address, error) {
	if strings.Contains(s, "@") {
		// The text is not repeated, as it may hold a password.
		return Address{}, hint.Errorf("a registry's address must not hold credentials").Hint("store them with `docker login`")
	}
	var a Address
	rest := strings.TrimSpace(s)
	if scheme, after, ok := strings.Cut(rest, "://"); ok {
		a.Scheme, rest = strings.ToLower(scheme), after
	}
	a.Host, a.Path, _ = strings.Cut(strings.TrimRight(rest, "/"), "/")
	a.Host = strings.ToLower(a.Host)
	if _, err := url.Parse("//" + a.Host); err != nil || a.Host == "" || ref.CheckRepository(a.String()) != nil || a.Scheme != "" && a.Scheme != "http" && a.Scheme != "https" {
		return a, hint.Errorf("%q is not a registry's address", s).Hint("write it as HOST[:PORT][/PATH], with http:// before it if the registry has no TLS")
	}
	return a, nil
}

// String is the address as it stands in an image's name.
func (a Address) String() string { return strings.TrimSuffix(a.Host+"/"+a.Path, "/") }

func (a Address) join(path string) Address {
	a.Path = strings.Trim(a.Path+"/"+strings.TrimPrefix(path, "/"), "/")
	return a
}

type mirror struct {
	from string
	to   Address
}

func parseMirror(s string) (mirror, error) {
	from, to, ok := strings.Cut(s, "=")
	source, err := ParseAddress(from)
	if err != nil {
		return mirror{}, hint.Errorf("--mirror: %w", err)
	}
	if !ok {
		return mirror{}, hint.Errorf("--mirror %s does not say what it mirrors", from).Hint("write FROM=TO, as in --mirror registry.k8s.io=%s", from)
	}
	target, err := ParseAddress(to)
	if err != nil {
		return mirror{}, hint.Errorf("--mirror: %w", err)
	}
	if source.Host == "index.docker.io" {
		source.Host = "docker.io"
	}
	return mirror{source.String(), target}, nil
}

// locate says where a repository is fetched from. The longest matching mirror wins.
func (c *Client) locate(name ref.Name) Address {
	var best mirror
	for _, m := range c.mirrors {
		if strings.HasPrefix(name.Repo+"/", m.from+"/") && len(m.from) >= len(best.from) {
			best = m
		}
	}
	switch {
	case best.from != "":
		return best.to.join(name.Repo[len(best.from):])
	case name.Host() == "k8s.gcr.io": // It is frozen and being retired, and its successor has its images.
		return c.locate(ref.Name{Repo: "registry.k8s.io/" + name.Path()})
	}
	return Address{Host: name.Host(), Path: name.Path()}
}

// host is what is known of one registry.
type host struct {
	name     string
	plain    atomic.Bool // it speaks HTTP without TLS
	mayPlain bool        // it is on loopback, and the user wrote no scheme
	answered atomic.Bool // so a refused connection is an outage, not a wrong address

	credentials func() authn.Authenticator
}

// repository is a path on a host, with the authorization that it last accepted.
type repository struct {
	*host
	path string

	mu            sync.Mutex
	authorization string
}

func (c *Client) repository(a Address) *repository {
	if a.Host == "docker.io" {
		a.Host = "index.docker.io"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	hostKey := a.Scheme + "://" + a.Host
	h := c.hosts[hostKey]
	if h == nil {
		h = &host{name: a.Host, mayPlain: a.Scheme == "" && isLoopback(a.Host)}
		h.plain.Store(a.Scheme == "http")
		h.credentials = sync.OnceValue(func() authn.Authenticator { return c.credentials(a.Host) })
		c.hosts[hostKey] = h
	}
	key := hostKey + "/" + a.Path
	if c.repos[key] == nil {
		c.repos[key] = &repository{host: h, path: a.Path}
	}
	return c.repos[key]
}

func (r *repository) url(tail string) *url.URL {
	u := &url.URL{Scheme: "https", Host: r.name, Path: "/v2/" + r.path + "/" + tail}
	if r.plain.Load() {
		u.Scheme = "http"
	}
	return u
}

// owns reports whether credentials for this registry may go to u.
func (r *repository) owns(u *url.URL) bool { return u.Host == r.name && u.Scheme == r.url("").Scheme }

func hostAddr(hostPort string) (netip.Addr, bool) {
	name := (&url.URL{Host: hostPort}).Hostname()
	if name == "localhost" {
		return netip.IPv6Loopback(), true
	}
	addr, err := netip.ParseAddr(name)
	return addr, err == nil
}

func isLoopback(hostPort string) bool {
	addr, ok := hostAddr(hostPort)
	return ok && addr.IsLoopback()
}

// HasHost reports whether a runtime would take the address's first part for a host.
func (a Address) HasHost() bool { return strings.ContainsAny(a.Host, ".:") || a.Host == "localhost" }
