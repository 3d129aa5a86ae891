package registry

import (
	"net/http"
	"regexp"

	"github.com/docker/distribution/registry/client/auth/challenge"
)

// tokenChallenge is a registry's demand for a token.
type tokenChallenge struct {
	realm   string // the token server's URL
	service string
}

// bearerChallenge finds the first demand for a token in the headers of a 401.
func bearerChallenge(header http.Header) (c tokenChallenge, found bool) {
	tidied := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}}
	for _, value := range header.Values("WWW-Authenticate") {
		tidied.Header.Add("WWW-Authenticate", tidyChallenge(value))
	}

	for _, offered := range challenge.ResponseChallenges(tidied) {
		if offered.Scheme == "bearer" {
			return tokenChallenge{realm: offered.Parameters["realm"], service: offered.Parameters["service"]}, true
		}
	}
	return tokenChallenge{}, false
}

var (
	emptyParameter    = regexp.MustCompile(`\w+=""\s*,`)
	unquotedParameter = regexp.MustCompile(`([\s,]\w+)=([^\s,"]+)`)
)

// tidyChallenge removes what the library would stop reading at: an empty value such as scope="", and
// a URL or a HOST:PORT that lacks its quotes.
func tidyChallenge(value string) string {
	value = emptyParameter.ReplaceAllString(value, "")
	return unquotedParameter.ReplaceAllString(value, `$1="$2"`)
}
