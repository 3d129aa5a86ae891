package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"path/filepath"
	"time"
)

// Certificate is a self-signed one for loopback and for registry.test.
type Certificate struct {
	tls.Certificate
	// File and KeyFile hold it in PEM.
	File, KeyFile string
}

// NewCertificate makes a certificate that is its own CA.
func NewCertificate(t T) Certificate {
	t.Helper()

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Check(t, err)

	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: "lab"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		DNSNames:              []string{"localhost", "registry.test"},
		IPAddresses:           []net.IP{{127, 0, 0, 1}},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Check(t, err)

	dir := Dir(t)
	return Certificate{
		Certificate: tls.Certificate{Certificate: [][]byte{certDER}, PrivateKey: key},
		File:        writePEM(t, filepath.Join(dir, "ca.crt"), "CERTIFICATE", certDER),
		KeyFile:     writePEM(t, filepath.Join(dir, "ca.pem"), "EC PRIVATE KEY", keyDER),
	}
}

func writePEM(t T, path, kind string, der []byte) string {
	t.Helper()
	return Write(t, path, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}
