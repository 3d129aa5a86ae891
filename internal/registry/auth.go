package registry

import (
	"context"
	"encoding/base64"
	"net/http"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
)

// maxChallenges is how often one request answers a 401. Once is not enough, since the token that
// another request has just fetched may lack this one's scopes, or be used up.
const maxChallenges = 3

// login is the Authorization header that all requests to one repository share.
type login struct {
	mu            sync.Mutex // also held while a token is fetched, so that the others wait for that one
	authorization string
}

func (l *login) current() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.authorization
}

// renew replaces a header that was refused, unless another request has already done so.
func (l *login) renew(refused string, fetch func() (string, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.authorization != refused {
		return nil
	}

	fresh, err := fetch()
	if err != nil {
		return err
	}
	if fresh != "" {
		l.authorization = fresh
	}
	return nil
}

// authTransport logs in to one repository when the registry demands it. A request to any other host
// passes through untouched: it gets no credentials, and its challenges get no answer.
type authTransport struct {
	next   http.RoundTripper
	repo   *repository
	scopes []string
	tokens tokenClient
}

func (t *authTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !t.repo.host.owns(req.URL) {
		return t.next.RoundTrip(req)
	}

	for answered := 0; ; answered++ {
		authorization := t.repo.login.current()
		resp, err := t.next.RoundTrip(withAuthorization(req, authorization))
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusUnauthorized || answered == maxChallenges {
			return resp, nil
		}
		discard(resp)

		answer := func() (string, error) { return t.answerChallenge(req.Context(), resp.Header) }
		if err := t.repo.login.renew(authorization, answer); err != nil {
			return nil, err
		}
	}
}

func withAuthorization(req *http.Request, authorization string) *http.Request {
	if authorization == "" {
		return req
	}

	authorized := req.Clone(req.Context())
	authorized.Header.Set("Authorization", authorization)
	return authorized
}

// answerChallenge returns an Authorization header, or "" if there is nothing to offer.
func (t *authTransport) answerChallenge(ctx context.Context, header http.Header) (string, error) {
	credentials := t.repo.host.credentials()

	challenge, wantsToken := bearerChallenge(header)
	if !wantsToken {
		return basicAuthorization(ctx, credentials)
	}

	token, err := t.tokens.fetch(ctx, challenge, credentials, t.scopes)
	if statusOf(err) == http.StatusUnauthorized && credentials != authn.Anonymous {
		// Stale credentials must not stand in the way of a public image.
		token, err = t.tokens.fetch(ctx, challenge, authn.Anonymous, t.scopes)
	}
	if err != nil {
		return "", err
	}
	return "Bearer " + token, nil
}

func basicAuthorization(ctx context.Context, credentials authn.Authenticator) (string, error) {
	account, err := authn.Authorization(ctx, credentials)
	if err != nil {
		return "", err
	}
	if account.Username == "" {
		return "", nil
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(account.Username+":"+account.Password)), nil
}
