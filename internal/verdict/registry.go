package verdict

import (
	"errors"
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// checkRegistry judges a registry that a bundle was pushed to.
func checkRegistry(want *Demands, held *publish.Holdings) []finding.Finding {
	var findings []finding.Finding
	for _, img := range held.Images {
		if f, isFaulty := faultOf(img); isFaulty {
			f.Node, f.Image = held.Registry, img.To.String()
			findings = append(findings, f)
		}
	}

	for _, doubt := range want.Doubts {
		findings = append(findings, planIncomplete(doubt))
	}
	for _, img := range held.Images {
		if img.To.Digest == img.Ref.Digest {
			continue
		}
		findings = append(findings, finding.Finding{
			Code: finding.OtherName, Severity: finding.Warning, Unproven: true, Image: img.Name,
			Message:  img.Name + " cannot be pulled by that digest",
			Evidence: "the bundle has only some entries of its index",
			Fix:      fmt.Sprintf("pack with --image-arch '%s=all', or have the pods name %s", img.Ref.Repo, img.To),
		})
	}
	return findings
}

// faultOf returns the worst fault of one name.
func faultOf(img publish.Held) (f finding.Finding, isFaulty bool) {
	const unsigned = " lacks a signature or an attestation"
	name := img.To.String()
	f = finding.Finding{
		Code: finding.ImageMissing, Severity: finding.Error,
		Fix: "push the bundle; if the push had --keep-paths, give that here too",
	}

	switch loss := img.SignatureLoss(img.Leads); {
	case img.Withheld != nil:
		f.Code, f.Message = finding.PullFailed, name+" is blocked by a policy of the registry"
		f.Evidence, f.Fix = img.Withheld.Error(), reghttp.HintPolicy
	case img.Missing != nil:
		f.Message, f.Evidence = name+" is missing, or lacks a part", img.Missing.Error()
		if errors.Is(img.Missing, oci.ErrMismatch) {
			f.Fix = strings.Join(hint.Of(img.Missing), "; ")
		}
	case img.Other != nil:
		f.Code, f.Fix = finding.DigestDiffers, "push the bundle with --replace"
		f.Message, f.Evidence = name+" is not the locked "+kindOf(img.Entry), img.Other.Error()
	case img.Unsigned != nil:
		f.Message, f.Evidence, f.Fix = name+unsigned, img.Unsigned.Error(), "push the bundle"
	case img.UnsignedIndex != nil:
		f.Severity, f.Unproven = finding.Warning, true
		f.Message, f.Evidence, f.Fix = name+unsigned, img.UnsignedIndex.Error(), "push the bundle; "+img.SignatureFix()
	case loss != "":
		f.Code, f.Severity, f.Unproven = finding.OtherName, finding.Warning, true
		f.Message, f.Evidence, f.Fix = loss, "the name leads to "+img.Leads, img.SignatureFix()
	default:
		return f, false
	}
	return f, true
}

func kindOf(entry lock.Entry) string {
	if entry.IsArtifact() {
		return "artifact"
	}
	return "image"
}
