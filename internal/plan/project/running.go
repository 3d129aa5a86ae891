package project

import (
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Running is one entry of the key running: an image as a cluster was seen to run it.
type Running struct {
	// Image is the name as the pod writes it.
	Image string `json:"image" yaml:"image"`
	// Digest, if set, is what that name is locked at, wherever its tag points by now.
	Digest string `json:"digest,omitempty" yaml:"digest,omitempty"`
	// Arch, if set, has the architectures that it must be built for. It is taken for the others where it is.
	Arch        []string `json:"arch,omitempty" yaml:"arch,omitempty,flow"`
	PullsAlways bool     `json:"pull-always,omitempty" yaml:"pull-always,omitempty"`
}

var runningFields = []field{
	{name: "image", usage: "the image's name, as the pod writes it", isRequired: true},
	{name: "digest", usage: "lock the name at this digest, even if its tag has moved"},
	{name: "arch", usage: "the architectures that it runs on; it may lack the others", types: textOrList},
	{name: "pull-always", usage: "its pod has imagePullPolicy: Always", types: []string{"boolean"}},
}

// FindRunning returns the first entry of an image, by its full name, or the zero Running.
func (s Settings) FindRunning(name string) Running {
	base := path.Base(ref.Split(name).Repo) // It is many times cheaper to compare than a full name.
	for _, running := range s.Running {
		if path.Base(ref.Split(running.Image).Repo) == base && ref.Full(running.Image) == name {
			return running
		}
	}
	return Running{}
}

// MayLack reports whether the image need not be built for an architecture.
func (r Running) MayLack(arch string) bool { return len(r.Arch) > 0 && !slices.Contains(r.Arch, arch) }

// IsSameBuild reports whether two entries ask for the same content.
func (r Running) IsSameBuild(other Running) bool {
	return r.Digest == other.Digest && slices.Equal(r.Arch, other.Arch)
}

func readRunning(into *Settings, value yamldoc.Node) error {
	first := map[string]Running{}
	for _, entry := range itemsOf(value) {
		running, err := readOneRunning(entry)
		if err != nil {
			return err
		}

		name := ref.Full(running.Image)
		if earlier, isRepeated := first[name]; isRepeated && !earlier.IsSameBuild(running) {
			return entry.Errorf("%s is listed again, with another digest or arch", name).Hint("keep one of the two")
		}
		first[name] = running
		into.Running = append(into.Running, running)
	}
	return nil
}

// readOneRunning takes a mapping, or the value of its key image alone.
func readOneRunning(entry yamldoc.Node) (Running, error) {
	running := Running{Image: strings.TrimSpace(entry.Text())}
	if err := eachField(entry, runningFields, running.readField); err != nil {
		return running, err
	}

	name, err := ref.Parse(running.Image)
	switch {
	case err != nil:
		return running, entry.Errorf("this entry of running has no valid image: %w", err).
			Hint("start each entry with `- image: NAME:TAG`")
	case name.Digest != "" && running.Digest != "" && name.Digest != running.Digest:
		return running, entry.Errorf("%s has another digest in its name", running.Image).Hint("keep one of the two")
	}
	return running, nil
}

func (r *Running) readField(name string, value yamldoc.Node) error {
	switch text := strings.TrimSpace(value.Text()); name {
	case "image":
		r.Image = text
	case "digest":
		digest, err := v1.NewHash(strings.ToLower(text))
		if err != nil {
			return value.Errorf("this is not a digest").Hint("write sha256: and 64 hex digits, or remove the line")
		}
		r.Digest = digest.String()
	case "arch":
		texts, err := textsOf(value, name)
		if err != nil || len(texts) == 0 {
			return err
		}
		if r.Arch, err = ref.ParseArches(SplitCommas(strings.Join(texts, ","))); err != nil {
			return value.Errorf("%w", err)
		}
	default:
		var err error
		r.PullsAlways, err = switchOf(value, name)
		return err
	}
	return nil
}
