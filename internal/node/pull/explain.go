package pull

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
)

// This file names the cause of a pull that cannot work.

// diagnosis has no fault if one of the runtime's servers has the image.
type diagnosis struct {
	fault *node.PullFault
	// isCertain: the runtime can get the image in no way that the diagnosis does not know of.
	isCertain bool
	// holder is the answer of the server that has the name, if any.
	holder answer
}

// attempt is one pull, with the way that it takes.
type attempt struct {
	node.Pull
	runtime.Route
	runtime, loginFile string
	logins             []kubelet.Login
}

func (r *run) diagnose(ctx context.Context, pull node.Pull, logins []kubelet.Login) diagnosis {
	name := ref.Split(pull.Image)
	a := attempt{Pull: pull, runtime: r.runtime, loginFile: r.logins.File, logins: logins}
	a.Route = r.puller.RouteTo(ctx, name)

	endpoints := append(slices.Clone(a.Mirrors), a.Origin)
	answers := make([]answer, len(endpoints))
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var all sync.WaitGroup
	for i, endpoint := range endpoints {
		all.Go(func() {
			answers[i] = probe(ctx, endpoint, cmp.Or(name.Digest, name.Tag), a.loginsFor(i), a.Environment)
			if answers[i].outcome == serves {
				stop()
			}
		})
	}
	all.Wait()

	if i := slices.IndexFunc(answers, func(a answer) bool { return a.outcome == serves }); i >= 0 {
		return diagnosis{holder: answers[i]}
	}

	isOpen := slices.ContainsFunc(answers, answer.isOpen)
	isShort := ref.IsShort(pull.Spelling) && node.Info{Runtime: r.runtime}.Capabilities().SearchesShortNames

	return diagnosis{fault: cmp.Or(a.Route.Fault, a.faultOf(answers[0])), isCertain: a.IsKnown && !isOpen && !isShort}
}

// isOpen reports whether the runtime may fare better. A server may answer a HEAD, or in a passing fault, otherwise
// than the runtime's requests. And some releases of containerd try TLS at an http:// that has settings for it.
func (a answer) isOpen() bool {
	return a.outcome == refused || a.outcome == speaksTLS && (a.SkipVerify || len(a.CAFiles) > 0)
}

// loginsFor takes the place of an endpoint.
func (a attempt) loginsFor(i int) []kubelet.Login {
	if a.OwnLoginFile != "" && i < len(a.Mirrors) {
		return nil
	}
	return a.logins
}

// explain completes a diagnosis with the runtime's error.
func (d diagnosis) explain(runtimeName string, err error) *node.PullFault {
	const longest = 250

	words := []rune(strings.Join(strings.Fields(err.Error()), " "))
	said := runtimeName + " says: " + string(words)
	if len(words) > longest { // The cause is at the end.
		said = runtimeName + " says: ..." + string(words[len(words)-longest:])
	}

	switch {
	case d.isCertain:
		return d.fault
	case d.fault != nil:
		fault := *d.fault
		fault.Evidence += "; " + said
		return &fault
	default:
		return &node.PullFault{
			Message: runtimeName + " fails, though " + d.holder.server() + " has the name", Evidence: said,
			Fix: "restart " + runtimeName + " if its settings have changed; " +
				"`imgprep check --registry` finds a layer or a platform that is missing there",
		}
	}
}

func (a answer) server() string { return serverOf(a.Endpoint) }

func serverOf(e runtime.Endpoint) string {
	address, err := url.Parse(e.URL)
	if err != nil {
		return "the mirror"
	}
	return address.Host
}

// faultOf goes by the first server, since that is the one that was meant to answer.
func (a attempt) faultOf(first answer) *node.PullFault {
	host, server := ref.Split(a.Image).Host(), first.server()
	setIn := cmp.Or(first.Source, a.MirrorFile, "the runtime's settings")

	f := &node.PullFault{Evidence: first.URL + ": " + first.detail}
	if first.Source != "" {
		f.Evidence += "; it is set in " + first.Source
	}

	switch first.outcome {
	case unreachable:
		f.Message, f.Fix = "the mirror "+server+" cannot be reached", "start it, or correct its address in "+setIn
		if len(a.Mirrors) == 0 && first.Source == "" {
			f.Message = host + " cannot be reached, and " + a.runtime + " has no mirror for it"
			f.Fix = "install the files of `imgprep push --settings`, which set one in " + setIn
		}
	case badCA:
		f.Message, f.Fix = "the CA file for "+server+" cannot be used", "put the CA's certificate there, as PEM"
	case untrusted:
		f.Message = a.runtime + " does not trust the certificate of " + server
		f.Fix = "install the files of `imgprep push --ca-file CA --settings`, or set that CA in " + setIn
		if first.CADir != "" {
			f.Fix = "install the files of `imgprep push --ca-file CA --settings`, or copy that CA to " +
				first.CADir + "/ca.crt"
		}
	case speaksHTTP:
		f.Message, f.Fix = server+" has no TLS, and "+a.runtime+" expects it", "allow http:// for it in "+setIn
	case speaksTLS:
		f.Message = server + " has TLS, and " + a.runtime + " does not expect it"
		f.Fix = "write https:// for it in " + setIn
	case noToken:
		f.Message = "the token server of " + server + " cannot be reached"
		f.Fix = "correct the registry's external address, which it tells its clients"
	case denied:
		a.describeLogin(f, server)
	case absent:
		f.Message = server + " does not have the image: it was never pushed there, or under another path"
		f.Fix = "push the bundle, and check that the path in " + setIn + " is the one that it was pushed to"
	default:
		f.Message, f.Fix = server+" refuses the pull", "look in its log; `imgprep check --registry` names a policy"
	}
	return f
}

func (a attempt) describeLogin(f *node.PullFault, server string) {
	f.IsLogin = true
	f.Message = server + " requires a login, and the node has none for it"
	f.Fix = "put one for " + ref.Split(a.Image).Host() + " in " + a.loginFile

	switch logins := a.loginsFor(0); {
	case a.HasOwnLogins && len(logins) == 0:
		f.Message = server + " requires a login, and the pull fails with " + a.runtime + "'s own"
		f.Fix = "check the one for " + server + " in " + a.OwnLoginFile
	case a.OwnLoginFile != "" && len(a.Mirrors) > 0:
		f.Fix = "put one for " + server + " in " + a.OwnLoginFile
	case a.IsAnonymous:
		f.Message = server + " requires a login, and neither kubeadm nor a pull of the sandbox (pause) image passes one"
		f.Fix = "allow pulls without a login, give " + a.runtime + " its own, or run `imgprep load --pull` first"
	case len(logins) > 0:
		f.Message = server + " refuses the login in " + logins[0].Source
		f.Fix = "correct it, and check that it may pull from that project"
	}
}
