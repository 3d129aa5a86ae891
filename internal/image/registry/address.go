package registry

import (
	"net/url"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Address is a registry's host, with a path inside it and the scheme that the user wrote, if any.
type Address struct {
	Scheme, Host, Path string
}

// ParseAddress reads [SCHEME://]HOST[:PORT][/PATH].
func ParseAddress(s string) (Address, error) {
	if strings.Contains(s, "@") {
		// The text is not repeated, as it may hold a password.
		return Address{}, hint.Errorf("a registry's address must not contain credentials").
			Hint("store them with `docker login`")
	}

	rest := strings.TrimSpace(s)
	var scheme string
	if before, after, ok := strings.Cut(rest, "://"); ok {
		scheme = before
		rest = after
	}
	host, path, _ := strings.Cut(strings.TrimRight(rest, "/"), "/")

	address := Address{Scheme: strings.ToLower(scheme), Host: strings.ToLower(host), Path: path}
	if address.Scheme == "docker" || address.Scheme == "oci" {
		return Address{}, hint.Errorf("%q is not a registry's address", s).Hint("leave out %s://", address.Scheme)
	}
	if !address.valid() {
		return Address{}, hint.Errorf("%q is not a registry's address", s).
			Hint("write it as HOST[:PORT][/PATH], with http:// before it if the registry has no TLS")
	}
	return address, nil
}

func (a Address) valid() bool {
	_, err := url.Parse("//" + a.Host)
	validHost := err == nil && a.Host != ""
	validScheme := a.Scheme == "" || a.Scheme == "http" || a.Scheme == "https"
	return validHost && validScheme && ref.CheckRepository(a.String()) == nil
}

// String is the address as it stands in an image's name.
func (a Address) String() string { return strings.TrimSuffix(a.Host+"/"+a.Path, "/") }

// HasHost reports whether a runtime would take the address's first part for a host.
func (a Address) HasHost() bool { return strings.ContainsAny(a.Host, ".:") || a.Host == "localhost" }

func (a Address) join(path string) Address {
	a.Path = strings.Trim(a.Path+"/"+strings.TrimPrefix(path, "/"), "/")
	return a
}
