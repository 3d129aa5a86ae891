package lock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// This file turns a lock's YAML into a flat list of values, so that a comparison needs to know no field.

// place is where a value stands: images, the image's name, and platforms[amd64].config; or just the field role.
type place struct {
	list, item, field string
}

// facts has each value that is set. An item of a list has the field "", so that it counts even if it has no other.
type facts map[place]string

// itemKeys are the fields that tell an item of a list from the others, the best first.
var itemKeys = []string{"name", "path", "image", "chart", "what", "arch", "digest"}

func factsOf(text []byte) (facts, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	f := facts{}
	for _, root := range document.Content {
		f.add(place{}, root)
	}
	return f, nil
}

func (f facts) add(at place, node *yaml.Node) {
	isNested := func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }
	switch {
	case node.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			field := strings.TrimPrefix(at.field+"."+node.Content[i].Value, ".")
			f.add(place{at.list, at.item, field}, node.Content[i+1])
		}
	case node.Kind == yaml.SequenceNode && slices.ContainsFunc(node.Content, isNested):
		f.addItems(at, node.Content)
	default:
		if value := textOf(node); !slices.Contains([]string{"", "false", "0", "null"}, value) {
			f[at] = strings.TrimSpace(f[at] + " " + value)
		}
	}
}

func (f facts) addItems(at place, items []*yaml.Node) {
	seen := map[string]int{}
	for _, item := range items {
		key := keyOf(item)
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprintf("%s #%d", key, seen[key])
		}

		inner := place{at.list, at.item, at.field + "[" + key + "]"}
		if at.list == "" {
			inner = place{list: at.field, item: key}
			f[inner] = key
		}
		f.add(inner, item)
	}
}

func keyOf(item *yaml.Node) string {
	for _, key := range itemKeys {
		for i := 0; i+1 < len(item.Content); i += 2 {
			if value := item.Content[i+1].Value; item.Content[i].Value == key && value != "" {
				return value
			}
		}
	}
	return "item"
}

// textOf is for a scalar, or a list of them.
func textOf(node *yaml.Node) string {
	if node.Kind != yaml.SequenceNode {
		return node.Value
	}
	var items []string
	for _, item := range node.Content {
		if item.Value == "" || strings.ContainsAny(item.Value, `,"`) {
			items = append(items, strconv.Quote(item.Value))
		} else {
			items = append(items, item.Value)
		}
	}
	return strings.Join(items, ",")
}

// differences returns the places whose values differ, in order. For an item that one side lacks, that is just its own.
func (f facts) differences(other facts) []place {
	all := maps.Clone(f)
	maps.Copy(all, other)

	var places []place
	for at := range all {
		item := place{list: at.list, item: at.item}
		if f[at] != other[at] && (at == item || f[item] == other[item]) {
			places = append(places, at)
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.list, b.list), cmp.Compare(a.item, b.item), cmp.Compare(a.field, b.field))
	})
	return places
}
