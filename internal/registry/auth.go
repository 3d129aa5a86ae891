package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const helperTimeout = 10 * time.Second

// credentials finds Docker's or podman's credentials for a host. It is asked only when a registry
// demands some, and falls back on none, which is enough for a public image.
func (c *Client) credentials(host string) authn.Authenticator {
	reg, err := name.NewRegistry(host)
	var auth authn.Authenticator
	if err == nil {
		if helper, server := helperFor(host); helper != "" {
			auth, err = askHelper(helper, server, min(c.Stall, helperTimeout))
		} else {
			auth, err = authn.DefaultKeychain.Resolve(reg)
		}
	}
	if err != nil {
		c.Warn("going on without credentials for %s: %v", host, err)
		return authn.Anonymous
	}
	return auth
}

func helperFor(host string) (helper, server string) {
	if server = host; host == name.DefaultRegistry {
		server = authn.DefaultAuthKey
	}
	file, err := config.Load(os.Getenv("DOCKER_CONFIG"))
	if err != nil {
		return "", "" // The default keychain reports it.
	}
	return cmp.Or(file.CredentialHelpers[server], file.CredentialsStore), server
}

// askHelper runs a credential helper here, because the library's way cannot end one that hangs.
func askHelper(helper, server string, timeout time.Duration) (authn.Authenticator, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	program := "docker-credential-" + helper
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(server), 100*time.Millisecond
	out, err := cmd.Output()
	var creds struct{ Username, Secret string }
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s gave no answer in %s", program, timeout)
	case err != nil && bytes.Contains(out, []byte("credentials not found")):
		return authn.Anonymous, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", program, err)
	case json.Unmarshal(out, &creds) != nil:
		return nil, fmt.Errorf("%s did not answer in JSON", program)
	case creds.Username == "<token>":
		return authn.FromConfig(authn.AuthConfig{IdentityToken: creds.Secret}), nil
	}
	return authn.FromConfig(authn.AuthConfig{Username: creds.Username, Password: creds.Secret}), nil
}

var challengeParameter = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]+))`)

// authorize answers a challenge, unless another request has already replaced the refused value.
func (c *Client) authorize(ctx context.Context, r *repository, refused string, challenges []string, scopes []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.authorization != refused {
		return nil
	}
	auth := r.credentials()
	for _, challenge := range challenges {
		if strings.HasPrefix(strings.ToLower(challenge), "bearer") {
			token, err := c.token(ctx, r, auth, challenge, scopes)
			if status(err) == http.StatusUnauthorized && auth != authn.Anonymous {
				// Stale credentials must not stand in the way of a public image.
				token, err = c.token(ctx, r, authn.Anonymous, challenge, scopes)
			}
			if err == nil {
				r.authorization = "Bearer " + token
			}
			return err
		}
	}
	creds, err := authn.Authorization(ctx, auth)
	if err == nil && creds.Username != "" {
		r.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(creds.Username+":"+creds.Password))
	}
	return err
}

func (c *Client) token(ctx context.Context, r *repository, auth authn.Authenticator, header string, scopes []string) (string, error) {
	if creds, err := authn.Authorization(ctx, auth); err == nil && creds.RegistryToken != "" {
		return creds.RegistryToken, nil
	}
	challenge := &transport.Challenge{Scheme: "bearer", Parameters: map[string]string{}, Insecure: r.plain.Load()}
	for _, m := range challengeParameter.FindAllStringSubmatch(header, -1) {
		challenge.Parameters[strings.ToLower(m[1])] = m[2] + m[3]
	}
	realm, err := url.Parse(challenge.Parameters["realm"])
	if err != nil || realm.Host == "" {
		return "", permanent{fmt.Errorf("%s asks for a token, and names no place to get one", r.name)}
	}
	// The library refuses a token server at a private address other than the registry's own. One
	// on another port of the registry's machine is common, and no more of a risk.
	trusted := r.name
	if realm.Hostname() == r.url("").Hostname() {
		trusted = realm.Host
	}
	reg, err := name.NewRegistry(trusted)
	if err != nil {
		return "", permanent{err}
	}
	ctx, cancel := context.WithTimeout(ctx, c.Stall)
	defer cancel()
	token, err := transport.Exchange(ctx, reg, auth, c.transport, scopes, challenge)
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return "", &statusError{host: realm.Host, code: refusal.StatusCode}
	} else if _, ok := errors.AsType[*url.Error](err); ok {
		return "", unreachable(realm.Host, err)
	} else if err != nil && strings.Contains(err.Error(), "realm") {
		return "", permanent{fmt.Errorf("%s: %w", r.name, err)}
	} else if err != nil {
		// The library's message quotes the answer, which may hold a secret.
		return "", fmt.Errorf("%s gave no token", realm.Host)
	}
	return cmp.Or(token.Token, token.AccessToken), nil
}
