package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const surfaceRecord = "command-line.tsv"

func TestCommandsAndFlagsStay(t *testing.T) {
	current := readSurface(t, today(t), "--help-all")

	eachRelease(t, func(t *testing.T, r *release) {
		for _, loss := range readFacts(t, r.record(surfaceRecord)).lostIn(current) {
			t.Error(loss)
		}
	})
}

func TestRecordsOfTheCommandLine(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		checkRecord(t, r.record(surfaceRecord), readSurface(t, r.build(t), "--help").marshal())
	})
}

var (
	commandsSection = regexp.MustCompile(`(?s)\nCOMMANDS:\n(.*?)(\n[A-Z]|$)`)
	commandLine     = regexp.MustCompile(`(?m)^ +([a-z][-a-z]*)(?:, [a-z]+)*  `)

	// flagLine has a flag's name, its placeholder, its other spellings, and then its description.
	flagLine = regexp.MustCompile(`(?m)^ +(--[-a-z0-9]+)( [^ ]+)?(.*?)  (.*)$`)
	alias    = regexp.MustCompile(`\B--?[a-z][-a-z0-9]*`)
	// A default that is said in words, such as "this host's", is left to the scenarios.
	literalDefault = regexp.MustCompile(`\(default: ("[^"]*"|[0-9]\w*)\)`)
	variable       = regexp.MustCompile(`\$IMGPREP_\w+`)
)

// readSurface finds the commands and their flags in the help, which is generated from the same
// tables that the command line is parsed with.
func readSurface(t *testing.T, b build, helpFlag string) facts {
	w := newWorld(t)
	surface := facts{}

	var visit func(command []string)
	visit = func(command []string) {
		cmd := w.command(b, nil, slices.Concat(command, []string{helpFlag}))
		help, err := cmd.Output()
		check(t, err)

		name := strings.Join(slices.Concat([]string{"imgprep"}, command), " ")
		surface[name] = nil
		addFlags(surface, name, string(help))

		for _, subcommand := range subcommandsIn(string(help)) {
			visit(slices.Concat(command, []string{subcommand}))
		}
	}

	visit(nil)
	return surface
}

func subcommandsIn(help string) []string {
	var names []string
	for _, match := range commandLine.FindAllStringSubmatch(commandsSection.FindString(help), -1) {
		if match[1] != "help" {
			names = append(names, match[1])
		}
	}
	return names
}

func addFlags(surface facts, command, help string) {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		name, placeholder, spellings, description := match[1], match[2], match[3], match[4]
		if name == "--help" {
			continue // The help lists it for only some of the commands that take it.
		}

		properties := []string{"switch"}
		if placeholder != "" {
			properties = []string{"value"}
		}

		aliases, _, repeats := strings.Cut(spellings, " [ ")
		if repeats {
			properties = append(properties, "repeats")
		}
		properties = append(properties, alias.FindAllString(aliases, -1)...)

		if value := literalDefault.FindStringSubmatch(description); value != nil {
			properties = append(properties, "default "+value[1])
		}
		surface[command+" "+name] = append(properties, variable.FindAllString(description, -1)...)
	}
}
