package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// clone is the directory of a Git repository.
type clone string

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", append([]string{"-C", string(c)}, args...)...).Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w", args[0], c, err)
	}
	return string(out), nil
}

// releasesSince returns the tags such as v1.2.3, from first on.
func (c clone) releasesSince(ctx context.Context, first string) ([]string, error) {
	out, err := c.git(ctx, "tag", "--list", "v*")
	if err != nil {
		return nil, err
	}

	var tags []string
	for tag := range strings.FieldsSeq(out) {
		version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
		if err == nil && version.Prerelease() == "" && !version.LessThan(semver.MustParse(first)) {
			tags = append(tags, tag)
		}
	}

	if len(tags) == 0 {
		return nil, fmt.Errorf("%s has no tag from %s on", c, first)
	}
	return tags, nil
}
