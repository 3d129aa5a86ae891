package node

import (
	"slices"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/ref"
)

// defaultGCThreshold is the kubelet's default for imageGCHighThresholdPercent.
const defaultGCThreshold = 85

// KubeletSettings are the kubelet's settings that decide whether it keeps and uses a loaded image.
// The zero value is the kubelet's defaults.
type KubeletSettings struct {
	// Source is the file that sets VerificationPolicy.
	Source string
	// Unread, if not empty, says why some settings could not be read.
	Unread string

	// GCThreshold is imageGCHighThresholdPercent, or nil.
	GCThreshold *int
	// MaxImageAge is imageMaximumGCAge.
	MaxImageAge time.Duration
	// VerificationPolicy is imagePullCredentialsVerificationPolicy, and Allowlist is
	// preloadedImagesVerificationAllowlist.
	VerificationPolicy string
	Allowlist          []string
}

// GCPercent is the disk usage from which the kubelet deletes unused images. At 100 it never does.
func (k KubeletSettings) GCPercent() int {
	if k.GCThreshold == nil {
		return defaultGCThreshold
	}
	return *k.GCThreshold
}

// DeletesImagesAt reports whether the kubelet deletes unused images from a disk that is so full.
func (k KubeletSettings) DeletesImagesAt(usedPercent int) bool {
	return k.GCPercent() < 100 && usedPercent >= k.GCPercent()
}

// PullsAgain reports whether the kubelet pulls a loaded image anyway, to verify the pod's credentials.
func (k KubeletSettings) PullsAgain(image string) bool {
	switch k.VerificationPolicy {
	case "AlwaysVerify":
		return true
	case "NeverVerifyAllowlistedImages":
		repo := ref.Split(image).Repo
		return !slices.ContainsFunc(k.Allowlist, func(pattern string) bool { return allows(pattern, repo) })
	default:
		return false
	}
}

// allows matches a repository with an entry of the allowlist, which is a repository or ends in "/*".
func allows(pattern, repo string) bool {
	if prefix, isWildcard := strings.CutSuffix(pattern, "/*"); isWildcard {
		return strings.HasPrefix(repo, prefix+"/")
	}
	return pattern == repo
}
