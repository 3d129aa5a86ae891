package overlay

import (
	"archive/tar"
	"slices"
	"strings"
	"testing"
)

func TestOnlyALayerThatDescribesItsDirectoriesIsStaged(t *testing.T) {
	for names, want := range map[string]bool{
		"./ a/ a/b/ ./a/b/file a/.wh.old /file ../file": true,
		"a/ a/ a/file a/file":                           true,
		"a/file":                                        false,
		"a/file a/":                                     false,
		"a a/through-a-link":                            false,
		"a/ a/b/ a a/b/through-a-link":                  false,
		".wh.a/ .wh.a/file":                             false,
	} {
		described := describedDirs{"/": true}
		isRefused := slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			header := &tar.Header{Name: name, Typeflag: tar.TypeSymlink}
			if strings.HasSuffix(name, "/") {
				header.Typeflag = tar.TypeDir
			}
			_, err := described.add(header)
			return err != nil
		})
		if isRefused == want {
			t.Errorf("%s: staged is %v", names, !isRefused)
		}
	}
}
