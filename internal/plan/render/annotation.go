package render

// This file reads the annotation helm.sh/images, in which a chart lists its images (Helm's HIP 15). Only helm knows
// which subcharts are rendered, and with what values, so one more template asks it.

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const imagesAnnotation = "helm.sh/images"

// probe prints an annotatedChart for each chart that has the annotation.
var probe = input.File{Name: "templates/imgprep-annotations.yaml", Data: []byte(`
{{- define "imgprep.annotations" }}
  {{- $images := index (.Chart.Annotations | default dict) "` + imagesAnnotation + `" }}
  {{- if $images }}
    {{- dict "name" .Chart.Name "images" $images "values" (toJson .Values) | toJson | b64enc | printf "%s " }}
  {{- end }}
  {{- range .Subcharts }}{{ include "imgprep.annotations" . }}{{ end }}
{{- end -}}
charts: "{{ include "imgprep.annotations" . }}"
`)}

// annotatedChart has its annotation as YAML, and its values as JSON.
type annotatedChart struct {
	Name   string `json:"name"`
	Images string `json:"images"`
	Values string `json:"values"`
}

// listing is what one chart's annotation names.
type listing struct {
	chart string
	// all has every image. wanted lacks those whose condition is false.
	all, wanted []addon.Use
	// isFaulty: some of it cannot be read.
	isFaulty bool
}

func hasAnnotation(files chartFiles) bool {
	return slices.ContainsFunc(files, func(file input.File) bool {
		return path.Base(file.Name) == chartFile && bytes.Contains(file.Data, []byte(imagesAnnotation))
	})
}

func isProbe(file input.File) bool {
	return strings.HasSuffix(file.Name, rendered("/"+probe.Name, nil).Name)
}

// listingsIn reads the probe's output, if that is among the files.
func listingsIn(files []input.File) ([]listing, error) {
	i := slices.IndexFunc(files, isProbe)
	if i < 0 {
		return nil, nil
	}

	var listings []listing
	_, quoted, _ := strings.Cut(string(files[i].Data), `"`)
	quoted, _, _ = strings.Cut(quoted, `"`)
	for encoded := range strings.FieldsSeq(quoted) {
		var chart annotatedChart
		decoder := json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
		if err := decoder.Decode(&chart); err != nil {
			return nil, hint.Errorf("helm does not tell its %s: %w", imagesAnnotation, err).
				Hint("render it with `helm template`, and give that to --manifests")
		}
		listings = append(listings, chart.listing())
	}
	return listings, nil
}

func (c annotatedChart) listing() listing {
	entries, err := yamldoc.First(chartFile, 0, []byte(c.Images))
	values, _ := yamldoc.First("", 0, []byte(c.Values)) // Without them, no condition is false.

	result := listing{chart: c.Name, isFaulty: err != nil || (entries.Exists() && !entries.IsList())}
	for _, entry := range entries.Items() {
		spelling := entry.Get("image").Text()
		isWanted := !isFalse(entry.Get("condition").Text(), values)
		name, err := ref.Parse(spelling)
		if err != nil {
			result.isFaulty = result.isFaulty || isWanted
			continue
		}

		use := addon.Use{
			Name: name.String(), Spelling: spelling, Object: "Chart/" + c.Name,
			Pos: yamldoc.Pos{File: c.Name + "/" + chartFile}, Evidence: "its annotation " + imagesAnnotation,
		}
		if result.all = append(result.all, use); isWanted {
			result.wanted = append(result.wanted, use)
		}
	}
	return result
}

// isFalse reads a condition as helm reads a dependency's: of its paths, the first that leads to a boolean decides.
func isFalse(condition string, values yamldoc.Node) bool {
	for keys := range strings.SplitSeq(condition, ",") {
		value := values.Get(strings.Split(strings.TrimSpace(keys), ".")...)
		if isTrue, isBool := value.Bool(); isBool && !value.IsString() {
			return !isTrue
		}
	}
	return false
}

// addTo leaves out what the chart's pods run anyway, and a repository that the values have set to another tag. A tag
// that the list has too is no sign of that, since a chart may need two.
func (l listing) addTo(scan *addon.Scan, pods []addon.Use) {
	for _, use := range l.wanted {
		settles := func(pod addon.Use) bool {
			isListed := slices.ContainsFunc(l.all, func(listed addon.Use) bool { return listed.Name == pod.Name })
			return pod.Name == use.Name || (!isListed && ref.Split(pod.Name).Repo == ref.Split(use.Name).Repo)
		}
		if !slices.ContainsFunc(pods, settles) {
			scan.Cover = append(scan.Cover, use)
		}
	}

	if l.isFaulty {
		scan.AddDoubtAbout("Chart/"+l.chart, yamldoc.Pos{},
			fmt.Sprintf("the annotation %s of the chart %s is not a list of valid images", imagesAnnotation, l.chart),
			"give the images that it means to --image")
	}
}
