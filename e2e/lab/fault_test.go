package lab

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestBodyCutsABlobAtItsOwnOffsets(t *testing.T) {
	const blob = "0123456789"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		http.ServeContent(w, req, "blob", time.Time{}, strings.NewReader(blob))
	}))
	defer server.Close()

	dropLastThree := func(p []byte, offset, size int64) ([]byte, bool) {
		keep := size - 3 - offset
		if keep >= int64(len(p)) {
			return p, false
		}
		return p[:keep], true
	}
	registry := &Registry{URL: server.URL}
	url := registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(&Body{ResponseWriter: w, Piece: dropLastThree}, req)
	})

	tests := []struct {
		name, byteRange, want string
		dropped               bool
	}{
		{name: "the whole blob", want: "0123456", dropped: true},
		{name: "a range past the cut", byteRange: "bytes=4-", want: "456", dropped: true},
		{name: "a range before the cut", byteRange: "bytes=2-5", want: "2345"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
			Check(t, err)
			req.Header.Set("Range", tt.byteRange)

			resp, err := http.DefaultClient.Do(req)
			Check(t, err)
			defer resp.Body.Close()

			got, err := io.ReadAll(resp.Body)
			if string(got) != tt.want || (err != nil) != tt.dropped {
				t.Errorf("got %q and the error %v, want %q", got, err, tt.want)
			}
		})
	}
}
