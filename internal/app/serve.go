package app

import (
	"cmp"
	"context"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/publish/serve"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// DefaultListen is the address that Serve listens on unless it is given another.
const DefaultListen = "127.0.0.1:5000"

// ServeOptions are the options of Serve.
type ServeOptions struct {
	// Bundles are files, or one directory.
	Bundles         []string
	Keys            Keys
	Listen          string
	TLSCert, TLSKey string
	// SettingsDir, if set, takes the nodes' files.
	SettingsDir string
	// Listening is called once the port is open, before the first request is answered.
	Listening func(publish.Published) error
}

// pollInterval is how often a directory is looked at.
const pollInterval = time.Second

// Serve runs a read-only registry from bundles, until the context ends.
func (a *App) Serve(ctx context.Context, o ServeOptions) error {
	switch dir := slices.IndexFunc(o.Bundles, bundle.IsDirectory); {
	case dir >= 0 && len(o.Bundles) > 1:
		return UsageErrorf("%s is a directory, which must be the only argument", o.Bundles[dir])
	case dir >= 0:
		return a.serveDirectory(ctx, o.Bundles[dir], o)
	}

	bundles, err := bundle.OpenSet(ctx, a.Files, o.Bundles)
	if err != nil {
		return err
	}
	defer bundles.Close()

	if err := a.verifyToPublish(ctx, "serve", bundles, o.Keys); err != nil {
		return err
	}
	for _, b := range bundles.Bundles {
		if warning := serve.LackOfBase(b, bundles); warning != "" {
			a.Console.Warn("%s", warning)
		}
	}

	listener, err := a.listen(ctx, bundles.Name(), bundles, o)
	if err != nil {
		return err
	}
	defer listener.Close()

	// Every node retries, so only the first failure is printed.
	var first sync.Once
	failed := func(err error) { first.Do(func() { a.Console.Error(err) }) }
	return serve.Run(ctx, listener, serve.New(bundles, failed))
}

func (a *App) serveDirectory(ctx context.Context, path string, o ServeOptions) error {
	if _, err := a.readKeys(o.Keys); err != nil { // Or else every bundle would be refused, for years.
		return err
	}

	dir := &serve.Directory{
		Path:  path,
		Admit: func(b *bundle.Bundle) error { return a.admitToPublish("serve", b, o.Keys) },
		Note:  a.Console.Event, Warn: a.Console.Warn,
	}
	defer dir.Close()

	err := dir.Refresh(ctx, a.Console.Progress())
	a.Console.EndProgress()
	if err != nil {
		return err
	}
	listener, err := a.listen(ctx, path, dir.Bundles(), o)
	if err != nil {
		return err
	}
	defer listener.Close()

	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()

	changed := a.followSettings(dir.Bundles(), publicAddress(listener), o)
	watching.Go(func() { dir.Watch(ctx, pollInterval, changed) })
	return serve.Run(ctx, listener, dir)
}

// followSettings returns a function that keeps the nodes' files up to date, and names each registry that is new.
func (a *App) followSettings(first *bundle.Set, address string, o ServeOptions) func(*bundle.Set) {
	known := publish.ServedFiles(first, address, publish.Access{}).Mirrors
	where := "--settings writes its files"
	if o.SettingsDir != "" {
		where = "its files are in " + o.SettingsDir
	}

	return func(bundles *bundle.Set) {
		if err := a.writeServedFiles(&publish.Published{}, bundles, address, o); err != nil {
			a.Console.Warn("the nodes' files are out of date: %v", err)
		}

		mirrors := publish.ServedFiles(bundles, address, publish.Access{}).Mirrors
		for _, host := range slices.Sorted(maps.Keys(mirrors)) {
			if known[host] == "" {
				a.Console.Warn("the nodes now also need a mirror for %s; %s", host, where)
			}
		}
		maps.Copy(known, mirrors)
	}
}

// listen opens the port, and says what is served there.
func (a *App) listen(ctx context.Context, name string, bundles *bundle.Set, o ServeOptions) (net.Listener, error) {
	listener, err := serve.Listen(ctx, cmp.Or(o.Listen, DefaultListen), o.TLSCert, o.TLSKey)
	if err != nil {
		return nil, err
	}
	if err := a.announce(name, bundles, publicAddress(listener), o); err != nil {
		_ = listener.Close() // It has had no client.
		return nil, err
	}
	return listener, nil
}

func (a *App) announce(name string, bundles *bundle.Set, address string, o ServeOptions) error {
	scheme := "http"
	if o.TLSCert != "" {
		scheme = "https"
	}
	mirror := publish.Served(bundles, scheme, address)
	if err := a.writeServedFiles(&mirror, bundles, address, o); err != nil {
		return err
	}
	if err := o.Listening(mirror); err != nil {
		return err
	}

	a.Console.Note("serving %s at %s; Ctrl-C stops it", name, mirror.Registry)
	if len(serve.Charts(bundles)) > 0 {
		a.Console.Note("it is also a Helm repository: `helm repo add bundle %s`", hint.Word(mirror.Registry))
	}
	if slices.ContainsFunc(publish.Offers(bundles), func(img publish.Offer) bool { return img.Packed != "" }) {
		a.Console.Note("%s lacks some platforms of upstream's indexes, so a tool that asks for them all fails; "+
			"give crane --platform, and containerd 2's `ctr images pull` --skip-metadata, or pack with --arch all",
			name)
	}
	return nil
}

// writeServedFiles has the nodes trust the certificates that the server itself shows.
func (a *App) writeServedFiles(mirror *publish.Published, bundles *bundle.Set, address string, o ServeOptions) error {
	if o.SettingsDir == "" {
		return nil
	}

	access := publish.Access{PlainHTTP: o.TLSCert == ""}
	if chain, err := a.readCA(o.TLSCert); err != nil {
		return err
	} else if chain != nil {
		access.CA = chain.Data
	}
	return mirror.WriteFiles(publish.ServedFiles(bundles, address, access), o.SettingsDir, "")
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
