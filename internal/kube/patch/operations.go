package patch

// This file applies a JSON patch (RFC 6902).

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// pathKind is how a path into the whole target relates to the outline.
type pathKind int

const (
	// outside: nothing at the path matters.
	outside pathKind = iota
	// inside: the path means the same in the outline.
	inside
	// unknownItem: the path is an item of a list of which the outline lacks kubeadm's own items.
	unknownItem
	// unknown: what is at the path matters, and cannot be found in the outline.
	unknown
)

type classifier func(path []string) pathKind

var errNoSuchPath = errors.New("its path points at a field that imgprep does not know")

func applyOperations(outline value, patch yamldoc.Node, classify classifier) (value, error) {
	if !patch.IsList() {
		return nil, patch.Errorf("a json patch must be a list of operations").
			Hint("for a part of the object, take +json out of the file's name")
	}

	for _, operation := range patch.Items() {
		var err error
		outline, err = applyOperation(outline, operation, classify)
		if err != nil {
			return nil, patchError(operation, patch, err)
		}
	}
	return outline, nil
}

func patchError(operation, patch yamldoc.Node, cause error) error {
	if !operation.Exists() {
		operation = patch
	}
	return operation.Errorf("imgprep cannot apply this operation: %w", cause).
		Hint("correct it, or write it as a strategic patch")
}

func applyOperation(outline value, operation yamldoc.Node, classify classifier) (value, error) {
	op := operation.Get("op").Text()
	path, isPath := splitPointer(operation.Get("path"))
	if !isPath {
		return nil, errors.New("it has no path that starts with /")
	}

	switch op {
	case "test": // If it fails, kubeadm stops and says so.
		return outline, nil
	case "add", "replace", "remove":
		return edit{op: op, value: valueOf(operation.Get("value"))}.applyIfItMatters(outline, path, classify)
	case "copy", "move":
		return transfer(outline, operation, path, classify)
	default:
		return nil, errors.New("its op is none of add, remove, replace, move, copy and test")
	}
}

// transfer applies a copy or a move.
func transfer(outline value, operation yamldoc.Node, to []string, classify classifier) (value, error) {
	from, isPath := splitPointer(operation.Get("from"))
	if !isPath {
		return nil, errors.New("it has no from that starts with /")
	}

	if classify(from) != inside {
		if classify(to) != outside {
			return nil, errors.New("it takes a value that only kubeadm knows")
		}
		return outline, nil
	}

	taken := get(outline, from...)
	if operation.Get("op").Text() == "move" {
		var err error
		outline, err = edit{op: "remove"}.apply(outline, from)
		if err != nil {
			return nil, err
		}
	}
	return edit{op: "add", value: taken}.applyIfItMatters(outline, to, classify)
}

// splitPointer leaves escapes as they are, since no key that matters has one.
func splitPointer(pointer yamldoc.Node) (path []string, ok bool) {
	parts := strings.Split(pointer.Text(), "/")
	return parts[1:], pointer.IsScalar() && parts[0] == ""
}

func parseIndex(key string, limit int) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && i < limit
}

// edit is an add, a replace or a remove.
type edit struct {
	op    string
	value value
}

func (e edit) applyIfItMatters(outline value, path []string, classify classifier) (value, error) {
	switch classify(path) {
	case inside:
		return e.apply(outline, path)
	case unknownItem:
		if e.op == "remove" { // Which item goes is not known, so all are still judged.
			return outline, nil
		}
		return edit{op: "add", value: e.value}.apply(outline, slices.Concat(path[:len(path)-1], []string{"-"}))
	case unknown:
		return nil, errNoSuchPath
	default:
		return outline, nil
	}
}

// apply returns a changed copy of v.
func (e edit) apply(v value, path []string) (value, error) {
	if len(path) == 0 {
		if e.op == "remove" {
			return nil, nil
		}
		return e.value, nil
	}

	switch parent := v.(type) {
	case mapping:
		changed, err := e.apply(parent[path[0]], path[1:])
		fields := copyOfMapping(parent)
		fields[path[0]] = changed
		return fields, err
	case list:
		return e.applyToList(slices.Clone(parent), path)
	default:
		return nil, errNoSuchPath
	}
}

func (e edit) applyToList(items list, path []string) (value, error) {
	isLast := len(path) == 1
	if isLast && e.op == "add" && (path[0] == "-" || path[0] == strconv.Itoa(len(items))) {
		return append(items, e.value), nil
	}

	i, isIndex := parseIndex(path[0], len(items))
	switch {
	case !isIndex:
		return nil, errNoSuchPath
	case isLast && e.op == "add":
		return slices.Insert(items, i, e.value), nil
	case isLast && e.op == "remove":
		return slices.Delete(items, i, i+1), nil
	}

	changed, err := e.apply(items[i], path[1:])
	items[i] = changed
	return items, err
}
