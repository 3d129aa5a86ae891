package lock

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/resolver"
)

var namedByObject = regexp.MustCompile(`^named by \w+/(\S+) in `)

// migrate fills in the fields that a lock of format 1 or 2 may hold only in the text of its reasons. Nothing else
// reads that text.
func (l *Lock) migrate() {
	if l.FormatVersion >= 3 {
		return
	}

	isOfLaterRelease := l.FormatVersion > 1 || slices.ContainsFunc(l.Images, func(e Entry) bool {
		return len(e.Spellings)+len(e.Workloads)+len(e.PulledAlwaysBy) > 0
	})

	for i := range l.Doubts {
		l.Doubts[i].Subject = cmp.Or(l.Doubts[i].Subject, FileName)
	}

	for i := range l.Images {
		entry := &l.Images[i]
		hasWorkloads := len(entry.Workloads) > 0

		for _, reason := range entry.Reasons {
			entry.Also = cmp.Or(entry.Also, entry.otherComponent(reason))
			if match := namedByObject.FindStringSubmatch(reason); match != nil && !hasWorkloads {
				entry.Workloads = append(entry.Workloads, Workload{Name: match[1]})
			}
		}

		entry.Kubernetes = l.versionsInReasons(*entry)
		entry.MayLackSpellings = !isOfLaterRelease && l.mayBeWrittenShort(*entry)
	}
}

// mayBeWrittenShort reports whether an image of Docker Hub is named by a pod, or by the request without that host.
func (l *Lock) mayBeWrittenShort(e Entry) bool {
	isShortForm := func(name string) bool { return ref.IsShort(name) && ref.Full(name) == e.Name }
	return ref.Split(e.Name).Host() == "docker.io" &&
		(len(e.Workloads) > 0 || slices.ContainsFunc(l.Request.Image, isShortForm))
}

// otherComponent returns the one that a reason speaks of, if that is not the entry's own.
func (e Entry) otherComponent(reason string) resolver.Component {
	isOfAddOn := strings.HasPrefix(reason, "named by ")
	switch component := resolver.ComponentOf(e.Name); {
	case isOfAddOn == (e.Component == resolver.Extra):
		return ""
	case isOfAddOn:
		return resolver.Extra
	case component == resolver.Pause: // kubeadm's own pause image never counts as an add-on.
		return resolver.Sandbox
	case component == resolver.Extra:
		return ""
	default:
		return component
	}
}

// versionsInReasons returns those that need one of kubeadm's images, unless all do. A runtime's reasons name none.
func (l *Lock) versionsInReasons(e Entry) (versions []string) {
	words := strings.Fields(strings.Join(e.Reasons, " "))
	for i, version := range l.Kubernetes {
		if slices.Contains(words, version) || slices.Contains(words, l.Kubeadm[i]) {
			versions = append(versions, version)
		}
	}

	mayBeSandbox := e.Component == resolver.Pause || e.Component == resolver.Sandbox
	if mayBeSandbox || e.IsAddOn() || len(versions) == len(l.Kubernetes) {
		return nil
	}
	return versions
}
