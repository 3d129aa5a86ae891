package node_test

import (
	"testing"

	"github.com/imgprep/imgprep/internal/node"
)

func TestWhichImagesAKubeletPullsAgain(t *testing.T) {
	const image, allowlisted = "quay.io/team/app:1", "NeverVerifyAllowlistedImages"
	cases := []struct {
		policy, allowed string
		want            bool
	}{
		{},
		{policy: "NeverVerifyPreloadedImages"},
		{policy: "AlwaysVerify", allowed: "quay.io/*", want: true},
		{policy: allowlisted, allowed: "quay.io/*"},
		{policy: allowlisted, allowed: "quay.io/team/app"},
		{policy: allowlisted, allowed: "quay.io/team", want: true},
		{policy: allowlisted, allowed: "quay.io/te/*", want: true},
	}
	for _, c := range cases {
		settings := node.KubeletSettings{VerificationPolicy: c.policy, Allowlist: []string{c.allowed}}
		if got := settings.PullsAgain(image); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
