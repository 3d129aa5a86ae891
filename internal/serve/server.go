package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/imgprep/imgprep/internal/hint"
)

// A client that is silent for this long, in either direction, is dropped.
const (
	silence = time.Minute
	// drainTime is how long transfers may go on after a stop.
	drainTime = 2 * time.Second
)

// Listen opens the address, with TLS if a certificate is given.
func Listen(ctx context.Context, address, certFile, keyFile string) (net.Listener, error) {
	var config *tls.Config
	if certFile != "" || keyFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, hint.Errorf("cannot use the TLS certificate: %w", err).Hint("give both --tls-cert and --tls-key, as PEM files")
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, hint.Wrap(err).Hint("give --listen a free HOST:PORT of this machine")
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// Run serves until the context ends.
func Run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			patient := &patientWriter{w, http.NewResponseController(w)}
			patient.extend()
			handler.ServeHTTP(patient, req)
		}),
		ReadTimeout: silence, IdleTimeout: silence, MaxHeaderBytes: 64 << 10,
		ErrorLog: log.New(io.Discard, "", 0), // It would fill with other people's failed handshakes.
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// patientWriter limits the time of each write, and not that of a whole layer over a slow link.
type patientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w *patientWriter) extend() { _ = w.control.SetWriteDeadline(time.Now().Add(silence)) }

func (w *patientWriter) Write(p []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(p)
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// ReadFrom copies in larger steps than io.Copy would.
func (w *patientWriter) ReadFrom(r io.Reader) (int64, error) {
	buf, _ := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buf)
	return io.CopyBuffer(struct{ io.Writer }{w}, r, buf[:])
}
