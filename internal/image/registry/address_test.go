package registry_test

import (
	"testing"

	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/sys/input"
)

func TestParseAddress(t *testing.T) {
	tests := map[string]struct {
		want    registry.Address
		hasHost bool
	}{
		"registry.test": {want: registry.Address{Host: "registry.test"}, hasHost: true},
		"localhost/k8s": {want: registry.Address{Host: "localhost", Path: "k8s"}, hasHost: true},
		"[::1]:5000":    {want: registry.Address{Host: "[::1]:5000"}, hasHost: true},
		"team/k8s":      {want: registry.Address{Host: "team", Path: "k8s"}},
		"HTTP://Mirror:5000/a/b/": {
			want:    registry.Address{Scheme: "http", Host: "mirror:5000", Path: "a/b"},
			hasHost: true,
		},
	}
	for text, test := range tests {
		got, err := registry.ParseAddress(text + "\n")
		if err != nil || got != test.want || got.HasHost() != test.hasHost {
			t.Errorf("%q: got %#v, %v; HasHost is %t", text, got, err, got.HasHost())
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for _, text := range []string{"", "/k8s", "ftp://registry.test", "registry.test:port", "registry.test/UPPER"} {
		_, err := registry.ParseAddress(text)
		registrytest.WantError(t, err, "is not a registry's address", "HOST[:PORT][/PATH]")
	}

	_, err := registry.ParseAddress("https://me:SECRET@registry.test")
	registrytest.WantError(t, err, "must not contain credentials", "docker login")
}

func TestBadOptions(t *testing.T) {
	tests := map[string]struct {
		opts registry.Options
		want string
	}{
		"a mirror without a source": {
			opts: registry.Options{Mirrors: []string{"mirror.test"}},
			want: "--mirror registry.k8s.io=mirror.test",
		},
		"a password in a mirror without a source": {
			opts: registry.Options{Mirrors: []string{"me:SECRET@mirror.test"}},
			want: "--mirror: a registry's address must not contain credentials",
		},
		"a mirror without a target": {
			opts: registry.Options{Mirrors: []string{"example.test="}},
			want: `--mirror: "" is not a registry's address`,
		},
		"a CA file without a certificate": {
			opts: registry.Options{CA: &input.File{Name: "ca.txt", Data: []byte("text")}},
			want: "ca.txt contains no certificate",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := registry.New(test.opts)
			registrytest.WantError(t, err, test.want)
		})
	}
}
