package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/ui/report"
)

func (p *program) pushCommand() *cli.Command {
	return &cli.Command{
		Name:      "push",
		Usage:     "copy bundles into a registry, under the names that kubeadm will ask for",
		ArgsUsage: "[BUNDLE...] [REGISTRY]",
		Description: "REGISTRY is HOST[:PORT][/PATH], with http:// before it if it has no TLS. " +
			"Credentials come from `docker login` or `podman login`.\n" +
			"A tag keeps the platforms that it has and the bundles lack. " +
			"A delta may move the tags of a base that is given too.",
		Flags: append(slices.Concat(connectionFlags(), siteFlags("push to `REGISTRY`")),
			formatFlag(report.Kustomize),
			publicKeyFlag(),
			settingsFlag(),
			ownFlags.toggle("replace", "let a tag's platform get other content"),
			ownFlags.toggle("dry-run", "only list the repositories that are needed, and what would be sent"),
		),
		Action: p.push,
	}
}

func (p *program) push(c *cli.Context) error {
	site := siteOptions(c)
	paths, args := splitPushArgs(c.Args().Slice())
	if len(args) == 1 && args[0] == "" { // An unset shell variable must not choose the project's registry.
		return app.UsageErrorf("the registry is empty")
	}
	if len(args) == 1 && isTyped(c, "registry") {
		return app.UsageErrorf("the registry is given twice, as an argument and with --registry")
	}
	if len(args) == 1 {
		site.Registry = args[0]
	}

	published, err := p.app.Push(c.Context, app.PushOptions{
		Bundles:     paths,
		Keys:        keysOf(c),
		Site:        site,
		Registry:    registryOptions(c),
		Replace:     c.Bool("replace"),
		SettingsDir: c.String("settings"),
		DryRun:      c.Bool("dry-run"),
	})
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Published(*published)
}

// splitPushArgs takes the last argument for the registry, unless it is a bundle.
func splitPushArgs(args []string) (paths, registry []string) {
	paths = args
	if last := len(args) - 1; last >= 0 && !app.IsBundle(args[last]) {
		paths, registry = args[:last], args[last:]
	}
	if len(paths) == 0 {
		paths = []string{bundle.DefaultName}
	}
	return paths, registry
}
