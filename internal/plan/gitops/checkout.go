package gitops

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file tells which directory holds a Git repository.

// bootstrapName is that of the source which Flux is bootstrapped with, and so of the repository that holds its entry.
const bootstrapName = "flux-system"

// repository is a source that only a checkout can stand for.
type repository struct {
	// name is that of Flux's object. namespace and url are empty if that object is not given.
	name, namespace, url, revision string
}

func (r repository) isBootstrap() bool {
	return r.name == bootstrapName && (r.namespace == bootstrapName || r.namespace == "")
}

// String is the key for --checkout. It has no login.
func (r repository) String() string { return cmp.Or(normalURL(r.url), r.name) }

var scpAddress = regexp.MustCompile(`^[^/@]+@([^/:]+):`)

// normalURL is HOST/PATH, which is the same for each way to reach a repository.
func normalURL(address string) string {
	address = scpAddress.ReplaceAllString(address, "ssh://$1/")
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		address = parsed.Hostname() + "/" + strings.TrimLeft(parsed.Path, "/")
	} else if strings.Contains(address, "://") {
		address = address[strings.LastIndex(address, "@")+1:]
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(address), "/"), ".git")
}

type checkouts struct {
	// given has the directories of --checkout, by their repositories.
	given      map[string]string
	projectDir string
	seeds      []*Seed
	answers    sync.Map // a func() string for each question to git
	assumed    sync.Map // a func() string for each of the seeds' roots
}

func newCheckouts(o Options, seeds []*Seed) (*checkouts, error) {
	c := &checkouts{given: map[string]string{}, projectDir: input.RealPath(o.ProjectDir), seeds: seeds}
	for _, item := range o.Checkouts {
		key, dir, _ := strings.Cut(item, "=")
		if !input.IsDir(dir) {
			return nil, hint.Errorf("--checkout: %q is no directory", dir).Hint("write it as URL=DIR")
		}
		c.given[normalURL(key)] = input.RealPath(dir)
	}
	return c, nil
}

func once(cache *sync.Map, key string, find func() string) string {
	answer, _ := cache.LoadOrStore(key, sync.OnceValue(find))
	return answer.(func() string)()
}

// git is empty if it cannot tell. None of the commands that it gets starts a program of the repository's.
func (c *checkouts) git(ctx context.Context, dir string, args ...string) string {
	args = append([]string{"--git-dir", filepath.Join(dir, ".git")}, args...)
	return once(&c.answers, strings.Join(args, "\x00"), func() string {
		output, err := exec.CommandContext(ctx, "git", args...).Output()
		if err != nil {
			return ""
		}
		return string(output)
	})
}

func (c *checkouts) remotesOf(ctx context.Context, dir string) (remotes []string) {
	for line := range strings.Lines(c.git(ctx, dir, "config", "--local", "--get-regexp", `^remote\..*\.url$`)) {
		_, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		remotes = append(remotes, normalURL(address))
	}
	return remotes
}

// mayBeAt takes the main branch for the checkout as it is, so that a change can be packed before it is merged.
func (c *checkouts) mayBeAt(ctx context.Context, dir, revision string) bool {
	revision = strings.TrimPrefix(revision, "refs/heads/")
	if slices.Contains([]string{"", "HEAD", "main", "master"}, revision) {
		return true
	}
	commitOf := func(name string) string {
		return c.git(ctx, dir, "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	}
	head := commitOf("HEAD")
	return head != "" && (commitOf(revision) == head || commitOf("origin/"+revision) == head)
}

// topsOf returns the directories that may be the top of a seed's checkout. Without .git, the path that is looked for
// in it has to tell.
func (c *checkouts) topsOf(seed *Seed, path string) []string {
	dir := input.RealPath(seed.Root)
	if !input.IsDir(dir) {
		dir = filepath.Dir(dir)
	}

	var tops []string
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if input.Exists(filepath.Join(at, ".git")) {
			return []string{at}
		}
		isAboveProject := isInside(c.projectDir, dir) && !isInside(c.projectDir, at)
		if !isAboveProject && input.Exists(filepath.Join(at, path)) {
			tops = append(tops, at)
		}
	}

	switch {
	case slices.Contains(tops, c.projectDir):
		return []string{c.projectDir}
	case len(tops) == 0 || filepath.Clean(path) == ".":
		return []string{dir}
	default:
		return tops
	}
}

// assumedFor returns the repository that the objects below a root call their own: Flux's bootstrap source, or else
// the only one of whose paths some are here. It is empty if there is no such one.
func (c *checkouts) assumedFor(root string, hasRemotes bool) string {
	return once(&c.assumed, root, func() string {
		seeds := slices.DeleteFunc(slices.Clone(c.seeds), func(seed *Seed) bool { return seed.Root != root })
		var named []string
		for _, use := range repositoriesOf(seeds) {
			top := c.topsOf(seeds[0], use.path)[0]
			if use.isBootstrap() {
				return use.String()
			}
			if !hasRemotes && filepath.Clean(use.path) != "." && input.Exists(filepath.Join(top, use.path)) {
				named = set.Add(named, use.String())
			}
		}
		if len(named) != 1 {
			return ""
		}
		return named[0]
	})
}

func repositoryOf(source *object) repository {
	return repository{name: source.name, namespace: source.namespace, url: source.node.Get("spec", "url").Text()}
}

type repositoryUse struct {
	repository
	path string
}

// repositoriesOf returns each path of a Git repository that the seeds' own installs name.
func repositoriesOf(seeds []*Seed) (uses []repositoryUse) {
	known := index{}
	for _, seed := range seeds {
		known.add(seed.referenced)
	}
	for _, source := range known[objectID{kind: gitRepository, name: bootstrapName}] {
		uses = append(uses, repositoryUse{repository: repositoryOf(source), path: "."})
	}

	for _, seed := range seeds {
		for _, i := range seed.roots {
			uses = append(uses, argoRepositoriesOf(i.node.Get("spec"))...)
			for _, spec := range []yamldoc.Node{i.node.Get("spec"), i.node.Get("spec", "chart", "spec")} {
				id := objectID{kind: spec.Get("sourceRef", "kind").Text(), name: spec.Get("sourceRef", "name").Text()}
				path := cmp.Or(spec.Get("path").Text(), spec.Get("chart").Text())
				use := repositoryUse{repository{name: id.name}, path}
				if source := known.ask(question{id, seed}).found; source != nil {
					use.repository = repositoryOf(source)
				}
				if id.kind == gitRepository {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

// givenCheckout returns the directory that --checkout names for a repository, or nil.
func (j *job) givenCheckout(ctx context.Context, repo repository) *tree {
	c := j.checkouts
	if dir := c.given[normalURL(repo.String()+"@"+repo.revision)]; dir != "" {
		return &tree{root: dir}
	}
	dir := cmp.Or(c.given[repo.String()], c.given[repo.name])
	if dir == "" {
		return nil
	}
	if input.Exists(filepath.Join(dir, ".git")) {
		j.doubtOtherRevision(ctx, dir, repo)
	}
	return &tree{root: dir}
}

// checkoutOf returns the directory that holds a repository. path is what will be looked for in it.
func (j *job) checkoutOf(ctx context.Context, repo repository, path string) (*tree, error) {
	if err := refuseOutside(path); err != nil {
		return nil, err
	}
	if given := j.givenCheckout(ctx, repo); given != nil {
		return given, nil
	}

	tops := j.checkouts.topsOf(j.seed, path)
	remotes := j.checkouts.remotesOf(ctx, tops[0])
	switch assumed := j.checkouts.assumedFor(j.seed.Root, len(remotes) > 0); {
	case len(tops) > 1:
		return nil, j.lacksCheckout(repo, "cannot tell which directory is the top of "+repo.String())
	case repo.isBootstrap():
		return &tree{root: tops[0]}, nil
	case slices.Contains(remotes, repo.String()):
	case assumed == "" || (assumed != repo.String() && assumed != repo.name):
		return nil, j.lacksCheckout(repo, "it reads "+repo.String()+", which is not known to be this checkout")
	case len(remotes) == 0:
		j.notes = append(j.notes, fmt.Sprintf("%s has no Git remote, and is taken for %s", shown(tops[0]), repo))
	}

	j.doubtOtherRevision(ctx, tops[0], repo)
	return &tree{root: tops[0]}, nil
}

func (j *job) lacksCheckout(repo repository, what string) error {
	return &gap{
		about: repo.String(), what: what, absent: []string{j.name},
		fix: "give its checkout, as --checkout " + hint.Word(repo.String()+"=DIR"),
	}
}

func (j *job) doubtOtherRevision(ctx context.Context, dir string, repo repository) {
	if key := repo.String() + "@" + repo.revision; !j.checkouts.mayBeAt(ctx, dir, repo.revision) {
		j.fail(&gap{
			about: key, what: "it reads " + key + ", and the checkout that was read may be at another revision",
			fix: "give one of that revision, as --checkout " + hint.Word(key+"=DIR"),
		})
	}
}
