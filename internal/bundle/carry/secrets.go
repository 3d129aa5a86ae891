package carry

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// secretContent is that of a private key, a kubeconfig's login, or Docker's logins.
var secretContent = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----|client-key-data"?:|"auths"\s*:`)

// gitLogin is a password in a remote's URL, or the header that a CI job's checkout leaves.
var gitLogin = regexp.MustCompile(`(?i)https?://[^/\s]*:[^/\s]*@|extraheader\s*=\s*"?authorization`)

// maxSecretSize is above that of such files, and below that of a program which only knows those words.
const maxSecretSize = 64 << 10

// SeemSecret returns the paths of the files that are seldom carried on purpose. Describe must have succeeded.
func (s *Set) SeemSecret() []string {
	var paths []string
	for _, it := range s.items {
		if it.isGitConfig() || (it.Size <= maxSecretSize && secretContent.Match(it.start())) {
			paths = append(paths, it.Path)
		}
	}
	return paths
}

func (it *item) isGitConfig() bool { return strings.HasSuffix("/"+it.Path, "/.git/config") }

// refuseGitLogins is for a checkout that is carried whole. Nobody means to send its token along.
func (s *Set) refuseGitLogins() error {
	for _, it := range s.items {
		if it.isGitConfig() && gitLogin.Match(it.start()) {
			return hint.Errorf("%s contains credentials, and would be put in the bundle", it.Path).
				Hint("remove the credentials from it, or carry the output of `git bundle create` or `git archive`")
		}
	}
	return nil
}

func (it *item) start() []byte {
	file, err := os.Open(it.local)
	if err != nil { // It is not one of this host.
		return it.data
	}
	defer file.Close()

	data, _ := io.ReadAll(io.LimitReader(file, maxSecretSize)) // Copy reports a file that cannot be read.
	return data
}
