package lab

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// recorder is a T that notes how its test would have ended, and leaves the real test running.
type recorder struct {
	*testing.T
	failure, skip string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (r *recorder) Skipf(format string, args ...any) {
	r.skip = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// record runs a test in a goroutine of its own, which Fatalf and Skipf end.
func record(t *testing.T, test func(T)) *recorder {
	r := &recorder{T: t}
	done := make(chan struct{})

	go func() {
		defer close(done)
		test(r)
	}()

	<-done
	return r
}

// wantFailure requires a failure whose message holds a text, or none if the text is empty.
func (r *recorder) wantFailure(text string) {
	r.Helper()

	failed := r.failure != ""
	if failed != (text != "") || !strings.Contains(r.failure, text) {
		r.Errorf("the failure is %q, want %q", r.failure, text)
	}
}
