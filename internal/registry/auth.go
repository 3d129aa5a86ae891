package registry

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// maxChallenges is how often one request answers a 401. Once is not enough, since the token that
// another request has just fetched may be used up.
const maxChallenges = 3

const basicPrefix = "Basic "

// authTransport logs in to one repository when the registry demands it. Any other host gets no credentials: at most
// an anonymous token from its own server.
type authTransport struct {
	next   http.RoundTripper
	repo   *repository
	scopes []string
	tokens tokenClient
	logins *logins
}

func (t *authTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	s := t.sessionFor(req.URL)
	ctx := req.Context()

	authorization, err := s.login.update(func(g grant) (grant, error) { return s.keepFresh(ctx, g) })
	if err != nil {
		return nil, err
	}

	for answered := 0; ; answered++ {
		resp, err := s.send(req, authorization)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || answered == maxChallenges {
			return resp, err
		}
		discard(resp)

		refused := authorization
		authorization, err = s.login.update(func(g grant) (grant, error) {
			if g.authorization != refused { // Another request has renewed it.
				return s.keepFresh(ctx, g)
			}
			return s.answer(ctx, g, resp.Header)
		})
		if err != nil {
			return nil, err
		}
	}
}

// session is how one request proves itself to one host.
type session struct {
	next    http.RoundTripper
	login   *login
	account func() *account
	tokens  tokenClient
	// scopes is nil at another host, whose challenge has to name them.
	scopes []string
}

func (t *authTransport) sessionFor(to *url.URL) session {
	s := session{next: t.next, tokens: t.tokens}
	if t.repo.host.owns(to) {
		s.login = t.logins.of(loginKey{repo: t.repo})
		s.account, s.scopes = t.repo.account, t.scopes
		return s
	}

	s.login = t.logins.of(loginKey{repo: t.repo, elsewhere: to.Scheme + "://" + to.Host})
	s.account = anonymous
	s.tokens.registry = newHost(Address{Scheme: to.Scheme, Host: to.Host})
	return s
}

// send takes a password's first try as its test.
func (s session) send(req *http.Request, authorization string) (resp *http.Response, err error) {
	if !strings.HasPrefix(authorization, basicPrefix) {
		return s.next.RoundTrip(withAuthorization(req, authorization))
	}

	isTried := s.account().try(func() standing {
		resp, err = s.next.RoundTrip(withAuthorization(req, authorization)) //nolint:bodyclose // It is returned.
		switch {
		case err != nil || resp.StatusCode >= http.StatusTooManyRequests:
			return untested
		case resp.StatusCode == http.StatusUnauthorized:
			return unusable
		default:
			return accepted
		}
	})
	if !isTried {
		return s.next.RoundTrip(req)
	}
	return resp, err
}

func withAuthorization(req *http.Request, authorization string) *http.Request {
	if authorization == "" {
		return req
	}

	authorized := req.Clone(req.Context())
	authorized.Header.Set("Authorization", authorization)
	return authorized
}

// keepFresh replaces a token that is about to expire, or lacks a scope, before it is refused.
func (s session) keepFresh(ctx context.Context, g grant) (grant, error) {
	if g.serves(s.scopes) {
		return g, nil
	}
	return s.fetchToken(ctx, *g.challenge, g.with(s.scopes))
}

// answer returns the grant for a challenge. It is empty if there is nothing to offer.
func (s session) answer(ctx context.Context, refused grant, header http.Header) (grant, error) {
	challenge, wantsToken := bearerChallenge(header)
	switch {
	case refused.challenge != nil && challenge.realm == "": // Some only say that the token has expired.
		challenge = *refused.challenge
	case !wantsToken:
		return basicGrant(ctx, s.account())
	}

	if s.scopes == nil {
		return s.fetchToken(ctx, challenge, refused.with(strings.Fields(challenge.scope)))
	}
	return s.fetchToken(ctx, challenge, refused.with(s.scopes))
}

// fetchToken does not let stale credentials stand in the way of a public image.
func (s session) fetchToken(ctx context.Context, challenge tokenChallenge, scopes []string) (g grant, err error) {
	account := s.account()

	isTried := account.try(func() standing {
		g, err = s.tokens.fetch(ctx, challenge, account.credentials, scopes)
		refusal := statusOf(err)
		switch {
		case err == nil:
			return accepted
		case !IsDenied(err) || len(scopes) > 1: // An anonymous token would lose the scopes that were granted.
			return untested
		}

		// ghcr.io answers a stale password with 403, as it does a repository that is not the user's.
		g, err = s.tokens.fetch(ctx, challenge, authn.Anonymous, scopes)
		if refusal == http.StatusUnauthorized || err == nil {
			return unusable
		}
		return untested
	})
	if !isTried {
		return s.tokens.fetch(ctx, challenge, authn.Anonymous, scopes)
	}
	return g, err
}

func basicGrant(ctx context.Context, account *account) (grant, error) {
	entry, err := authn.Authorization(ctx, account.credentials)
	if err != nil || entry.Username == "" || !account.isUsable() {
		return grant{}, err
	}

	secret := base64.StdEncoding.EncodeToString([]byte(entry.Username + ":" + entry.Password))
	return grant{authorization: basicPrefix + secret}, nil
}
