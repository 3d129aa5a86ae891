// Package console writes notes, warnings, errors and progress bars to standard error.
package console

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/ui/screen"
)

// Console is safe for use from several goroutines.
type Console struct {
	out       io.Writer
	showsBars bool
	isQuiet   bool

	mu    sync.Mutex
	noted map[string]bool
	// complete is nil until CompleteAdvice is called.
	complete func(string) string
	bars     *bars // nil while none are on the screen
}

// New returns a console that writes to out. It shows progress bars only if out is a terminal.
func New(out io.Writer) *Console {
	return &Console{
		out:       out,
		showsBars: IsTerminal(out) && os.Getenv("TERM") != "dumb",
		noted:     map[string]bool{},
	}
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool { return screen.Of(w).IsTerminal() }

// BeQuiet leaves out notes and progress. It must come before any other call.
func (c *Console) BeQuiet() { c.isQuiet, c.showsBars = true, false }

// CompleteAdvice has every later message go through complete, which makes the flags that it suggests safe to paste.
func (c *Console) CompleteAdvice(complete func(string) string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.complete = complete
}

// Advice returns a text as the console would print it, for one that is printed elsewhere.
func (c *Console) Advice(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.complete == nil {
		return text
	}
	return c.complete(text)
}

// Note says what was assumed or done. The same note is printed only once.
func (c *Console) Note(format string, args ...any) {
	message := fmt.Sprintf(format, args...)

	c.mu.Lock()
	repeated := c.noted[message]
	c.noted[message] = true
	c.mu.Unlock()

	if !repeated && !c.isQuiet {
		c.print("note", message)
	}
}

// Event is Note for what may happen again and again in a command that keeps running. It is printed each time.
func (c *Console) Event(format string, args ...any) {
	if !c.isQuiet {
		c.print("note", fmt.Sprintf(format, args...))
	}
}

// Warn says what may go wrong later.
func (c *Console) Warn(format string, args ...any) {
	c.print("warning", fmt.Sprintf(format, args...))
}

// print keeps the message on one line, whatever text from a file or a server is in it.
func (c *Console) print(kind, message string) {
	message = c.Advice(message)

	c.mu.Lock()
	defer c.mu.Unlock()

	out := c.out
	if c.bars != nil {
		out = c.bars.display // It prints above the bars.
	}
	_, _ = fmt.Fprintf(out, "imgprep: %s: %s\n", kind, escape.Line(message))
}
