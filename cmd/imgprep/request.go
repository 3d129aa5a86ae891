package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/registry"
)

// nodeKindFlags are the request flags that say what the nodes are like and what else they run.
func nodeKindFlags() []cli.Flag {
	g := requestGroup
	return []cli.Flag{
		g.text("image-repository", "kubeadm's imageRepository, `REPO`, which changes the images' names"),
		g.text("runtime", "the nodes' runtime, as `NAME[@VERSION]`: containerd, cri-o, docker or cri-dockerd"),
		g.text("sandbox-image", "the runtime's sandbox (pause) `IMAGE`, where its configuration names one"),
		g.toggle("no-cover", "take only required images; needs the runtime's version or its sandbox image"),
		g.toggle("as-kubeadm", "take just what kubeadm itself lists, in its order"),
		g.list("arch", "the nodes' architectures, `A,B` (default: this host's)"),
		g.text("role", "the nodes' `ROLE`: control-plane (the default, which holds a worker's images too) or worker"),
		g.list("image", "add an `IMAGE`"),
		g.list("images-from", "add the images that `FILE` lists"),
		g.list("manifests", "add the images in the Kubernetes YAML at `PATH`: a file, a folder, or -"),
		g.toggle("fetch-kubeadm", "for a version beyond the release data, download its kubeadm and ask it"),
		g.textOr("kubeadm-url", kubeadmbin.ReleaseURL, "the `URL` that --fetch-kubeadm downloads from"),
	}
}

func requestFlags() []cli.Flag {
	g := requestGroup
	return append(nodeKindFlags(),
		g.list("k8s", "the Kubernetes `VERSION`; 1.34 is its newest known patch; repeat it for an upgrade path"),
		g.text("kubeadm", "kubeadm's `VERSION`, or the path of a binary to ask (default: the Kubernetes version)"),
		g.text("config", "a kubeadm config `FILE`"),
		g.text("project", "the project `FILE` (default: imgprep.yaml)"),
		g.text("lock", "the lock `FILE` (default: imgprep.lock)"),
	)
}

// resolvingFlags are for a command that needs the network only for --fetch-kubeadm.
func resolvingFlags(more ...cli.Flag) []cli.Flag {
	return slices.Concat(more, requestFlags(), []cli.Flag{caFileFlag(), cacheDirFlag()})
}

func requestOptions(c *cli.Context) planning.Options {
	o := planning.Options{Files: stdin, Project: c.String("project"), Lock: c.String("lock"), Note: stderr.Note}
	for name, field := range o.Flags.Fields() {
		var given bool
		switch {
		case field.Text != nil:
			*field.Text = strings.TrimSpace(c.String(name))
			given = *field.Text != ""
		case field.List != nil:
			*field.List = items(c, name)
			given = len(*field.List) > 0
		default:
			*field.Switch, given = c.Bool(name), c.IsSet(name)
		}
		if given {
			o.Given = append(o.Given, name)
		}
	}
	if c.Bool("fetch-kubeadm") {
		o.Fetch = func(ctx context.Context, version string) (*kubeadmbin.Binary, error) {
			return fetchKubeadm(ctx, c, version)
		}
	}
	return o
}

func fetchKubeadm(ctx context.Context, c *cli.Context, version string) (*kubeadmbin.Binary, error) {
	dir, err := cacheDir(c)
	if err != nil {
		return nil, err
	}
	ca, err := readCA(c)
	if err != nil {
		return nil, err
	}
	client, err := registry.New(registry.Options{CA: ca, Offline: c.Bool("offline")})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return kubeadmbin.Fetch(ctx, client.Download, cmp.Or(c.String("kubeadm-url"), kubeadmbin.ReleaseURL), filepath.Join(dir, "kubeadm"), version)
}

func resolve(c *cli.Context, o planning.Options) (*planning.Result, error) {
	req, err := planning.Gather(o)
	if err != nil {
		return nil, err
	}
	return req.Resolve(c.Context)
}
