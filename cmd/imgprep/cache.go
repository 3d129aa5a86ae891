package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

func cacheCommand() *cli.Command {
	return &cli.Command{
		Name:   "cache",
		Usage:  "show what the cache holds",
		Flags:  []cli.Flag{formatFlag(), cacheDirFlag()},
		Action: showCache,
		Subcommands: []*cli.Command{{
			Name:   "prune",
			Usage:  "empty the cache, or remove what has not been used of late",
			Flags:  []cli.Flag{formatFlag(), cacheDirFlag(), own.text("older-than", "remove only what was last used longer ago than `AGE`, such as 30d or 12h")},
			Action: pruneCache,
		}},
	}
}

func showCache(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	blobs, err := openCache(c)
	if err != nil {
		return err
	}
	defer blobs.Close()
	usage, err := blobs.Usage()
	if err != nil {
		return err
	}
	return printer(c).Cache("holds", usage)
}

func pruneCache(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	age, ok := parseAge(c.String("older-than"))
	if !ok {
		return usageError(c, "--older-than %s is not an age such as 30d or 12h", c.String("older-than"))
	}
	blobs, err := openCache(c)
	if err != nil {
		return err
	}
	defer blobs.Close()
	removed, err := blobs.Prune(time.Now().Add(-age))
	if err != nil {
		return err
	}
	return printer(c).Cache("removed", removed)
}

func parseAge(s string) (time.Duration, bool) {
	if days, isDays := strings.CutSuffix(s, "d"); isDays {
		n, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(n) * 24 * time.Hour, err == nil
	}
	age, err := time.ParseDuration(s)
	return age, s == "" || err == nil && age >= 0
}
