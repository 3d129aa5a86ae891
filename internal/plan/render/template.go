package render

// This file runs `helm template`.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// job is a release to render. It holds all that helm is given.
type job struct {
	request project.Chart
	files   chartFiles
	values  [][]byte
	traits  traits
	// askedAPIs are those that the templates with images ask a cluster about.
	askedAPIs []string
}

// helmOutput is what a job gives for one version of Kubernetes. Its fields are as in Chart.
type helmOutput struct {
	Install, Upgrade, WithAPIs []byte
	UpgradeErr                 string
}

func newJob(request project.Chart, files chartFiles) (job, error) {
	values, err := valuesOf(request)
	if err != nil {
		return job{}, err
	}
	all, err := files.unpacked()
	if err != nil {
		return job{}, err
	}

	j := job{request: request, files: files, values: values, traits: anyTraits, askedAPIs: apisAskedIn(all)}
	if hasAnnotation(all) {
		j.files = append(slices.Clip(files), probe)
	}
	if arePlain(request.HelmFlags) {
		j.traits = traits{}
		for _, file := range all {
			j.traits.add(file.Data)
		}
		for _, text := range values {
			j.traits.add(text)
		}
		// In --set, a backslash may stand before any character.
		flags := strings.Join(request.HelmFlags, " ")
		j.traits.add([]byte(flags + " " + strings.ReplaceAll(flags, `\`, "")))
	}
	return j, nil
}

// valuesOf returns clean copies, as helm reads only UTF-8.
func valuesOf(chart project.Chart) ([][]byte, error) {
	if chart.HasInlineValues && len(chart.InlineValues) == 0 {
		return nil, hint.Errorf("its inline values are not in the lock").Hint("give the project file, with --project")
	}

	var texts [][]byte
	for _, path := range chart.Values {
		file, err := input.ReadFile(path, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		if _, err := yamldoc.All(path, file.Data); err != nil { // helm would name the copy.
			return nil, err
		}
		texts = append(texts, yamldoc.Clean(file.Data))
	}
	for _, text := range chart.InlineValues {
		texts = append(texts, []byte(text))
	}
	return texts, nil
}

// output runs a job, unless the cache has its result.
func (h Helm) output(ctx context.Context, j job, version string) (helmOutput, error) {
	place, hasPlace := h.memoOf(ctx, j, version)
	if hasPlace {
		defer place.blobs.Close()
		if output, isThere := place.read(); isThere {
			return output, nil
		}
	}

	output, isFinal, err := j.run(ctx, version)
	if err == nil && isFinal && hasPlace {
		place.write(output)
	}
	return output, err
}

// memoOf opens the cache, if that can be used and all of the job's inputs are known.
func (h Helm) memoOf(ctx context.Context, j job, version string) (place memo, isOpen bool) {
	if h.OpenCache == nil || !arePlain(j.request.HelmFlags) {
		return memo{}, false
	}
	identity, err := identityOf(ctx, helm, "version")
	if err != nil {
		return memo{}, false
	}
	blobs, err := h.OpenCache(ctx)
	if err != nil {
		return memo{}, false
	}

	var day int64 // A tag may be made of the date, which changes at midnight in UTC, and at noon in westZone.
	if j.traits.readsClock {
		day = time.Now().Truncate(12 * time.Hour).Unix()
	}
	inputs := [][]byte{identity, fmt.Appendf(nil, "%q %d %d", j.args(version, "", nil), day, len(j.values))}
	inputs = append(inputs, j.values...)
	for _, file := range j.files {
		inputs = append(inputs, []byte(file.Name), file.Data)
	}
	return newMemo(blobs, inputs), true
}

// run reports with isFinal that no run was cut short, so that another try would give the same.
func (j job) run(ctx context.Context, version string) (output helmOutput, isFinal bool, err error) {
	scratch, err := newScratch()
	if err != nil {
		return helmOutput{}, false, err
	}
	defer os.RemoveAll(scratch)

	path, values, err := j.writeTo(scratch)
	if err != nil {
		return helmOutput{}, false, err
	}
	with := func(flags ...string) renderer {
		args := j.args(version, path, slices.Concat(values, flags))
		return func(variable string) ([]byte, error) { return runWith(ctx, []string{variable}, helm, args...) }
	}

	upgrade, withAPIs := &variant{}, &variant{}
	if j.traits.seesUpgrade {
		upgrade.render = with("--is-upgrade")
	}
	if apis := customAmong(j.askedAPIs, apisOf(version)); len(apis) > 0 {
		withAPIs.render = with("--api-versions=" + strings.Join(apis, ","))
	}
	both, err := renderEachWay(ctx, j.traits, with(), upgrade, withAPIs)
	if err != nil {
		return helmOutput{}, false, hint.Wrap(err).Hint("set its values under charts in imgprep.yaml")
	}

	output = helmOutput{Install: both.main, Upgrade: upgrade.added, WithAPIs: withAPIs.added}
	if err := cmp.Or(upgrade.err, withAPIs.err); err != nil {
		output.UpgradeErr = err.Error()
	}
	return output, ranToItsEnd(upgrade.err) && ranToItsEnd(withAPIs.err), nil
}

func ranToItsEnd(err error) bool {
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	return err == nil || (hasExited && exit.ExitCode() == 1)
}

// writeTo returns the path of the chart, and helm's flags for the values.
func (j job) writeTo(scratch string) (path string, flags []string, err error) {
	for i, text := range j.values {
		path := filepath.Join(scratch, fmt.Sprintf("values-%d.yaml", i+1))
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return "", nil, err
		}
		flags = append(flags, "--values", path)
	}

	archive, err := archiveOfFiles(j.files)
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(scratch, "chart.tgz")
	return path, flags, os.WriteFile(path, archive, 0o600)
}

func (j job) args(version, path string, flags []string) []string {
	args := []string{
		"template", "--include-crds", "--namespace=" + cmp.Or(j.request.Namespace, "default"),
		"--api-versions=" + strings.Join(apisOf(version), ","),
	}
	if version != "" {
		args = append(args, "--kube-version", version)
	}
	return slices.Concat(args, flags, j.request.HelmFlags,
		[]string{"--", cmp.Or(j.request.Release, "release-name"), asArgument(path)})
}

// apisOf returns what a cluster would tell helm, which by itself knows only the groups.
func apisOf(version string) []string {
	if parsed, err := release.ParseVersion(version); err == nil {
		return release.APIs(parsed)
	}
	return release.NewestAPIs()
}
