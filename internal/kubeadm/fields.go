package kubeadm

import (
	"strings"

	"github.com/imgprep/imgprep/internal/yamldoc"
)

// reader takes typed fields from a document as strictly as kubeadm does, and keeps the first error.
type reader struct{ err error }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) mapping(n yamldoc.Node, path ...string) yamldoc.Node {
	for _, key := range path {
		if n = n.Get(key); n.Exists() && !n.IsMap() {
			r.fail(n.Errorf("%s must be a mapping", key).Hint("indent its fields on the lines below it"))
		}
	}
	return n
}

func (r *reader) field(n yamldoc.Node, path []string) yamldoc.Node {
	return r.mapping(n, path[:len(path)-1]...).Get(path[len(path)-1])
}

// str returns a string field. An empty one is absent, as it is to kubeadm.
func (r *reader) str(n yamldoc.Node, path ...string) yamldoc.Node {
	return r.checkString(r.field(n, path), strings.Join(path, "."))
}

func (r *reader) checkString(value yamldoc.Node, name string) yamldoc.Node {
	if value.Exists() && !value.IsString() {
		r.fail(value.Errorf("%s must be a string", name).Hint("put the value in quotes: %q", value.Text()))
	}
	if value.Text() == "" {
		return yamldoc.Node{}
	}
	return value
}

func (r *reader) boolean(n yamldoc.Node, path ...string) yamldoc.Node {
	value := r.field(n, path)
	if _, ok := value.Bool(); value.Exists() && !ok {
		r.fail(value.Errorf("%s must be true or false", strings.Join(path, ".")).Hint("write it without quotes"))
	}
	return value
}

func (r *reader) args(args yamldoc.Node, asList bool) {
	switch {
	case !args.Exists():
	case asList && !args.IsList():
		r.fail(args.Errorf("kubeletExtraArgs must be a list in this API version").Hint(`write each as "- {name: NAME, value: VALUE}"`))
	case !asList && !args.IsMap():
		r.fail(args.Errorf("kubeletExtraArgs must be a mapping in this API version").Hint(`write each as "NAME: VALUE"`))
	}
	for key, value := range args.Pairs() {
		r.checkString(value, key.Text())
	}
	for _, arg := range args.Items() {
		r.str(arg, "value")
	}
}
