package auth

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
)

func TestBasicLogin(t *testing.T) {
	server := startRegistry(t, demandPassword)

	registrytest.WantError(t, readOnce(t, server.URL), "401", "docker login")

	logIn(t, server.Host, passwordEntry)
	before := len(server.Requests())
	read := newClient(t, server.Host).reader("team/app")
	check(t, errors.Join(read(), read(), read()))
	if got := server.Requests()[before:]; len(got) != 4 {
		t.Errorf("three requests and one challenge took %q", got)
	}
}

func TestARetryLogsInAfterTheFallbackToPlainHTTP(t *testing.T) {
	server := registrytest.Start(t)
	setFault(server, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		setFault(server, demandPassword)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	logIn(t, server.Host, passwordEntry)

	check(t, readOnce(t, server.Host))
}

func TestTokens(t *testing.T) {
	const asked = "lab repository:team/app:pull "
	tests := map[string]struct {
		login string
		stale bool
		want  []string
	}{
		"anonymous":         {login: "{}", want: []string{"GET " + asked}},
		"a password":        {login: passwordEntry, want: []string{"GET " + asked + "Basic " + password}},
		"an identity token": {login: `{"identitytoken": "id"}`, want: []string{"POST " + asked + "id"}},
		"a stored token":    {login: `{"registrytoken": "SECRET-token"}`},
		"a stale password does not block a public image": {
			login: passwordEntry,
			stale: true,
			want:  []string{"GET " + asked + "Basic " + password, "GET " + asked},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			var requests registrytest.Recorder
			tokens := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
				proof := req.Header.Get("Authorization") + req.FormValue("refresh_token")
				requests.Add(req.Method + " " + req.FormValue("service") + " " + req.FormValue("scope") + " " + proof)
				if test.stale && proof != "" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				grantToken(w)
			})
			server := startRegistry(t, demandToken(tokens.URL))
			logIn(t, server.Host, test.login)

			read := newClient(t, server.URL).reader("team/app")
			check(t, errors.Join(read(), read(), read()))
			if got := requests.All(); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestRequestsAtOnceShareOneToken(t *testing.T) {
	const requests = 4
	var granted, arrived registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		granted.Add("")
		grantToken(w)
	})

	server := registrytest.Start(t)
	allArrived := make(chan struct{})
	setFault(server, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if arrived.Add("") == requests {
			close(allArrived)
		}
		<-allArrived
		demandToken(tokens.URL)(w, req, next)
	})

	read := newClient(t, server.Host).reader("app")
	var lookups sync.WaitGroup
	for range requests {
		lookups.Go(func() {
			if err := read(); err != nil {
				t.Error(err)
			}
		})
	}
	lookups.Wait()

	if got := len(granted.All()); got != 1 {
		t.Errorf("%d tokens", got)
	}
}

func TestAnExpiredTokenIsReplaced(t *testing.T) {
	var granted registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"access_token": "%d"}`, granted.Add(""))
	})
	server := registrytest.Start(t)
	read := newClient(t, server.URL).reader("app")

	for _, valid := range []string{"Bearer 1", "Bearer 2"} {
		setFault(server, demand(valid, fmt.Sprintf("Bearer realm=%q", tokens.URL)))
		check(t, read())
	}
}

func TestTokenServersThatFail(t *testing.T) {
	tests := map[string]struct {
		serve http.HandlerFunc
		want  string
	}{
		"a refusal": {
			serve: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "SECRET", http.StatusForbidden) },
			want:  "answered 403 Forbidden",
		},
		"no token": {
			serve: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"realm": "SECRET"}`) },
			want:  "gave no token",
		},
		"no answer": {
			serve: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			want:  "cannot reach",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			tokens := registrytest.Serve(t, test.serve)
			server := startRegistry(t, demandToken(tokens.URL+"/token?key=SECRET"))

			registrytest.WantError(t, readOnce(t, server.URL), test.want, tokens.Listener.Addr().String())
		})
	}
}

func TestAChallengeWithoutARealm(t *testing.T) {
	server := startRegistry(t, demand("never", `Bearer service="lab"`))

	registrytest.WantError(t, readOnce(t, server.URL), "asks for a token, and names no token server")
}

func TestAPasswordDoesNotLeaveTLSForAToken(t *testing.T) {
	tokens := registrytest.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token server was asked") })
	images := startRegistry(t, demandToken(tokens.URL))
	server, ca := registrytest.ServeTLS(t, images)
	logIn(t, server.Listener.Addr().String(), passwordEntry)

	err := newClientWith(t, server.URL, 1, ca).reader("app")()
	registrytest.WantError(t, err, "names the token server "+tokens.URL+", which lacks TLS")
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	var seen registrytest.Recorder
	store := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		seen.Add(req.Header.Get("Authorization"))
		w.Header().Set("WWW-Authenticate", `Basic realm="store"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	server := startRegistry(t, func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		demandPassword(w, req, registrytest.RedirectTo(store.URL))
	})
	logIn(t, server.Host, passwordEntry)

	registrytest.WantError(t, readOnce(t, server.URL), store.Listener.Addr().String()+" answered 401")
	if got := slices.Compact(seen.All()); !slices.Equal(got, []string{""}) {
		t.Errorf("the store saw %q", got)
	}
}

func TestOneConnectionServesChallengesAndRedirects(t *testing.T) {
	server := registrytest.Start(t)
	var clients registrytest.Recorder
	setFault(server, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		switch clients.Add(req.RemoteAddr) {
		case 1:
			http.Error(w, "log in", http.StatusUnauthorized)
		case 2:
			registrytest.RedirectTo("")(w, req)
		default:
			next.ServeHTTP(w, req)
		}
	})

	check(t, newClientWith(t, server.URL, 1, nil).reader("app")())
	if got := slices.Compact(clients.All()); len(got) != 1 {
		t.Errorf("the connections are %q", got)
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	var granted, seen registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"token": "%d", "expires_in": 1}`, granted.Add(""))
	})
	server := startRegistry(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		seen.Add(req.Header.Get("Authorization"))
		demand(fmt.Sprint("Bearer ", len(granted.All())), fmt.Sprintf("Bearer realm=%q", tokens.URL))(w, req, next)
	})
	read := newClient(t, server.URL).reader("app")

	for _, wait := range []time.Duration{0, time.Second} {
		time.Sleep(wait)
		check(t, read())
	}
	if got := slices.Compact(seen.All()); !slices.Equal(got, []string{"", "Bearer 1", "Bearer 2"}) {
		t.Errorf("the registry saw %q", got)
	}
}

func TestARefusalWithoutARealmStartsOver(t *testing.T) {
	var granted registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"token": "%d"}`, granted.Add(""))
	})
	server := registrytest.Start(t)
	read := newClient(t, server.URL).reader("app")

	for i, challenge := range []string{fmt.Sprintf("Bearer realm=%q", tokens.URL), `Bearer error="invalid_token"`} {
		setFault(server, demand(fmt.Sprint("Bearer ", i+1), challenge))
		check(t, read())
	}
}

func TestARedirectsHostGetsAnAnonymousToken(t *testing.T) {
	var asked registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		asked.Add(req.FormValue("scope") + req.Header.Get("Authorization"))
		grantToken(w)
	})
	challenge := fmt.Sprintf(`Bearer realm=%q,scope="own:scope"`, tokens.URL)
	store := startRegistry(t, demand("Bearer SECRET-token", challenge))

	front := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, store.URL+req.URL.Path, http.StatusTemporaryRedirect)
	})
	logIn(t, store.Host, passwordEntry)

	read := newClient(t, front.URL).reader("team/app")
	check(t, errors.Join(read(), read(), read()))
	if got := asked.All(); !slices.Equal(got, []string{"own:scope"}) {
		t.Errorf("the token server was asked %q", got)
	}
}

func TestCredentialsDoNotFollowATokenServersRedirect(t *testing.T) {
	// Only the registry's own address is trusted among private ones, so the other host is given by its name.
	var seen registrytest.Recorder
	other := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		seen.Add(req.Header.Get("Authorization") + req.FormValue("refresh_token"))
		grantToken(w)
	})
	byName := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)

	for _, test := range []struct{ login, target, wantErr string }{
		{login: passwordEntry, target: byName},
		{login: `{"identitytoken": "SECRET"}`, target: byName, wantErr: "redirects to an address that is not trusted"},
		{login: passwordEntry, target: other.URL, wantErr: "redirects to an address that is not trusted"},
	} {
		server := startRegistry(t, demandToken(registrytest.Serve(t, registrytest.RedirectTo(test.target)).URL))
		logIn(t, server.Host, test.login)

		if err := readOnce(t, server.URL); test.wantErr == "" {
			check(t, err)
		} else {
			registrytest.WantError(t, err, test.wantErr)
		}
	}
	if got := seen.All(); !slices.Equal(got, []string{""}) {
		t.Errorf("the other host saw %q", got)
	}
}

func TestARefusedScopeLeavesTheTokenAsItWas(t *testing.T) {
	var asked registrytest.Recorder
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		scopes := req.URL.Query()["scope"]
		asked.Add(strings.Join(scopes, " "))
		if len(scopes) > 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		grantToken(w)
	})
	server := startRegistry(t, demandToken(tokens.URL))
	logIn(t, server.Host, passwordEntry)

	c := newClient(t, server.URL)
	session := c.keychain.NewSession(c.host, "app")
	req := reghttp.NewRequest(t.Context(), http.MethodGet, c.host.URL("/v2/app/tags/list"))

	check(t, session.Route("own").Send(req, nil))
	registrytest.WantError(t, session.Route("own", "other").Send(req, nil), "403")
	check(t, session.Route("own").Send(req, nil))
	if got := asked.All(); !slices.Equal(got, []string{"own", "own other", ""}) { // The last verifies the login.
		t.Errorf("the token server was asked %q", got)
	}
}
