package registry

import (
	"sync"
	"time"

	"github.com/docker/cli/cli/config/configfile"
	"github.com/google/go-containerregistry/pkg/authn"
)

// accounts gives the repositories that have the same stored login one account.
type accounts struct {
	files         func() []*configfile.ConfigFile
	helperTimeout time.Duration
	warn          func(format string, args ...any)

	mu sync.Mutex
	// byPlaces has the host, and the files and keys that may hold its login.
	byPlaces map[string]*account
}

func newAccounts(helperTimeout time.Duration, warn func(format string, args ...any)) *accounts {
	return &accounts{
		files:         sync.OnceValue(func() []*configfile.ConfigFile { return readAuthFiles(warn) }),
		helperTimeout: helperTimeout,
		warn:          warn,
		byPlaces:      map[string]*account{},
	}
}

func (all *accounts) of(repo Address) *account {
	places := storedFor(all.files(), repo)
	key := repo.Host
	for _, place := range places {
		key += "\n" + place.file + "\n" + place.key
	}

	all.mu.Lock()
	defer all.mu.Unlock()

	if all.byPlaces[key] == nil {
		all.byPlaces[key] = all.first(repo.Host, places)
	}
	return all.byPlaces[key]
}

// first falls back on no credentials, which is enough for a public image.
func (all *accounts) first(host string, places []stored) *account {
	for _, place := range places {
		credentials := authn.FromConfig(place.entry)
		if place.helper != "" {
			var err error
			if credentials, err = askHelper(place.helper, place.key, all.helperTimeout); err != nil {
				all.warn("going on without credentials for %s: %v", host, err)
				continue
			}
		}

		if credentials != authn.Anonymous {
			warn := func() { all.warn("%s refuses the login in %s; going on without it", host, place.file) }
			return &account{credentials: credentials, warnOfRefusal: warn}
		}
	}
	return anonymous()
}

// standing is what a registry has said of some credentials.
type standing int

const (
	untested standing = iota
	accepted
	unusable
)

// account is one stored login. A wrong password is tried only once, since more tries may lock its user out.
type account struct {
	credentials   authn.Authenticator
	warnOfRefusal func()

	mu       sync.Mutex // also held during a try of untested credentials, so that the others wait for its result
	standing standing
}

func anonymous() *account { return &account{credentials: authn.Anonymous, standing: unusable} }

func (a *account) isUsable() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.standing != unusable
}

// try reports false, and does not call use, if the credentials are known to be of no use. Once they have been
// accepted they stay so: a later refusal is about one repository.
func (a *account) try(use func() standing) (isTried bool) {
	a.mu.Lock()
	known := a.standing
	if known == untested {
		a.standing = use()
		if a.standing == unusable {
			a.warnOfRefusal()
		}
	}
	a.mu.Unlock()

	if known == accepted {
		use()
	}
	return known != unusable
}
