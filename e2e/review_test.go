package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestSSHKeygenAloneVerifiesAReviewersSignature(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(0, `ssh-keygen -q -t ed25519 -N '' -f first && ssh-keygen -q -t rsa -b 2048 -N '' -f second &&
		ssh-keygen -q -t ecdsa -N '' -f stranger && cp bundle.tar before.tar`)
	lab.Write(t, sh.Path("recipe.sh"), lab.Recipe(t, "../docs/review.md", "ssh-keygen -Y verify"))
	const recipe = "rm -rf x && cp %s.pub reviewer.pub && sh recipe.sh"

	sh.Do(2, "IMGPREP_KEY=first imgprep sign bundle.tar").Refuses("sign needs --key")
	sh.Do(0, "imgprep sign bundle.tar --key first")
	sh.Do(0, recipe, "first")
	sh.Do(0, "cd x && ssh-keygen -Y verify -f signers -I reviewer -n imgprep -s ../bundle.tar.sig <SHA256SUMS")

	// The agent is the test's own, and ends with its command.
	const withAgent = "ssh-agent sh -c 'ssh-add -q second && imgprep %s'"
	sh.Do(2, withAgent, "sign bundle.tar --key stranger.pub").Refuses("does not have the key")
	sh.Do(0, withAgent, "sign bundle.tar --key second.pub")
	sh.Do(0, recipe, "first")
	sh.Do(0, recipe, "second")
	sh.Do(1, recipe, "stranger")
	sh.Do(0, "cmp bundle.tar before.tar && imgprep verify --key first.pub --key second.pub")
	sh.Do(1, "IMGPREP_KEY= imgprep verify --key stranger.pub --key first.pub")
	sh.Do(2, "IMGPREP_KEY= imgprep verify")

	sh.Do(0, withAgent, "pack --k8s v1.34.3 --role worker --sign second.pub -o agent.tar")
	sh.Do(0, "imgprep verify agent.tar --key second.pub")

	for _, command := range []string{"inspect", "daemonset", "diff bundle.tar"} {
		sh.Do(0, "IMGPREP_KEY=stranger.pub imgprep %s bundle.tar", command)
		sh.Do(0, "imgprep %s bundle.tar --key first.pub", command)
		sh.Do(1, "imgprep %s bundle.tar --key stranger.pub", command)
	}
	sh.Do(0, "imgprep diff bundle.tar before.tar --exit-code")
	sh.Do(1, "imgprep diff bundle.tar agent.tar --exit-code")
}
