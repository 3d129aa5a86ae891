package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file finds the APIs that a chart asks a cluster about.

var askedAPI = regexp.MustCompile(`APIVersions\.Has\s+"([\w.-]+/[\w./]+)"`)

// apisAskedIn returns the APIs that the templates with images ask about.
func apisAskedIn(files chartFiles) []string {
	var apis []string
	for _, file := range files {
		if bytes.Contains(file.Data, []byte("image")) {
			for _, match := range askedAPI.FindAllSubmatch(file.Data, -1) {
				apis = append(apis, string(match[1]))
			}
		}
	}
	return set.Sorted(apis)
}

// customAmong returns the APIs that are not built in. OpenShift's are left out, since no kubeadm cluster has them.
func customAmong(apis, builtIn []string) []string {
	return slices.DeleteFunc(slices.Clone(apis), func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		isOfGroup := func(known string) bool { return strings.HasPrefix(known, group+"/") }
		return strings.HasSuffix(group, "openshift.io") || slices.ContainsFunc(builtIn, isOfGroup)
	})
}
