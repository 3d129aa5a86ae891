package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/kube/kubeadmbin"
	"github.com/imgprep/imgprep/internal/plan/project"
)

// requestFlags are the flags that say which images are wanted.
func requestFlags() []cli.Flag {
	flags := versionlessFlags()
	for _, key := range project.Keys {
		if key.SelectsVersion {
			flags = append(flags, keyFlag(key))
		}
	}

	return append(flags,
		requestGroup.text("project", "the project `FILE` (default: imgprep.yaml)"),
		requestGroup.text("lock", "the lock `FILE` (default: imgprep.lock)"),
	)
}

// versionlessFlags are the request flags that cannot decide the Kubernetes version.
func versionlessFlags() []cli.Flag {
	var flags []cli.Flag
	for _, key := range project.Keys {
		if !key.SelectsVersion && !key.HasNoFlag {
			flags = append(flags, keyFlag(key))
		}
	}

	return append(flags,
		requestGroup.toggle("fetch-kubeadm", "for a version that imgprep does not know, download its kubeadm to ask"),
		requestGroup.textOr("kubeadm-url", kubeadmbin.ReleaseURL, "the `URL` to download kubeadm and --binaries from"),
	)
}

// resolvingFlags are for a command that needs the network only for a chart, or for --fetch-kubeadm.
func resolvingFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, requestFlags(), []cli.Flag{caFileFlag(), cacheDirFlag(), mirrorFlag()})
}

func keyFlag(key project.Key) cli.Flag {
	switch {
	case key.Text != nil:
		return requestGroup.text(key.Name, key.Usage)
	case key.List != nil:
		return requestGroup.list(key.Name, key.Usage)
	}
	return requestGroup.toggle(key.Name, key.Usage)
}

func planOptions(c *cli.Context) app.PlanOptions {
	var flags project.Flags
	for _, key := range project.Keys {
		isGiven := readKey(c, key, &flags.Settings)
		if isGiven {
			flags.Given = append(flags.Given, key.Name)
		}
	}

	return app.PlanOptions{
		Flags:        flags,
		ProjectPath:  c.String("project"),
		LockPath:     c.String("lock"),
		FetchKubeadm: c.Bool("fetch-kubeadm"),
		KubeadmURL:   c.String("kubeadm-url"),
		Registry:     registryOptions(c),
	}
}

// readKey copies one flag into the settings. An empty value counts as not given.
func readKey(c *cli.Context, key project.Key, into *project.Settings) (isGiven bool) {
	switch {
	case key.HasNoFlag:
		return false
	case key.Text != nil:
		*key.Text(into) = strings.TrimSpace(c.String(key.Name))
		return *key.Text(into) != ""
	case key.List != nil:
		*key.List(into) = listValues(c, key.Name, key.Split)
		return len(*key.List(into)) > 0
	}

	*key.Switch(into) = c.Bool(key.Name)
	return c.IsSet(key.Name)
}
