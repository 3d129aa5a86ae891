package project

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Key is one request key: a flag, and a key of imgprep.yaml of the same name.
type Key struct {
	Name string
	// Usage is the flag's help. The word in backquotes names its value.
	Usage string
	// IsPath: a value is relative to the file that holds it, may be "-", and is not split at commas.
	IsPath bool
	// SelectsVersion: the key can decide the Kubernetes version.
	SelectsVersion bool
	// HasNoFlag: it is only a key of imgprep.yaml.
	HasNoFlag bool
	// isPairs: each item is NAME=VALUE, so the file may have a mapping. keepsCommas: an item is not split at them.
	isPairs, keepsCommas bool

	// isNoPath, if set, tells the values of a key with IsPath that name something else.
	isNoPath func(string) bool
	// keepsLock: the key does not change which images are wanted, so its flag leaves a lock in use.
	keepsLock bool

	// Exactly one of these four is set. The first three point at the key's field.
	Text   func(*Settings) *string
	List   func(*Settings) *[]string
	Switch func(*Settings) *bool
	read   func(*Settings, yamldoc.Node) error
	// fields are those of each entry that read takes.
	fields []field
}

// Split returns the items in one value of a list key.
func (k Key) Split(value string) []string {
	if k.IsPath || k.keepsCommas {
		return []string{value}
	}
	return SplitCommas(value)
}

// SplitCommas splits a comma-separated list, and trims the space around each item.
func SplitCommas(value string) []string {
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// values returns the text or the items that the key has in s. A switch has none.
func (k Key) values(s *Settings) []string {
	switch {
	case k.List != nil:
		return *k.List(s)
	case k.Text != nil && *k.Text(s) != "":
		return []string{*k.Text(s)}
	}
	return nil
}

func (k Key) copyValue(to, from *Settings) {
	switch {
	case k.Text != nil:
		*k.Text(to) = *k.Text(from)
	case k.List != nil:
		*k.List(to) = *k.List(from)
	default:
		*k.Switch(to) = *k.Switch(from)
	}
}

func findKey(name string) (Key, bool) {
	i := slices.IndexFunc(Keys, func(k Key) bool { return k.Name == name })
	if i < 0 {
		return Key{}, false
	}
	return Keys[i], true
}
