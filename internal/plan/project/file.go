package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// FileName is the project file's default name.
const FileName = "imgprep.yaml"

// Parse reads the content of a project file. Its paths stay as written.
func Parse(file string, data []byte) (Settings, error) {
	p := parser{firstLine: map[string]int{}}
	err := yamldoc.Each(file, data, p.readDocument)
	return p.settings, err
}

type parser struct {
	settings  Settings
	firstLine map[string]int // of each key that has been read
}

func (p *parser) readDocument(doc yamldoc.Node) error {
	if !doc.IsMap() {
		return doc.Errorf("a project file holds KEY: VALUE lines").Hint("start with a line such as `k8s: v1.34.3`")
	}

	for name, value := range doc.Pairs() {
		key, err := p.claimKey(name)
		if err != nil {
			return err
		}
		if err := p.readValue(key, value); err != nil {
			return err
		}
	}
	return nil
}

// claimKey looks a key up in any letter case, and refuses it the second time.
func (p *parser) claimKey(name yamldoc.Node) (Key, error) {
	lower := strings.ToLower(name.Text())
	key, known := findKey(lower)
	if !known {
		return key, name.Errorf("unknown key %q", name.Text()).Hint("%s", keyHint(lower))
	}

	if line, seen := p.firstLine[key.Name]; seen {
		return key, name.Errorf("%s is set again; it is first set at line %d", key.Name, line).
			Hint("keep one; several values go in a list")
	}
	p.firstLine[key.Name] = name.Pos().Line
	return key, nil
}

func keyHint(name string) string {
	if strings.HasPrefix(name, "kubernetes") || name == "version" {
		name = "k8s"
	}

	var names []string
	for _, key := range Keys {
		names = append(names, key.Name)
	}
	return nearestOrAll(name, names)
}

// nearestOrAll is the hint for a name that is none of the keys.
func nearestOrAll(name string, keys []string) string {
	slices.Sort(keys)
	if meant := hint.Suggest(name, keys); meant != "" {
		return fmt.Sprintf("the nearest key is %q", meant)
	}
	return "the keys are " + strings.Join(keys, ", ")
}

// readValue takes scalars as they were written, so that 1.30 does not become 1.3.
func (p *parser) readValue(key Key, value yamldoc.Node) error {
	switch {
	case !value.Exists():
		return nil
	case key.read != nil:
		return key.read(&p.settings, value)
	case key.Switch != nil:
		return p.readSwitch(key, value)
	case key.List != nil && value.IsList():
		return p.readItems(key, value)
	case key.isPairs && value.IsMap():
		return p.readPairs(key, value)
	case !value.IsScalar():
		return value.Errorf("%s cannot hold this kind of value", key.Name).
			Hint("give it what the flag --%s takes", key.Name)
	case key.List != nil:
		list := key.List(&p.settings)
		*list = append(*list, key.Split(value.Text())...)
	default:
		*key.Text(&p.settings) = strings.TrimSpace(value.Text())
	}
	return nil
}

func (p *parser) readSwitch(key Key, value yamldoc.Node) (err error) {
	*key.Switch(&p.settings), err = switchOf(value, key.Name)
	return err
}

func switchOf(value yamldoc.Node, key string) (bool, error) {
	on, isBool := value.Bool()
	if !isBool {
		return false, value.Errorf("%s must be true or false", key).Hint("write it without quotes")
	}
	return on, nil
}

// eachField reads the fields of one entry of a list that have a value. It takes their names in any letter case.
func eachField(entry yamldoc.Node, fields []field, read func(name string, value yamldoc.Node) error) error {
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}

	seen := map[string]bool{}
	for key, value := range entry.Pairs() {
		name := strings.ToLower(key.Text())
		i := slices.Index(names, name)

		switch {
		case seen[name]:
			return key.Errorf("%s is set again", name).Hint("start each entry with `- %s:`", names[0])
		case i < 0:
			return key.Errorf("this entry has no key %q", key.Text()).Hint("%s", nearestOrAll(name, names))
		case !value.Exists():
		case fields[i].types == nil && !value.IsScalar():
			return value.Errorf("%s cannot hold this kind of value", name).Hint("give it one word")
		default:
			if err := read(name, value); err != nil {
				return err
			}
		}
		seen[name] = true
	}
	return nil
}

func (p *parser) readItems(key Key, list yamldoc.Node) error {
	for _, item := range list.Items() {
		if err := p.readValue(key, item); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) readPairs(key Key, mapping yamldoc.Node) error {
	list := key.List(&p.settings)
	for name, value := range mapping.Pairs() {
		texts, err := textsOf(value, key.Name)
		if err != nil {
			return err
		}
		*list = append(*list, name.Text()+"="+strings.Join(texts, ","))
	}
	return nil
}

// textsOf takes a single value, or a list of them.
func textsOf(value yamldoc.Node, key string) ([]string, error) {
	var texts []string
	for _, item := range itemsOf(value) {
		if !item.IsScalar() {
			return nil, item.Errorf("%s cannot hold this kind of value", key).Hint("give a word, or a list of words")
		}
		texts = append(texts, strings.TrimSpace(item.Text()))
	}
	return texts, nil
}

// itemsOf takes any other value as a list of one. It leaves out what is absent.
func itemsOf(value yamldoc.Node) []yamldoc.Node {
	items := value.Items()
	if !value.IsList() {
		items = []yamldoc.Node{value}
	}
	return slices.DeleteFunc(items, func(item yamldoc.Node) bool { return !item.Exists() })
}
