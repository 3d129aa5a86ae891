package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

// installHelper makes a shell script the credential helper of Docker Hub and of registry.test.
func installHelper(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	files := map[string]string{
		"docker-credential-test": "#!/bin/sh\n" + script + "\n",
		"config.json": `{"credsStore": "absent",
			"credHelpers": {"registry.test": "test", "https://index.docker.io/v1/": "test"}}`,
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCredentialsFromAHelper(t *testing.T) {
	const echoServer = `read -r server; echo '{"Username": "me", "Secret": "'"$server"'"}'`
	tests := map[string]struct {
		host, script string
		want         authn.AuthConfig
	}{
		"a password": {
			host: "registry.test", script: echoServer,
			want: authn.AuthConfig{Username: "me", Password: "registry.test"},
		},
		"Docker Hub has a key of its own": {
			host: dockerHubHost, script: echoServer,
			want: authn.AuthConfig{Username: "me", Password: "https://index.docker.io/v1/"},
		},
		"an identity token": {
			host: "registry.test", script: `echo '{"Username": "<token>", "Secret": "id"}'`,
			want: authn.AuthConfig{IdentityToken: "id"},
		},
		"none stored": {host: "registry.test", script: "echo credentials not found in native keychain; exit 1"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			installHelper(t, test.script)

			credentials, err := findCredentials(test.host, time.Hour)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := credentials.Authorization(); err != nil || *got != test.want {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestHelpersThatFail(t *testing.T) {
	tests := map[string]struct {
		script  string
		timeout time.Duration
		want    string
	}{
		"an exit code": {script: "echo SECRET; exit 3", timeout: time.Hour, want: ": exit status 3"},
		"no JSON":      {script: "echo SECRET", timeout: time.Hour, want: " did not answer in JSON"},
		"a hang":       {script: "exec sleep 600", timeout: 10 * time.Millisecond, want: " gave no answer in 10ms"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			installHelper(t, test.script)

			_, err := findCredentials("registry.test", test.timeout)
			if want := "docker-credential-test" + test.want; err == nil || err.Error() != want {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestWithoutItsHelperAClientWarnsAndGoesOn(t *testing.T) {
	installHelper(t, "")
	var warning string
	client, err := New(Options{Warn: func(format string, _ ...any) { warning = format }})
	if err != nil {
		t.Fatal(err)
	}

	credentials := client.credentials("other.test")
	if credentials != authn.Anonymous || !strings.HasPrefix(warning, "going on without credentials") {
		t.Errorf("got %v, and the warning %q", credentials, warning)
	}
}
