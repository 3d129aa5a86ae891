package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
)

var errNotFound = errors.New("not found")

// engine speaks the few calls of the Engine API that imgprep needs. Its paths carry no API version,
// so it reaches the Docker 17 of an old cluster, which Docker's own client no longer does.
type engine struct {
	socket string
	client *http.Client
}

func newEngine(socket string) engine {
	return engine{socket, &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}}
}

func (e engine) failure(message string) error {
	err := hint.Errorf("Docker at %s: %s", e.socket, message)
	if strings.Contains(message, "no space left") {
		return err.Hint("free space on Docker's disk, and run the command again")
	}
	return err.Hint("check that Docker is running, look in its log, and run the command again")
}

// call makes a request, and passes a successful answer's body to read.
func (e engine) call(ctx context.Context, method, path string, body io.Reader, read func(*json.Decoder) error) error {
	req, err := http.NewRequestWithContext(ctx, method, "http://docker"+path, body)
	if err != nil {
		return err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/x-tar")
	}
	resp, err := e.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return e.failure(failed.Err.Error())
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	dec := json.NewDecoder(resp.Body)
	if resp.StatusCode == http.StatusNotFound {
		return errNotFound
	} else if resp.StatusCode/100 != 2 {
		answer := struct{ Message string }{resp.Status}
		_ = dec.Decode(&answer) // The status will do.
		return e.failure(answer.Message)
	}
	if err := read(dec); err != nil {
		return e.failure(err.Error())
	}
	return nil
}

func get[T any](ctx context.Context, e engine, path string) (out T, err error) {
	err = e.call(ctx, http.MethodGet, path, nil, func(dec *json.Decoder) error { return dec.Decode(&out) })
	return out, err
}

// drain reads a stream of progress messages, in which a failure comes after the status 200.
func drain(dec *json.Decoder) error {
	for {
		var message struct{ ErrorDetail *struct{ Message string } }
		if err := dec.Decode(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if message.ErrorDetail != nil {
			return errors.New(message.ErrorDetail.Message)
		}
	}
}
