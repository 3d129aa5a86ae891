package verdict

import (
	"cmp"
	"fmt"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// reportFailedLookup reports an image that a live runtime lists and does not find, or refuses to look for.
// It returns false if the image is simply absent.
func (c *checker) reportFailedLookup(want Demand) bool {
	answer := c.state.Answers[want.Name]
	_, listed := c.state.FindListed(want.Name)

	switch {
	case answer.Refusal != "":
		c.report(finding.Finding{
			Code:     finding.ImageMissing,
			Severity: finding.Error,
			Image:    want.Name,
			Message:  fmt.Sprintf("%s would refuse %s to the kubelet", c.state.Describe(), want.Name),
			Evidence: answer.Refusal,
			Fix:      "remove the cause that the evidence names; the runtime's log may say more",
		})
	case listed:
		c.report(finding.Finding{
			Code:     finding.OtherName,
			Severity: finding.Error,
			Image:    want.Name,
			Message:  want.Name + " is listed, and the kubelet would not find it",
			Evidence: "it is stored in another form, as without its registry, or with both a tag and a digest",
			Fix:      loadFix,
		})
	default:
		return false
	}
	return true
}

// checkSpellings requires that each pod's own spelling leads to the image that the full name does.
func (c *checker) checkSpellings(want Demand, stored node.StoredImage) {
	if want.MayLackSpellings && c.state.Capabilities().SearchesShortNames {
		c.reportDoubt(finding.Finding{
			Code:     finding.ImageUnproven,
			Image:    want.Name,
			Message:  "the lock does not tell whether pods write " + want.Name + " without its registry",
			Evidence: "an earlier imgprep wrote it, and the node's registries.conf decides what a short name means",
			Fix:      "run `imgprep lock --keep` beside the lock's inputs, and pack again",
		})
	}

	for _, spelling := range want.Spellings {
		f := finding.Finding{Image: want.Name, Fix: "write " + want.Name + " in full wherever it is " + spelling}
		answer, asked := c.state.Answers[spelling]

		switch {
		case !asked && ref.IsShort(spelling) && c.state.Capabilities().SearchesShortNames:
			f.Code = finding.ImageUnproven
			f.Message = fmt.Sprintf("a listing cannot tell what %s means on this node", spelling)
			f.Evidence = c.state.Runtime + " completes a short name by the node's registries.conf"
			c.reportDoubt(f)

		case asked && (answer.Image == nil || answer.Image.ID != stored.ID):
			f.Code = finding.OtherName
			f.Severity = finding.Error
			f.Message = fmt.Sprintf("the kubelet asks for %s, and would not get %s", spelling, want.Name)
			f.Evidence = cmp.Or(answer.Refusal, c.state.Describe()+" resolves the name as the pod writes it "+
				"to another image")
			c.report(f)
		}
	}
}
