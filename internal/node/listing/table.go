package listing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
)

// table is what the last header said. Pasting ruins column widths, so rows are read by the shape of
// their words, and the header settles only what the shape leaves open.
type table struct {
	columns    []string
	containers bool
	other      bool // of something else, such as pods
}

func (t table) has(column string) bool { return slices.Contains(t.columns, column) }

func (r *Reader) readHeader(fields []string) bool {
	first := strings.ToUpper(fields[0])
	if len(fields) < 2 || !slices.Contains([]string{"REPOSITORY", "IMAGE", "REF", "NAME", "NAMES", "NAMESPACE", "CONTAINER", "POD", "TASK"}, first) {
		return false
	}
	t := table{columns: strings.Fields(strings.ToUpper(strings.Join(fields, " ")))}
	if !slices.Contains([]string{"TAG", "ID", "TYPE", "DIGEST", "IMAGE", "NAME", "STATUS", "READY", "PID"}, t.columns[1]) {
		return false
	}
	t.containers = first == "CONTAINER" || first == "NAMES"
	t.other = !t.containers && first != "REPOSITORY" && first != "IMAGE" && first != "REF" && !t.has("IMAGE")
	r.table = t
	if r.tool == "docker" || r.tool == "" && !t.has("PLATFORM") && (first == "REPOSITORY" || t.has("USAGE")) {
		r.host.Runtime = node.Docker
	}
	return true
}

var (
	tag      = regexp.MustCompile(`^(<none>|\w[\w.-]*)$`)
	platform = regexp.MustCompile(`^linux/([a-z0-9]+)(/v\d+)?$`)
)

func (r *Reader) readRow(f []string) bool {
	if r.table.other {
		_, _, isCommand := parseCommand(strings.Join(f, " "))
		return !isCommand
	}
	return r.readContainerRow(f) || r.readImageRow(f)
}

func isName(s string) bool {
	_, err := ref.Parse(s)
	return err == nil
}

// fullName reports whether a word is a name that could not be taken for prose or a file.
func fullName(s string) bool {
	name := ref.Split(s)
	return (name.Tag != "" || name.Digest != "") && isName(s)
}

func (r *Reader) readImageRow(f []string) bool {
	if f[0] == "-" || f[0] == "*" { // a bullet
		if f = f[1:]; len(f) == 0 {
			return false
		}
	}
	if len(f) > 1 && strings.HasPrefix(f[1], "#") {
		f = f[:1]
	}
	var img node.StoredImage
	rest := f[1:]
	switch name := strings.Trim(f[0], `"',`); {
	case len(f) >= 3 && strings.HasPrefix(f[1], "application/vnd."): // ctr
		img.AddName(name)
		rest = f[2:]
		if r.table.has("LABELS") {
			if img.Pin = node.Unpinned; strings.Contains(f[len(f)-1], "io.cri-containerd.pinned=pinned") {
				img.Pin = node.Pinned
			}
		}
	case (fullName(name) || name == "<untagged>" || name == "<none>:<none>") && (len(f) == 1 || node.ID(f[1]) != ""):
		img.AddName(name)
	case len(f) >= 2 && tag.MatchString(f[1]) && (name == "<none>" || isName(name)) && r.looksLikeRepoAndTag(f):
		if f[1] != "<none>" {
			img.AddName(name + ":" + f[1])
		}
		if rest = f[2:]; len(rest) > 1 && (rest[0] == "<none>" || node.ID(rest[0]) != "" && node.ID(rest[1]) != "" && (r.table.has("DIGEST") || len(rest[0]) > 64)) {
			if digest := node.ID(rest[0]); len(digest) == 64 {
				img.AddName(name + "@sha256:" + digest)
			}
			rest = rest[1:]
		}
	default:
		return false
	}
	r.table.readDetails(&img, rest)
	r.addImage(img)
	return true
}

// readDetails takes what it can from the words after an image's name.
func (t table) readDetails(img *node.StoredImage, words []string) {
	if len(words) == 0 {
		return
	}
	img.ID = node.ID(words[0])
	for _, word := range words {
		if m := platform.FindStringSubmatch(word); m != nil && !t.has("PLATFORMS") {
			img.Arch = ref.NormalArch(m[1])
		}
	}
	if t.has("PINNED") {
		if img.Pin = node.Unpinned; words[len(words)-1] == "true" {
			img.Pin = node.Pinned
		}
	}
}

func (r *Reader) looksLikeRepoAndTag(f []string) bool {
	if len(f) >= 3 && (node.ID(f[2]) != "" || f[2] == "<none>") {
		return true
	}
	// A format of the user's own may have no ID.
	noID := r.table.has("TAG") && !r.table.has("ID")
	return noID && f[0] != "docker" && f[0] != "sudo" || strings.Contains(f[0], "/") && strings.ContainsAny(f[1], "0123456789") && len(f) == 2
}

var states = []string{"Running", "Exited", "Created", "Unknown"}

func (r *Reader) readContainerRow(f []string) bool {
	if len(f) < 2 || !isName(f[1]) && node.ID(f[1]) == "" {
		return false
	}
	id := node.ID(f[0])
	if isID := id != "" && !strings.HasPrefix(f[0], "sha256:"); !isID && (!r.table.containers || !fullName(f[1])) {
		return false
	}
	var c node.Container
	running := true
	state := slices.IndexFunc(f, func(word string) bool { return slices.Contains(states, word) })
	switch last := f[len(f)-1]; {
	case state > 0 && len(f) >= state+4 && strings.Trim(f[state+2], "0123456789") == "": // crictl: STATE NAME ATTEMPT POD-ID [POD [NAMESPACE]]
		after := slices.Concat(f[state:], []string{"", ""})
		c, running = node.Container{Name: after[1], Pod: after[4], Namespace: after[5]}, after[0] == "Running"
	case strings.HasPrefix(last, "io.containerd."): // ctr, which tells neither names nor states
		c = node.Container{Name: f[0][:min(len(f[0]), 12)], Sandbox: ref.Split(f[1]).Program() == "pause", Foreign: id == "", Waiting: true}
	default:
		named := slices.IndexFunc(f, func(word string) bool { return strings.HasPrefix(word, "k8s_") || strings.HasPrefix(word, "k8s://") })
		if named >= 0 {
			last = f[named]
		}
		c, running = byName(last), state < 0 && !slices.Contains(f, "Dead")
		// A row that was cut before its name may be Kubernetes' all the same.
		c.Foreign = c.Foreign && r.table.has("NAMES") && len(f) > 4
	}
	c.SetImage(f[1])
	r.addContainer(c, running)
	return true
}

// byName reads the name that docker, podman or nerdctl shows for a container.
func byName(name string) node.Container {
	path, isNerdctl := strings.CutPrefix(name, "k8s://")
	if !isNerdctl {
		return node.KubeletContainer(name)
	}
	parts := append(strings.Split(path, "/"), "", "")
	return node.Container{Namespace: parts[0], Pod: parts[1], Name: parts[2], Sandbox: parts[2] == ""}
}
