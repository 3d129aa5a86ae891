package app

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/publish/serve"
)

// DefaultListen is the address that Serve listens on unless it is given another.
const DefaultListen = "127.0.0.1:5000"

// ServeOptions are the options of Serve.
type ServeOptions struct {
	Bundle          BundleOptions
	Listen          string
	TLSCert, TLSKey string
	// SettingsDir, if set, takes the nodes' files.
	SettingsDir string
	// Listening is called once the port is open, before the first request is answered.
	Listening func(publish.Published) error
}

// Serve runs a read-only registry from a bundle, until the context ends.
func (a *App) Serve(ctx context.Context, o ServeOptions) error {
	b, err := bundle.Open(ctx, a.Files, o.Bundle.Path)
	if err != nil {
		return err
	}
	defer b.Close()

	if err := a.verifySeekable(ctx, "serve", b, o.Bundle.Keys); err != nil {
		return err
	}
	if b.Lock.Since != nil {
		a.Console.Warn("%s is a delta, so only a node that has its base can pull from it", b.Name())
	}

	listener, err := serve.Listen(ctx, cmp.Or(o.Listen, DefaultListen), o.TLSCert, o.TLSKey)
	if err != nil {
		return err
	}
	defer listener.Close()

	scheme := "http"
	if o.TLSCert != "" {
		scheme = "https"
	}
	mirror := publish.Served(b.Members, scheme, publicAddress(listener))
	if err := a.writeServedFiles(&mirror, b.Lock, publicAddress(listener), o); err != nil {
		return err
	}
	if err := o.Listening(mirror); err != nil {
		return err
	}

	a.Console.Note("serving %s at %s; Ctrl-C stops it", b.Name(), mirror.Registry)
	if len(serve.Charts(b)) > 0 {
		a.Console.Note("it is also a Helm repository: `helm repo add bundle %s`", mirror.Registry)
	}
	if slices.ContainsFunc(b.Images, func(img lock.Member) bool { return img.Packed != "" }) {
		a.Console.Note("%s lacks some platforms of upstream's indexes, so a tool that asks for them all fails; "+
			"give crane --platform, and containerd 2's `ctr images pull` --skip-metadata, or pack with --arch all",
			b.Name())
	}

	// Every node retries, so only the first failure is printed.
	var first sync.Once
	failed := func(err error) { first.Do(func() { a.Console.Error(err) }) }
	return serve.Run(ctx, listener, serve.New(b, failed))
}

// writeServedFiles has the nodes trust the certificates that the server itself shows.
func (a *App) writeServedFiles(mirror *publish.Published, l *lock.Lock, address string, o ServeOptions) error {
	if o.SettingsDir == "" {
		return nil
	}

	access := publish.Access{PlainHTTP: o.TLSCert == ""}
	if chain, err := a.readCA(o.TLSCert); err != nil {
		return err
	} else if chain != nil {
		access.CA = chain.Data
	}
	return mirror.WriteFiles(publish.ServedFiles(l, address, access), o.SettingsDir, "")
}

// publicAddress puts the host's name in place of "every interface".
func publicAddress(listener net.Listener) string {
	address := listener.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	if !net.ParseIP(host).IsUnspecified() {
		return address
	}

	hostname, err := os.Hostname()
	if err != nil {
		return address
	}
	return net.JoinHostPort(hostname, port)
}
