package oci

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/ref"
)

// cpuVariants lists the CPU variants that every node of an architecture runs, best first.
var cpuVariants = map[string][]string{
	"amd64": {"", "v1"},
	"arm64": {"v8", "", "v8.0"},
	"arm":   {"v7", "", "v6", "v5"},
}

// rankPlatform reports whether nodes of an architecture can run a platform. A lower rank is a better match.
func rankPlatform(platform v1.Platform, arch string) (rank int, runs bool) {
	if platform.OS != "linux" || ref.NormalArch(platform.Architecture) != arch {
		return 0, false
	}

	preferred, hasVariants := cpuVariants[arch]
	if !hasVariants {
		return 0, true
	}

	rank = slices.Index(preferred, platform.Variant)
	return rank, rank >= 0
}

// bestEntry returns the entry of an index that best matches an architecture; of equal ones, the first.
func bestEntry(index Document, arch string) (v1.Descriptor, error) {
	parsed, err := v1.ParseIndexManifest(bytes.NewReader(index.Bytes))
	if err != nil {
		return v1.Descriptor{}, fmt.Errorf("its index is malformed: %w", err)
	}

	var (
		offered  []string
		best     *v1.Descriptor
		bestRank int
	)
	for _, entry := range parsed.Manifests {
		isAttestation := entry.Platform == nil || entry.Platform.OS == "unknown"
		if isAttestation {
			continue
		}
		offered = append(offered, entry.Platform.String())

		rank, runs := rankPlatform(*entry.Platform, arch)
		if !runs || !withinLimit(entry, MaxDocument) {
			continue
		}
		if best == nil || rank < bestRank {
			best = &entry
			bestRank = rank
		}
	}

	if best == nil {
		return v1.Descriptor{}, noPlatformError(arch, offered)
	}
	return *best, nil
}

// lonePlatform is the platform of an image without an index, if that runs on the architecture.
func lonePlatform(img *Image, inConfig v1.Platform, arch string) (*v1.Platform, error) {
	platform := inConfig
	if img.NamedArch == arch {
		// Upstream's old images say amd64 in every config, so a name that ends in -ARCH takes precedence.
		platform = v1.Platform{OS: "linux", Architecture: arch}
	}

	if _, runs := rankPlatform(platform, arch); !runs {
		return nil, noPlatformError(arch, []string{platform.String()})
	}
	return &platform, nil
}

func noPlatformError(arch string, offered []string) error {
	return hint.Errorf("%w: it is for %s, not linux/%s", ErrNoPlatform, strings.Join(offered, ", "), arch).
		Hint("check --arch, or use a tag that is built for %s", arch)
}
