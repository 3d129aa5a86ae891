package main

import (
	"strings"
	"testing"
)

func TestEveryExampleIsACommandLine(t *testing.T) {
	for command, all := range examples {
		for _, arguments := range all {
			arguments, _, _ = strings.Cut(arguments, "|")
			words := append([]string{"imgprep", command}, strings.Fields(arguments)...)

			if _, err := flagsFirst(testCLI(), words, t.Errorf); err != nil {
				t.Errorf("%s: %v", words, err)
			}
		}
	}
}
