package compat

import (
	"slices"
	"strings"
	"testing"
)

// spelling turns a step into another that must have the same outcome.
type spelling func(step) step

func asWritten(s step) step { return s }

// asYAML asks for YAML where the step asks for JSON.
func asYAML(s step) step {
	s.args = slices.Clone(s.args)
	if i := slices.Index(s.args, "json"); i > 0 && s.args[i-1] == "-o" {
		s.args[i] = "yaml"
	}
	return s
}

// withVariables moves flags into the variables that a release gave them. Guards stay, and so do
// flags that are repeated.
func withVariables(surface facts) spelling {
	return func(s step) step {
		command := "imgprep " + s.command()
		if len(s.args) > 1 && surface.has(command+" "+s.args[1]) && !strings.HasPrefix(s.args[1], "-") {
			command += " " + s.args[1]
		}

		spelled := step{env: slices.Clone(s.env), stdin: s.stdin, stdout: s.stdout}
		for i := 0; i < len(s.args); i++ {
			flag := s.args[i]
			name, takesValue := surface.variableOf(command, flag)
			isRepeated := slices.Contains(s.args[:i], flag) || slices.Contains(s.args[i+1:], flag)
			isLast := i+1 == len(s.args)

			switch {
			case name == "" || isGuard(flag) || isRepeated || takesValue && isLast:
				spelled.args = append(spelled.args, flag)
			case takesValue:
				i++
				spelled.env = append(spelled.env, name+"="+s.args[i])
			default:
				spelled.env = append(spelled.env, name+"=true")
			}
		}
		return spelled
	}
}

func (f facts) has(name string) bool {
	_, exists := f[name]
	return exists
}

// variableOf returns no name for a word that is not one of the command's flags.
func (f facts) variableOf(command, flag string) (name string, takesValue bool) {
	if flag == "-o" {
		flag = "--output"
	}

	properties := f[command+" "+flag]
	name = variable.FindString(strings.Join(properties, " "))
	return strings.TrimPrefix(name, "$"), slices.Contains(properties, "value")
}

// The help proves that a flag is declared. Only a scenario proves that it does something.
func TestScenariosUseEveryCommandAndVariable(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		surface := readFacts(t, r.record(surfaceRecord))

		var lines, variables []string
		for _, s := range r.scenarios {
			for _, line := range s.steps {
				lines = append(lines, line)
				variables = append(variables, withVariables(surface)(parseStep(line)).env...)
			}
		}
		allLines, allVariables := strings.Join(lines, "\n"), strings.Join(variables, "\n")

		for name := range surface {
			command, flag, isFlag := strings.Cut(name, " --")
			if !strings.Contains(allLines, command) {
				t.Errorf("no scenario runs %s", command)
			}

			wanted, _ := surface.variableOf(command, "--"+flag)
			if isFlag && !isGuard("--"+flag) && !strings.Contains(allVariables, wanted+"=") {
				t.Errorf("no scenario sets %s, for %s", wanted, name)
			}
		}
	})
}
