// Package hint attaches the way out to an error, and marks the errors that mean "no".
package hint

import (
	"errors"
	"fmt"
	"slices"
)

// Error is an error with lines that say what to do about it.
type Error struct {
	err   error
	hints []string
	no    bool
}

// Errorf is fmt.Errorf, for an error that will carry hints.
func Errorf(format string, args ...any) *Error { return Wrap(fmt.Errorf(format, args...)) }

// Wrap lets err carry hints.
func Wrap(err error) *Error { return &Error{err: err} }

// Hint adds one way out.
func (e *Error) Hint(format string, args ...any) *Error {
	e.hints = append(e.hints, fmt.Sprintf(format, args...))
	return e
}

// No marks the error as an answer: the command did its job, and found drift or damage.
func (e *Error) No() *Error {
	e.no = true
	return e
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// Of returns the hints of err and of all that it wraps, each once.
func Of(err error) []string {
	var hints []string
	walk(err, func(e *Error) {
		for _, h := range e.hints {
			if !slices.Contains(hints, h) {
				hints = append(hints, h)
			}
		}
	})
	return hints
}

// IsNo reports whether err wraps an error marked with No.
func IsNo(err error) (no bool) {
	walk(err, func(e *Error) { no = no || e.no })
	return no
}

func walk(err error, visit func(*Error)) {
	for ; err != nil; err = errors.Unwrap(err) {
		switch e := err.(type) { //nolint:errorlint // This is the walk that errors.As would do.
		case *Error:
			visit(e)
		case interface{ Unwrap() []error }:
			for _, inner := range e.Unwrap() {
				walk(inner, visit)
			}
		}
	}
}
