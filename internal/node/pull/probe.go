package pull

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/net/http/httpproxy"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node/runtime"
)

// This file asks one server for a manifest, with the runtime's trust, proxy and logins, and none of imgprep's own.

// probeTimeout outlasts a first name server that is dead.
const probeTimeout = 12 * time.Second

type outcome int

const (
	serves outcome = iota
	unreachable
	badCA
	untrusted
	speaksHTTP
	speaksTLS
	// noToken: the server that hands out its tokens cannot be reached.
	noToken
	denied
	absent
	// refused is any other status, or an answer that is not understood here.
	refused
)

// answer is what one endpoint said.
type answer struct {
	runtime.Endpoint
	outcome outcome
	detail  string
	// client is the one that got the answer.
	client client
}

// client asks one repository.
type client struct {
	way                       *http.Transport
	repository, authorization string
}

func probe(
	ctx context.Context, e runtime.Endpoint, reference string, logins []kubelet.Login, env map[string]string,
) answer {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	trust, err := trustOf(e)
	if err != nil {
		return answer{Endpoint: e, outcome: badCA, detail: err.Error()}
	}
	c := client{way: &http.Transport{TLSClientConfig: trust, Proxy: proxyOf(env)}, repository: e.URL}
	defer c.way.CloseIdleConnections()

	path := "/manifests/" + reference
	status, err := c.head(ctx, path)
	switch {
	case outcomeOf(status, err) == speaksHTTP && e.MayBePlain:
		c.repository = "http" + strings.TrimPrefix(e.URL, "https")
		status, err = c.head(ctx, path)
	case status == http.StatusBadRequest && c.hasTLS(ctx, path):
		return answer{Endpoint: e, outcome: speaksTLS, detail: "status 400, and it answers to https://"}
	}

	wantsLogin := status == http.StatusUnauthorized
	if wantsLogin {
		status, err = c.headWithLogins(ctx, path, logins)
	}

	found := answer{Endpoint: e, outcome: outcomeOf(status, err), detail: fmt.Sprint("status ", status), client: c}
	if failure, isOfRequest := errors.AsType[*url.Error](err); isOfRequest {
		found.detail = failure.Err.Error()
		if wantsLogin && found.outcome == unreachable && !strings.Contains(failure.URL, "/v2/") {
			found.outcome = noToken
		}
	} else if err != nil {
		found.detail = err.Error()
	}
	return found
}

func trustOf(e runtime.Endpoint) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}

	for _, file := range e.CAFiles {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(data) {
			return nil, errors.New(file + " contains no certificate as PEM")
		}
	}
	return &tls.Config{RootCAs: roots, InsecureSkipVerify: e.SkipVerify}, nil //nolint:gosec // As the runtime is set.
}

func proxyOf(env map[string]string) func(*http.Request) (*url.URL, error) {
	variable := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	config := httpproxy.Config{
		HTTPProxy: variable("HTTP_PROXY"), HTTPSProxy: variable("HTTPS_PROXY"), NoProxy: variable("NO_PROXY"),
	}
	return func(req *http.Request) (*url.URL, error) { return config.ProxyFunc()(req.URL) }
}

func (c client) send(ctx context.Context, method, path string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.repository+path, nil)
	if err != nil {
		return nil, err
	}

	req.Header["Accept"] = []string{
		string(types.OCIImageIndex), string(types.DockerManifestList),
		string(types.OCIManifestSchema1), string(types.DockerManifestSchema2),
	}
	if c.authorization != "" {
		req.Header.Set("Authorization", c.authorization)
	}
	return (&http.Client{Transport: c.way}).Do(req)
}

func (c client) head(ctx context.Context, path string) (status int, err error) {
	resp, err := c.send(ctx, http.MethodHead, path)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

// hasTLS reports whether a server that is set as http:// answers to https:// at that address.
func (c client) hasTLS(ctx context.Context, path string) bool {
	rest, isPlain := strings.CutPrefix(c.repository, "http://")
	if !isPlain {
		return false
	}

	c.repository = "https://" + rest
	status, err := c.head(ctx, path)
	return err == nil || outcomeOf(status, err) == untrusted
}

// headWithLogins returns the first answer that is no denial, and keeps that login. Without logins, it asks for an
// anonymous token.
func (c *client) headWithLogins(ctx context.Context, path string, logins []kubelet.Login) (status int, err error) {
	if len(logins) == 0 {
		logins = []kubelet.Login{{}}
	}

	for _, login := range logins {
		if c.authorization, err = c.logIn(ctx, login); err == nil {
			status, err = c.head(ctx, path)
		}
		if refusal, isRefusal := errors.AsType[*transport.Error](err); isRefusal {
			status, err = refusal.StatusCode, nil
		}
		if outcomeOf(status, err) != denied {
			break
		}
	}
	return status, err
}

// logIn returns the value of an Authorization header.
func (c client) logIn(ctx context.Context, login kubelet.Login) (string, error) {
	target, _ := url.Parse(c.repository) // It has just been asked.

	var options []name.Option
	if target.Scheme == "http" {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(target.Host, options...)
	if err != nil {
		return "", err
	}

	challenge, err := transport.Ping(ctx, registry, c.way)
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(challenge.Scheme, "bearer") {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Password)), nil
	}

	// The library accepts a token server at only one private address. As in package auth, that may be another port
	// of the registry's machine.
	if realm, err := url.Parse(challenge.Parameters["realm"]); err == nil && realm.Hostname() == target.Hostname() {
		registry, _ = name.NewRegistry(realm.Host, options...) // After an error, no private address is trusted.
	}

	auth := authn.FromConfig(authn.AuthConfig{Username: login.Username, Password: login.Password})
	scopes := []string{"repository:" + strings.TrimPrefix(target.Path, "/v2/") + ":pull"}
	token, err := transport.Exchange(ctx, registry, auth, c.way, scopes, challenge)
	if err != nil {
		return "", err
	}
	return "Bearer " + cmp.Or(token.Token, token.AccessToken), nil
}

func outcomeOf(status int, err error) outcome {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isOfRequest := errors.AsType[*url.Error](err)

	switch {
	case isUntrusted:
		return untrusted
	case errors.Is(err, http.ErrSchemeMismatch):
		return speaksHTTP
	case isOfRequest:
		return unreachable
	case err != nil:
		return refused
	case status == http.StatusOK:
		return serves
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return denied
	case status == http.StatusNotFound:
		return absent
	default:
		return refused
	}
}
