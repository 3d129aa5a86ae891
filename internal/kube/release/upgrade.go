package release

import (
	"fmt"
	"slices"
)

// SkippedMinor returns a warning if kubeadm cannot upgrade through the versions, taken in rising order, or else "".
func SkippedMinor(versions ...string) string {
	var path []Version
	for _, text := range versions {
		if version, err := ParseVersion(text); err == nil {
			path = append(path, version)
		}
	}
	slices.SortFunc(path, Version.Cmp)

	for i := 1; i < len(path); i++ {
		if from, to := path[i-1], path[i]; to.Minor() > from.Minor()+1 {
			return fmt.Sprintf("kubeadm cannot upgrade from %s straight to %s, since it takes one minor version at a "+
				"time; the nodes also need a release of %d.%d", from, to, from.Major(), from.Minor()+1)
		}
	}
	return ""
}
