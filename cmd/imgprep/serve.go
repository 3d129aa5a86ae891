package main

import (
	"cmp"
	"net"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/report"
	"github.com/imgprep/imgprep/internal/serve"
)

const defaultListen = "127.0.0.1:5000"

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:        "serve",
		Usage:       "run a read-only registry straight from a bundle",
		ArgsUsage:   "[BUNDLE]",
		Description: "It verifies the bundle, prints the mirror settings, and serves until it is stopped.\nIt asks for no password.",
		Flags: []cli.Flag{
			formatFlag(), keyFlag(),
			own.textOr("listen", defaultListen, "listen on `ADDRESS`; :5000 is every interface"),
			own.text("tls-cert", "serve TLS with the certificate in `FILE`"),
			own.text("tls-key", "the certificate's private key, `FILE`"),
		},
		Action: runServe,
	}
}

func runServe(c *cli.Context) error {
	b, err := openBundle(c)
	if err != nil {
		return err
	}
	defer b.Close()
	if err := verifySeekable(c, b); err != nil {
		return err
	}
	if b.Lock.Since != nil {
		stderr.Warn("%s is a delta, so only a node that has its base can pull from it", b.Name())
	}
	listener, err := serve.Listen(c.Context, cmp.Or(c.String("listen"), defaultListen), c.String("tls-cert"), c.String("tls-key"))
	if err != nil {
		return err
	}
	defer listener.Close()
	scheme, address := "http", publicAddress(listener)
	if c.String("tls-cert") != "" {
		scheme = "https"
	}
	result := report.Published{Registry: scheme + "://" + address, Settings: fleet.MirrorSettings(b.Images, scheme, address)}
	for _, img := range b.Images {
		as := img.Ref
		as.Repo = address + "/" + fleet.HostPath(img.Ref.Host()) + "/" + img.Ref.Path()
		result.Images = append(result.Images, report.PublishedImage{Name: img.Name, As: as.String(), Digest: img.Digest.String()})
	}
	if err := printer(c).Published(result); err != nil {
		return err
	}
	stderr.Note("serving %s at %s; Ctrl-C stops it", b.Name(), result.Registry)
	return serve.Run(c.Context, listener, serve.New(b))
}

// publicAddress puts the host's name in place of "every interface".
func publicAddress(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if name, err := os.Hostname(); err == nil && net.ParseIP(host).IsUnspecified() {
		host = name
	}
	return net.JoinHostPort(host, port)
}
