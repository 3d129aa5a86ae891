package main

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/internal/report"
)

const maxJobs = 256

func caFileFlag() cli.Flag {
	return registryGroup.text("ca-file", "also trust the CA certificates in `FILE`")
}

func cacheDirFlag() cli.Flag {
	return registryGroup.text("cache-dir", "the cache's `FOLDER` (default: imgprep in the user's cache folder)")
}

func connectionFlags() []cli.Flag {
	g := string(registryGroup)
	return []cli.Flag{
		caFileFlag(),
		&cli.IntFlag{Name: "jobs", Usage: "use at most `N` connections at once", Value: registry.DefaultJobs, Category: g, EnvVars: variable("jobs")},
		&cli.DurationFlag{
			Name: "stall-timeout", Usage: "try again when a connection is silent for `TIME`", Value: registry.DefaultStall,
			Category: g, EnvVars: variable("stall-timeout"),
		},
	}
}

func fetchFlags() []cli.Flag {
	return append(connectionFlags(), cacheDirFlag(),
		registryGroup.list("mirror", "fetch from elsewhere, as `FROM=TO`, and keep the images' names"),
		registryGroup.toggle("offline", "use no network, only the cache"),
	)
}

func cacheDir(c *cli.Context) (string, error) {
	if dir := c.String("cache-dir"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", hint.Errorf("there is no folder for the cache: %w", err).Hint("give --cache-dir")
	}
	return filepath.Join(dir, "imgprep"), nil
}

func openCache(c *cli.Context) (*cache.Cache, error) {
	dir, err := cacheDir(c)
	if err != nil {
		return nil, err
	}
	return cache.Open(c.Context, dir)
}

// newClient takes a nil cache for a command that fetches nothing.
func newClient(c *cli.Context, blobs *cache.Cache) (*registry.Client, error) {
	jobs, stall := c.Int("jobs"), c.Duration("stall-timeout")
	if jobs < 1 || jobs > maxJobs {
		return nil, usageError(c, "--jobs must be between 1 and %d", maxJobs)
	} else if stall <= 0 {
		return nil, usageError(c, "--stall-timeout must be a time such as 30s")
	}
	ca, err := readCA(c)
	if err != nil {
		return nil, err
	}
	return registry.New(registry.Options{
		Cache: blobs, Mirrors: items(c, "mirror"), CA: ca, Offline: c.Bool("offline"), Jobs: jobs, Stall: stall, Warn: stderr.Warn,
	})
}

// withClient runs do with a client that fetches through the cache.
func withClient(c *cli.Context, do func(*registry.Client) error) error {
	blobs, err := openCache(c)
	if err != nil {
		return err
	}
	defer blobs.Close()
	client, err := newClient(c, blobs)
	if err != nil {
		return err
	}
	defer client.Close()
	return do(client)
}

// pin makes a lock for the plan. The images that keep holds stay at their digests there.
func pin(c *cli.Context, client *registry.Client, r *planning.Result, keep *lock.Lock) (*lock.Lock, error) {
	l := r.NewLock()
	if err := (app.Registry{Client: client}).Pin(c.Context, l, r.Plan, keep); err != nil {
		return nil, err
	}
	for _, left := range l.LeftOut {
		stderr.Warn("a cover image is left out: %s", report.LeftOut(left))
	}
	return l, nil
}

var stdin = input.NewReader(os.Stdin)

func readCA(c *cli.Context) (*input.File, error) {
	if c.String("ca-file") == "" {
		return nil, nil
	}
	file, err := stdin.Read(c.String("ca-file"), input.MaxSettings)
	return &file, err
}
