package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// exchange asks the server that a challenge names for a token. Empty credentials get an anonymous one.
func (s *Session) exchange(
	ctx context.Context, challenge tokenChallenge, credentials authn.AuthConfig, scopes []string,
) (grant, error) {
	granted := grant{challenge: &challenge, scopes: scopes, token: credentials.RegistryToken}
	if granted.token != "" {
		return granted, nil
	}

	registry := challenge.from
	realm, err := url.Parse(challenge.realm)
	if err != nil || realm.Host == "" {
		err := fmt.Errorf("%s asks for a token, and names no token server", registry.Host)
		return grant{}, reghttp.Permanent(err)
	}

	ctx, cancel := context.WithTimeout(ctx, s.keychain.timeout)
	defer cancel()

	server := &tokenServer{registry: registry, realm: realm, send: s.host.Send}
	token, err := transport.Exchange(ctx, server.trusted(), authn.FromConfig(credentials), server, scopes,
		&transport.Challenge{
			Scheme:     "bearer",
			Parameters: map[string]string{"realm": challenge.realm, "service": challenge.service},
			Insecure:   registry.Scheme == "http",
		})
	if err != nil {
		return grant{}, server.explain(err)
	}

	granted.token = cmp.Or(token.Token, token.AccessToken)
	if token.ExpiresIn > 0 {
		lifetime := time.Duration(token.ExpiresIn) * time.Second
		granted.renewAt = time.Now().Add(lifetime * 9 / 10)
	}
	return granted, nil
}

// exchangeStatus is the token server's status for the error of exchange, or zero if it gave none.
func exchangeStatus(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return reghttp.StatusOf(err)
}

// tokenServer carries the library's requests for one token, and so knows how far they got.
type tokenServer struct {
	registry, realm *url.URL
	send            reghttp.SendFunc

	wasAsked bool
	sendErr  error
}

// trusted is the one private address at which the library accepts a token server. A server on
// another port of the registry's machine is common, and no more of a risk than the registry's own.
func (t *tokenServer) trusted() name.Registry {
	host := t.registry.Host
	if t.realm.Hostname() == t.registry.Hostname() {
		host = t.realm.Host
	}
	trusted, _ := name.NewRegistry(host) // After an error, no private address is trusted.
	return trusted
}

func (t *tokenServer) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	// The library keeps a password from another host, but not the identity token in the body of a POST.
	if req.Method == http.MethodPost && req.URL.Host != t.realm.Host {
		return nil, errors.New("the redirect leads to another host")
	}

	t.wasAsked = true
	resp, t.sendErr = t.send(req)
	return resp, t.sendErr
}

// explain replaces the library's errors, which quote URLs and the server's answer, and so perhaps a secret.
func (t *tokenServer) explain(err error) error {
	refused, isRefused := errors.AsType[*transport.Error](err)
	_, isBadRedirect := errors.AsType[*url.Error](err)

	switch {
	case t.sendErr != nil:
		return t.sendErr
	case !t.wasAsked:
		const message = "%s names the token server %s://%s, which lacks TLS or has a private address"
		return reghttp.Permanent(hint.Errorf(message, t.registry.Host, t.realm.Scheme, t.realm.Host).
			Hint(reghttp.HintExternalAddress))
	case isRefused:
		return &reghttp.StatusError{Host: t.realm.Host, Code: refused.StatusCode}
	case isBadRedirect:
		return reghttp.Permanent(hint.Errorf("%s redirects to an address that is not trusted", t.realm.Host).
			Hint(reghttp.HintExternalAddress))
	default:
		return fmt.Errorf("%s gave no token", t.realm.Host)
	}
}
