package reghttp

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"slices"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Hints that several errors share.
const (
	HintGoOnline        = "run the command once with a network"
	HintExternalAddress = "ask the registry's administrator to correct its external address"
	HintPolicy          = "Harbor blocks an image that is not scanned or not signed, or has a vulnerability, " +
		"if the project's deployment security says so; meet that policy, or turn it off"
)

// ErrWithheld is a registry's refusal to give a manifest that it has.
var ErrWithheld = errors.New("the registry's policy blocks it")

// IsProxyTimeout reports whether a status is how a proxy ends a request that takes too long.
func IsProxyTimeout(status int) bool {
	const ofNginx, ofCloudflare = 499, 524
	return slices.Contains([]int{http.StatusRequestTimeout, http.StatusGatewayTimeout, ofNginx, ofCloudflare}, status)
}

// StatusOf is zero for an error that is no server's refusal.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[*StatusError](err); ok {
		return refused.Code
	}
	return 0
}

type permanentError struct{ error }

func (p permanentError) Unwrap() error { return p.error }

// Permanent marks an error so that it is not retried.
func Permanent(err error) error { return permanentError{err} }

// IsTransient reports whether trying again could help.
func IsTransient(err error) bool {
	if refused, ok := errors.AsType[*StatusError](err); ok {
		return refused.isTransient()
	}

	_, isPermanent := errors.AsType[permanentError](err)
	_, isLocalFile := errors.AsType[*fs.PathError](err)
	return !isPermanent && !isLocalFile
}

// withHint makes sure that an error which ends the retries says what to do.
func withHint(err error) error {
	if refused, ok := errors.AsType[*StatusError](err); ok {
		return hint.Wrap(err).Hint("%s", refused.hint())
	}
	if len(hint.Of(err)) > 0 {
		return err
	}
	return hint.Wrap(err).Hint("run the command again; it resumes where it stopped")
}

// unreachable explains a failure below HTTP.
func unreachable(host string, cause error) error {
	err := hint.Errorf("cannot reach %s: %w", host, cause)

	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return Permanent(err.Hint("if a private CA or a proxy signs its certificate, give that CA's with --ca-file"))
	}
	if isPlainHTTP(cause) {
		return Permanent(err.Hint("it speaks plain HTTP; to allow that, write http://%s", host))
	}

	err = err.Hint("check the network and HTTPS_PROXY, or fetch from elsewhere with --mirror FROM=TO")
	if lookup, ok := errors.AsType[*net.DNSError](cause); ok && lookup.IsNotFound {
		return Permanent(err)
	}
	return err
}

// isPlainHTTP reports whether a TLS handshake was answered in plain HTTP.
func isPlainHTTP(err error) bool {
	record, ok := errors.AsType[tls.RecordHeaderError](err)
	return ok && string(record.RecordHeader[:]) == "HTTP/"
}
