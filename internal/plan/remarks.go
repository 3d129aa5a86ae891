package plan

// This file says what a plan's add-ons leave open.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// namesInRemark is how many names a note or a doubt lists.
const namesInRemark = 3

// addRemarks gives the plan its notes and doubts.
func (a *addOns) addRemarks(plan *resolver.Plan) {
	for _, pattern := range a.unusedPatterns {
		plan.Notes = append(plan.Notes, fmt.Sprintf("--exclude %s matches no add-on image", pattern))
	}

	plan.Unread = a.scan.Unread
	plan.Doubts = set.Add(plan.Doubts, a.doubts()...)
	for _, doubt := range a.scan.DoubtsAboutKubeadms(plan) {
		plan.Doubts = set.Add(plan.Doubts, doubt.Planned())
	}
}

func (a *addOns) doubts() []resolver.Doubt {
	var doubts []resolver.Doubt
	for _, found := range a.scan.Doubts {
		doubts = append(doubts, found.Planned())
	}
	return doubts
}

// doubtDroppedOptional is for --no-cover, which leaves out what an operator may well start.
func (r *Result) doubtDroppedOptional() {
	plan := r.Plan
	dropped := slices.DeleteFunc(namesOf(r.addOns.scan.Cover), func(name string) bool {
		if _, isLocked := r.Lock.Find(name); isLocked && r.isBareLock() {
			return true
		}
		return slices.ContainsFunc(plan.Images, func(img resolver.Image) bool { return img.Name == name })
	})

	for _, name := range dropped {
		plan.Doubts = append(plan.Doubts, resolver.Doubt{
			Subject: name,
			What:    "--no-cover leaves out what the add-ons may start: " + name,
			Fix:     "give it to --image, or leave out --no-cover",
		})
	}
}

// networkPlugins are in the image names of the well-known ones, for a request that has no YAML to tell by.
var networkPlugins = []string{
	"calico", "tigera", "cilium", "flannel", "weave", "antrea", "kube-router", "ovn", "kindnet", "contiv", "cni",
}

// NoteNews says what is true of most plans, and so is worth saying only when the images are about to be locked
// or packed, and are not those of the lock.
func (r *Result) NoteNews() {
	if !r.IsResolved() || r.MatchesLock() {
		return
	}

	optional := 0
	for _, img := range r.Plan.Images {
		if img.Component == resolver.Extra && !img.Required {
			optional++
		}
	}
	if optional > 0 {
		r.options.Note("the add-ons may start %s that no pod names, included as optional; "+
			"`imgprep list --explain` says where each is from, and --exclude leaves one out",
			phrase.Count(optional, "image"))
	}

	if r.LacksNetworkPlugin() {
		r.options.Note("the image list has no network plugin, without which CoreDNS does not start; " +
			"add yours with --manifests")
	}
}

// LacksNetworkPlugin reports whether a plan is for a whole cluster, and nothing in it seems to be one.
func (r *Result) LacksNetworkPlugin() bool {
	if !r.IsResolved() || r.Settings.AsKubeadm || r.Settings.AddOnsOnly || r.addOns.scan.MountsCNI {
		return false
	}
	return !slices.ContainsFunc(r.Plan.Images, func(img resolver.Image) bool {
		isInName := func(plugin string) bool { return strings.Contains(img.Name, plugin) }
		return img.Component == resolver.Extra && slices.ContainsFunc(networkPlugins, isInName)
	})
}
