package lab

import (
	"fmt"
	"strings"
	"time"
)

// Result is how a program ended. Its assertions end the test if they fail, and can be chained.
type Result struct {
	t       T
	command string

	Code int
	// Out is standard output, and Err is standard error.
	Out, Err string
	Took     time.Duration
}

// Exits requires an exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d from %s", code, r)
	}
	return r
}

// Says requires each text on standard output.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	return r.require("standard output", r.Out, texts)
}

// Warns requires each text on standard error, where notes, warnings and errors go.
func (r Result) Warns(texts ...string) Result {
	r.t.Helper()
	return r.require("standard error", r.Err, texts)
}

// Refuses requires an error, a hint and each text on standard error.
func (r Result) Refuses(texts ...string) Result {
	r.t.Helper()
	return r.Warns("imgprep: error: ", "imgprep: hint: ").Warns(texts...)
}

func (r Result) require(stream, output string, texts []string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Fatalf("want %q on the %s of %s", text, stream, r)
		}
	}
	return r
}

// Omits requires each text to be absent from both streams.
func (r Result) Omits(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Out, text) || strings.Contains(r.Err, text) {
			r.t.Fatalf("do not want %q from %s", text, r)
		}
	}
	return r
}

// Line is standard output without the white space around it.
func (r Result) Line() string {
	return strings.TrimSpace(r.Out)
}

// String shows the command and the start of each stream, for a failure's message.
func (r Result) String() string {
	return fmt.Sprintf("%s\nexit %d\n--- stdout\n%.2500s--- stderr\n%.2500s", r.command, r.Code, r.Out, r.Err)
}
