package app

import (
	"cmp"

	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
)

// site is the registry behind the gap.
type site struct {
	address registry.Address
	publish.Destination
	// isTyped is false if it is the project file's.
	isTyped bool
}

// findSite adds the project file's keys to the flags, unless those name another registry. It returns nil if neither
// names one. projectPath is empty for the default file.
func (a *App) findSite(given project.Site, projectPath string) (*site, error) {
	path, isTyped := cmp.Or(projectPath, project.FileName), given.Registry != ""

	var stated project.Site
	if input.Exists(path) {
		var err error
		if stated, err = a.readSite(path, projectPath == ""); err != nil { // The command needs no project.
			a.Console.Warn("no registry is taken from the project: %v", err)
		}
	}

	address := func(s project.Site) string {
		parsed, _ := registry.ParseAddress(s.Registry) // The one that is taken is checked below.
		return parsed.String()
	}
	if !isTyped || stated.Registry == "" || address(stated) == address(given) {
		given.Registry, given.KeepPaths = cmp.Or(given.Registry, stated.Registry), given.KeepPaths || stated.KeepPaths
		given.Paths = append(stated.Paths, given.Paths...)
	}

	found, err := parseSite(given)
	if found != nil {
		found.isTyped = isTyped
	}
	if found != nil && !isTyped && path != project.FileName {
		a.Console.Note("the registry is from %s", path)
	}
	return found, err
}

func (a *App) readSite(path string, wasFound bool) (project.Site, error) {
	if err := input.RequireTrusted(path); err != nil && wasFound {
		return project.Site{}, err
	}

	file, err := a.Files.Read(path, input.MaxSettings)
	if err != nil {
		return project.Site{}, err
	}

	settings, err := project.Parse(path, file.Data)
	return settings.Site, err
}

func parseSite(s project.Site) (*site, error) {
	if s.Registry == "" {
		return nil, nil
	}

	address, err := parseRegistry(s.Registry)
	if err != nil {
		return nil, err
	}

	to, err := publish.NewDestination(address.String(), s.KeepPaths, s.Paths)
	return &site{address: address, Destination: to}, err
}

var errNoSite = UsageErrorf("no registry is given, on the command line or as the key registry of %s", project.FileName)

// requireSite is findSite for a command that cannot do without.
func (a *App) requireSite(given project.Site, projectPath string) (*site, error) {
	found, err := a.findSite(given, projectPath)
	if found == nil && err == nil {
		return nil, errNoSite
	}
	return found, err
}

// destination is nil without a site.
func (s *site) destination() *publish.Destination {
	if s == nil {
		return nil
	}
	return &s.Destination
}

// addTo does nothing without a site.
func (s *site) addTo(filter *verdict.Filter) {
	if s != nil {
		filter.Site, filter.IsSiteTyped = &s.Destination, s.isTyped
	}
}
