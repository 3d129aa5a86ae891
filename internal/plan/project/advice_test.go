package project

import (
	"cmp"
	"testing"
)

func TestASuggestedFlagKeepsItsList(t *testing.T) {
	lists := Lists{File: FileName, Given: []string{"exclude"}, Settings: Settings{
		K8s: []string{"v1.34.3"}, Accept: []string{"Pod/*"}, Exclude: []string{"a"}, Runtimes: []string{"cri-o"},
		ImageArch: []string{"a=amd64,arm64"}, Checkout: []string{"u=my dir"}, Image: []string{"a", "b", "c", "d"},
	}}

	for message, want := range map[string]string{
		"give --accept Job/a":            "give --accept 'Pod/*' --accept Job/a",
		"pack with --image-arch 'b=all'": "pack with --image-arch a=amd64,arm64 --image-arch 'b=all'",
		"give it, as --checkout v/w=DIR": "give it, as --checkout 'u=my dir' --checkout v/w=DIR",
		"give --image e:1, or not":       "give e:1 as one more item of `image` in imgprep.yaml, or not",

		"give --accept 'Pod/*'":             "",
		"give --exclude b:1":                "",
		"give --k8s v1.35.0":                "",
		"give --runtime NAME@VERSION":       "",
		"give --sandbox-image pause:3.6":    "",
		"add it with --image or its YAML":   "",
		"write it as in --image-arch 'b=c'": "",
	} {
		if got, want := lists.Complete(message), cmp.Or(want, message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
