package simulator

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// SeedApplication is the shared context that runs in a group created by AddSeedGroup.
const SeedApplication = "shared-cache"

// SeedSettings are what a console user has set on a group created by AddSeedGroup.
var SeedSettings = map[string]string{
	"spark.executor.memory":           "2g",
	"spark.driver.memory":             "2g",
	"spark.sql.shuffle.partitions":    "64",
	"SPARK_EGO_EXECUTOR_IDLE_TIMEOUT": "600",
}

// AddSeedGroup adds a started group that has SeedSettings and runs SeedApplication.
func AddSeedGroup(cluster *Simulator, name string) {
	cluster.AddGroup(Group{Name: name, Saved: SeedSettings})
	cluster.SubmitApplication(name, SeedApplication, 0)
}

// Server listens on loopback.
type Server struct {
	URL string
	// CAFile is the absolute path of the certificate to trust; empty for plain HTTP.
	CAFile string
	server *http.Server
}

// StartServer starts a server on the port, or on a free one for zero. Given caFile, it serves HTTPS with a new certificate,
// which it keeps in that file until Close.
func StartServer(handler http.Handler, port int, caFile string) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:    "http://" + listener.Addr().String(),
		server: &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)},
	}
	if caFile != "" {
		config, err := s.createCertificate(caFile)
		if err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		s.URL, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, config)
	}
	go s.server.Serve(listener) //nolint:errcheck // it returns when Close is called
	return s, nil
}

func (s *Server) createCertificate(caFile string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Simulated Conductor"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	if s.CAFile, err = filepath.Abs(caFile); err != nil {
		return nil, err
	}
	// An existing file may be a real cluster's certificate.
	file, err := os.OpenFile(s.CAFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, fmt.Errorf("the certificate needs a new file in an existing directory: %w", err)
	}
	err = errors.Join(pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: certificate}), file.Close())
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
}

// ListEnvVars returns the NAME=value entries that point the provider at the server.
func (s *Server) ListEnvVars() []string {
	env := []string{
		"SPECTRUMCONDUCTOR_ENDPOINT=" + s.URL,
		"SPECTRUMCONDUCTOR_USERNAME=" + Username,
		"SPECTRUMCONDUCTOR_PASSWORD=" + Password,
	}
	if s.CAFile != "" {
		env = append(env, "SPECTRUMCONDUCTOR_CA_CERTIFICATE_FILE="+s.CAFile)
	}
	return env
}

// Close stops the server and removes its certificate.
func (s *Server) Close() {
	_ = s.server.Close()
	if s.CAFile != "" {
		_ = os.Remove(s.CAFile)
	}
}
