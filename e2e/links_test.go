package e2e_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imgprep/imgprep/e2e/lab"
)

var (
	fencedBlock     = regexp.MustCompile("(?s)```.*?```")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	// notInAnchor is what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestPackagedDocsLinkOnlyToEachOther(t *testing.T) {
	script, err := filepath.Abs("../scripts/copy-docs")
	lab.Check(t, err)

	sh := lab.NewShell(t, imgprep)
	sh.Do(0, "%s .", script)
	requireWorkingLinks(t, sh.Dir)
}

func TestLinkCheckFindsBrokenLinks(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#harbor-and-zot) [b](docs) [c](https://example.com) [d](LICENSE)")},
		"docs/a.md": {Data: []byte("# Harbor, and `zot`\n```\n# comment\n```\n[a](#comment) [b](../../README.md)")},
	}

	want := []string{"README.md: LICENSE", "docs/a.md: #comment", "docs/a.md: ../../README.md"}
	if got := brokenLinks(t, files); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// requireWorkingLinks takes the directory of a package's README.
func requireWorkingLinks(t *testing.T, dir string) {
	t.Helper()

	lab.Read(t, filepath.Join(dir, "README.md")) // An empty directory has no broken link either.
	for _, link := range brokenLinks(t, os.DirFS(dir)) {
		t.Errorf("%s leads to nothing in the package", link)
	}
}

// brokenLinks returns each link to a file or a heading that is not among the files, as "PAGE: LINK".
func brokenLinks(t *testing.T, files fs.FS) []string {
	var broken []string

	lab.Check(t, fs.WalkDir(files, ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(page) != ".md" {
			return err
		}

		for _, link := range markdownLink.FindAllStringSubmatch(proseOf(t, files, page), -1) {
			isExternal := strings.Contains(link[1], "://")
			if !isExternal && !linkWorks(t, files, page, link[1]) {
				broken = append(broken, page+": "+link[1])
			}
		}
		return nil
	}))
	return broken
}

func linkWorks(t *testing.T, files fs.FS, page, link string) bool {
	file, anchor, _ := strings.Cut(link, "#")

	target := page
	if file != "" {
		target = path.Join(path.Dir(page), file)
	}
	if _, err := fs.Stat(files, target); err != nil {
		return false
	}

	return anchor == "" || slices.Contains(anchorsOf(proseOf(t, files, target)), anchor)
}

func anchorsOf(prose string) []string {
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(prose, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// proseOf returns a page without its code blocks.
func proseOf(t *testing.T, files fs.FS, page string) string {
	text, err := fs.ReadFile(files, page)
	lab.Check(t, err)
	return fencedBlock.ReplaceAllString(string(text), "")
}
