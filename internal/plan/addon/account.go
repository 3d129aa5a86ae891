package addon

// This file ends each object as read, as irrelevant by a stated rule, or as a doubt.

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/catalogue"
	"github.com/imgprep/imgprep/resolver"
)

// outcome is what becomes of an object. Nothing but these types is one.
type outcome interface{ record(s *Scan, o object) }

type (
	// read: the walk has taken all that the object starts, or the catalogue answers for it.
	read struct{}
	// irrelevant is the rule by which the object is not read.
	irrelevant string
	// doubtful: the object may start an image that nothing names.
	doubtful Doubt
	// controller is doubtful once for each of its unknown images.
	controller struct{ *workload }
)

func (read) record(*Scan, object) {}

func (why irrelevant) record(s *Scan, o object) {
	if s.isNews(o.namespace+"/"+o.String(), string(why)) { // A chart is rendered more than once.
		s.Unread = append(s.Unread, resolver.Unread{
			File: o.pos.File, Line: o.pos.Line, Object: o.String(), Why: string(why),
		})
	}
}

// record says one doubt for all the objects of an API group that share a subject: the workloads of an image, or a
// kind's resources. No one of those objects then accepts it.
func (d doubtful) record(s *Scan, o object) {
	d.Pos = o.pos
	if s.isNews(d.Subject, o.group+d.Fix) {
		s.Doubts = append(s.Doubts, Doubt(d))
		return
	}

	isShared := func(said Doubt) bool {
		return said.Subject == d.Subject && said.Fix == d.Fix && said.Object != d.Object
	}
	if i := slices.IndexFunc(s.Doubts, isShared); i >= 0 {
		s.Doubts[i].Object = ""
	}
}

// isNews reports whether a text has not yet been said of a subject, and notes that it now is.
func (s *Scan) isNews(subject, text string) bool {
	key := [2]string{subject, text}
	wasSaid := s.said[key]
	s.said[key] = true
	return !wasSaid
}

// Conclude accounts for every object, and adds what the catalogue knows the controllers to start. Call it once, after
// the last file, since a controller, its RBAC and its resources may be in any three.
func (s *Scan) Conclude() {
	for _, installer := range s.Installers {
		s.searchInstaller(installer)
	}
	s.Installers = nil

	c := newCluster(s.objects)
	c.absent = s.Absent
	s.markPullSecrets(c)
	s.dropAnsweredTemplates(c)
	s.askCatalogue()

	s.said = map[[2]string]bool{}
	for _, o := range s.objects {
		c.account(o).record(s, o)
	}
}

func (c *cluster) account(o object) outcome {
	w := c.byPod[o.pod]
	isServed := func(called service) bool { return len(c.behind(called)) > 0 }

	switch {
	case o.whyUnread != "":
		return irrelevant(o.whyUnread)
	case o.isEncrypted:
		return doubtAbout(o, "is encrypted with SOPS", "give it decrypted")
	case w != nil && w.isUnknownController():
		return controller{w}
	case o.isCustom && c.mayBeAbsent(o.group), o.group == gatewayGroup && c.mayBeAbsent("gateway.io"):
		return read{}
	case o.unknownGroup() != "" && !c.served[o.group]:
		return c.doubtAboutResource(o)
	case o.group == gatewayGroup && o.kind == "Gateway" && !o.mayNotRun && !c.mayServeGateways():
		return c.doubtAboutResource(o)
	case len(slices.DeleteFunc(slices.Clone(o.webhooks), isServed)) > 0:
		return doubtAbout(o, "may add containers to pods, and its server is not given", addController)
	case o.pod != nil && o.pod.awaitsInjection && !c.hasInjector():
		doubt := doubtAbout(o, "leaves an image to Istio's injector, which is not given", addController)
		doubt.SettledBy = ref.Patterns{"*proxyv2"}
		return doubt
	case o.pod != nil && o.pod.lacksImage && !o.isCustom && !o.isInner && !c.isPatch(o):
		return doubtAbout(o, "has a container without an image", "if it is a patch, give the patched object")
	default:
		return read{}
	}
}

const addController = "add that to --manifests, or its images to --images-from"

func doubtAbout(o object, what, fix string) doubtful {
	return doubtful{Subject: o.String(), What: o.String() + " " + what, Fix: fix}
}

// record has an image as the subject, so that the next release is a doubt again.
func (w controller) record(s *Scan, o object) {
	for _, image := range w.unknownImages() {
		doubtful{
			Subject: image, Object: w.String(), IsOfProgram: true,
			What: fmt.Sprintf("%s may start pods (%s), and imgprep does not know the images that are compiled into %s",
				w, w.startsPods, image),
			Fix: "take the list of its images from its release, and give that to --images-from",
		}.record(s, o)
	}
}

func (c *cluster) doubtAboutResource(o object) doubtful {
	o.name = c.names[o.kind]
	return doubtAbout(o, "may start pods through the controller of "+o.group+", which is not given", addController)
}

// askCatalogue adds, as optional, the images that known operators have compiled in, and the catalogue's doubts.
func (s *Scan) askCatalogue() {
	facts := s.facts
	var running []string
	for _, use := range s.Uses {
		facts.Pods = append(facts.Pods, catalogue.Pod{Image: use.Name, Object: use.Object, Pos: use.Pos})
		running = append(running, use.Name)
	}
	facts.Named = slices.Clone(running)
	for _, use := range s.Cover {
		facts.Named = append(facts.Named, use.Name)
	}
	found := catalogue.Lookup(facts)

	s.Cover = slices.DeleteFunc(s.Cover, func(use Use) bool { return slices.Contains(found.Misread, use.Name) })
	for _, img := range found.Images {
		s.Cover = append(s.Cover, Use{
			Name: ref.Full(img.Name), Spelling: img.Name, Pos: img.Pos, Operator: img.Operator, Evidence: img.Evidence,
		})
		running = append(running, ref.Full(img.Name))
	}

	s.Settle(running) // So far, only a repository without a tag waits for an image.
	s.Doubts = append(s.Doubts, found.Doubts...)
}
