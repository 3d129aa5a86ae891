package main

import (
	"os"
	"regexp"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/project"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:        "diff",
		Usage:       "show what changes between two versions, locks or bundles",
		ArgsUsage:   "A B",
		Description: "The request flags apply to a side that is a version. The exit code is 0 whether or not anything differs.",
		Flags:       append(nodeKindFlags(), formatFlag(), caFileFlag(), cacheDirFlag()),
		Action:      runDiff,
	}
}

var versionLike = regexp.MustCompile(`^[vV]?\d+\.\d+`)

func runDiff(c *cli.Context) error {
	if err := wantArgs(c, 2, 2); err != nil {
		return err
	}
	var sides [2]*lock.Lock
	for i, arg := range c.Args().Slice() {
		if info, err := os.Stat(arg); err == nil && !info.IsDir() || !versionLike.MatchString(arg) {
			if sides[i], _, err = bundle.OpenLock(c.Context, stdin, arg); err != nil {
				return err
			}
		}
	}
	var outlines [2]lock.Outline
	files, said := sides, map[string]bool{}
	for i, arg := range c.Args().Slice() {
		if files[i] != nil {
			outlines[i] = files[i].Outline()
			continue
		}
		req := &planning.Inputs{Options: requestOptions(c), Origin: planning.FromFlags}
		if other := files[1-i]; other != nil { // Like is compared with like.
			req.Settings = project.Settings{
				Arch: other.Arch, Role: string(other.Role), ImageRepository: other.Request.ImageRepository,
				Runtime: other.Request.Runtime, SandboxImage: other.Request.SandboxImage, NoCover: other.Request.NoCover,
			}
		}
		req.Settings.Override(&req.Flags, req.Given)
		req.Settings.K8s, req.Note = []string{arg}, func(string, ...any) {}
		r, err := req.Resolve(c.Context)
		if err != nil {
			return err
		}
		for _, note := range r.Plan.Notes {
			if !said[note] {
				stderr.Note("%s", note)
			}
			said[note] = true
		}
		outlines[i] = lock.OutlineOf(r.Plan)
	}
	return printer(c).Changes(lock.Diff(outlines[0], outlines[1]))
}
