package project

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Chart is one entry of the key charts.
type Chart struct {
	// Chart is a directory, an archive, a URL, or with Repo a name.
	Chart     string `json:"chart" yaml:"chart"`
	Repo      string `json:"repo,omitempty" yaml:"repo,omitempty"`
	Version   string `json:"version,omitempty" yaml:"version,omitempty"`
	Namespace string `json:"namespace,omitempty" yaml:"namespace,omitempty"`
	Release   string `json:"release,omitempty" yaml:"release,omitempty"`
	// Values are files. InlineValues are YAML, and override those. They may hold secrets, so a lock only
	// says that there were some.
	Values          []string `json:"values,omitempty" yaml:"values,omitempty"`
	InlineValues    []string `json:"-" yaml:"-"`
	HasInlineValues bool     `json:"hasInlineValues,omitempty" yaml:"hasInlineValues,omitempty"`
	// HelmFlags are more arguments of `helm template`, such as --set=KEY=VALUE. No project file sets them.
	HelmFlags []string `json:"-" yaml:"-"`
}

var chartFields = []field{
	{name: "chart", usage: "a directory, an archive, a URL, an oci:// address, or with repo a name", isRequired: true},
	{name: "repo", usage: "the URL of the chart's Helm repository"},
	{name: "version", usage: "a version or a range"},
	{name: "namespace", usage: "as for helm install (default: default)"},
	{name: "release", usage: "as for helm install (default: release-name)"},
	{name: "values", usage: "files of values, and then mappings", types: []string{"array", "object", "string", "null"}},
}

// IsRemote reports whether the chart has to be downloaded.
func (c Chart) IsRemote() bool {
	return c.Repo != "" || strings.Contains(c.Chart, "://")
}

// Origin says where a remote chart is published.
func (c Chart) Origin() chart.Origin {
	return chart.Origin{Chart: c.Chart, Repo: c.Repo, Version: c.Version}
}

// Paths returns the files of values, and the chart itself if it is on this host.
func (c Chart) Paths() []string {
	if c.IsRemote() {
		return c.Values
	}
	return append([]string{c.Chart}, c.Values...)
}

func (c Chart) mapPaths(convert func(string) string) Chart {
	if !c.IsRemote() {
		c.Chart = convert(c.Chart)
	}

	c.Values = slices.Clone(c.Values)
	for i, path := range c.Values {
		c.Values[i] = convert(path)
	}
	return c
}

func readCharts(into *Settings, value yamldoc.Node) error {
	for _, entry := range itemsOf(value) {
		chart, err := readChart(entry)
		if err != nil {
			return err
		}
		into.Charts = append(into.Charts, chart)
	}
	return nil
}

// readChart takes a mapping, or the value of its key chart alone.
func readChart(entry yamldoc.Node) (Chart, error) {
	chart := Chart{Chart: strings.TrimSpace(entry.Text())}
	if err := eachField(entry, chartFields, chart.readField); err != nil {
		return chart, err
	}

	switch {
	case chart.Chart == "":
		return chart, entry.Errorf("this entry of charts has no chart").
			Hint("set chart to a directory, an archive, an oci:// address, or a name with repo")
	case hasCredentials(chart.Chart) || hasCredentials(chart.Repo):
		return chart, entry.Errorf("the chart's address holds credentials, which would reach the lock").
			Hint("leave them out, and use `helm registry login` or `helm repo add --username`")
	}
	return chart, nil
}

func (c *Chart) readField(name string, value yamldoc.Node) error {
	if name == "values" {
		return c.readValues(value)
	}

	fields := map[string]*string{
		"chart": &c.Chart, "repo": &c.Repo, "version": &c.Version, "namespace": &c.Namespace, "release": &c.Release,
	}
	*fields[name] = strings.TrimSpace(value.Text())
	return nil
}

func (c *Chart) readValues(value yamldoc.Node) error {
	for _, item := range itemsOf(value) {
		switch {
		case item.IsMap():
			text, err := item.YAML()
			if err != nil {
				return err
			}
			c.InlineValues = append(c.InlineValues, string(text))
			c.HasInlineValues = true
		case !item.IsScalar() || strings.Contains(item.Text(), "\n"):
			return item.Errorf("values cannot hold this kind of value").Hint("give files, or the values as a mapping")
		case c.HasInlineValues:
			return item.Errorf("a values file comes after inline values").Hint("put the files first")
		default:
			c.Values = append(c.Values, strings.TrimSpace(item.Text()))
		}
	}
	return nil
}

// hasCredentials is true for a URL with a user before its host, or with a query, where a signed one has its token.
func hasCredentials(address string) bool {
	_, rest, isURL := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	return isURL && (strings.Contains(host, "@") || strings.Contains(rest, "?"))
}
