package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func socketFlag() cli.Flag {
	return nodeGroup.text("socket", "the runtime's socket, `PATH` (default: the usual sockets, and crictl.yaml)")
}

func stateDirFlag() cli.Flag {
	return nodeGroup.textOr("state-dir", app.DefaultStateDir, "keep the record of loads in `DIR`")
}

func runtimeOptions(c *cli.Context) app.RuntimeOptions {
	return app.RuntimeOptions{Socket: c.String("socket"), StateDir: c.String("state-dir")}
}
