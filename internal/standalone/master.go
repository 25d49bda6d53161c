package standalone

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/redact"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	requestTimeout  = 30 * time.Second
	maxResponseSize = 64 << 20

	statusAlive   = "ALIVE"
	statusStandby = "STANDBY"
)

// errNotListening is the only evidence that a master has stopped. After a timeout, it may still be listening on its ports.
var errNotListening = errors.New("connection refused")

// MasterUI reads the web UI of a standalone master.
type MasterUI struct {
	url    *url.URL
	client *http.Client
}

// ParseMasterURL accepts the URL of a master's web UI, with or without its scheme and /json/.
func ParseMasterURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
		return nil, errors.New(`expected the URL of the master's web UI, such as "http://spark1:8080", not its spark:// URL`)
	case parsed.User != nil || parsed.RawQuery != "":
		return nil, errors.New("the URL is stored in state, so it must contain no user name, password or query")
	}
	parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/json")
	return parsed, nil
}

// ParseCertificates returns the pool of the certificates in pemText.
func ParseCertificates(pemText string) (*x509.CertPool, error) {
	certificates := x509.NewCertPool()
	if !certificates.AppendCertsFromPEM([]byte(strings.TrimPrefix(pemText, "\ufeff"))) {
		return nil, errors.New(`expected PEM text that contains "-----BEGIN CERTIFICATE-----", such as the result of file("ca.pem")`)
	}
	return certificates, nil
}

// NewMasterUI makes no request. If pemText is "", the system's certificates are trusted.
func NewMasterUI(urlText, pemText string, dial remote.DialFunc) (*MasterUI, error) {
	masterURL, err := ParseMasterURL(urlText)
	var certificates *x509.CertPool
	if err == nil && pemText != "" {
		certificates, err = ParseCertificates(pemText)
	}
	if err != nil {
		return nil, err
	}
	// Each request opens a direct connection, because a proxy or an idle connection would hide a refused connection.
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: certificates}}
	return &MasterUI{masterURL, &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// MasterStatus is the response of /json/. For a service with a health check, only IsRunning and Status are set.
type MasterStatus struct {
	// IsRunning is false if the UI refuses connections.
	IsRunning     bool          `json:"-"`
	URL           string        `json:"url"`
	Status        string        `json:"status"`
	AliveWorkers  int           `json:"aliveworkers"`
	Workers       []worker      `json:"workers"`
	ActiveApps    []application `json:"activeapps"`
	ActiveDrivers []application `json:"activedrivers"`
}

type worker struct {
	State     string `json:"state"`
	Cores     int64  `json:"cores"`
	MemoryMiB int64  `json:"memory"`
}

type application struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MainClass string `json:"mainclass"`
}

// ListApplications returns the running and waiting applications and drivers, with secrets removed from their display names.
func (s MasterStatus) ListApplications(secrets map[string]string) []rollout.Application {
	var redactor redact.Redactor
	for _, secret := range secrets {
		redactor.AddSecrets(secret)
	}
	var applications []rollout.Application
	for _, active := range slices.Concat(s.ActiveApps, s.ActiveDrivers) {
		name := cmp.Or(active.Name, active.MainClass, active.ID)
		displayName := redact.FormatSingleLine(spark.RedactSecrets(redactor.Redact(name)), 100)
		applications = append(applications, rollout.Application{Name: name, DisplayName: displayName})
	}
	return applications
}

// ReadStatus reads /json/. A master that refuses the connection is not an error.
func (m *MasterUI) ReadStatus(ctx context.Context) (MasterStatus, error) {
	body, err := m.fetchPage(ctx, "json/")
	if errors.Is(err, errNotListening) {
		return MasterStatus{}, nil
	}
	if err != nil {
		return MasterStatus{}, fmt.Errorf("cannot read restart.master_ui_url (%s): %w", m.url, err)
	}
	status := MasterStatus{IsRunning: true}
	err = json.Unmarshal(body, &status, jsontext.AllowInvalidUTF8(true))
	// A worker's UI serves /json/ too, without these fields.
	if err != nil || status.URL == "" || status.Status == "" {
		return MasterStatus{}, fmt.Errorf("restart.master_ui_url (%s) is not the web UI of a standalone master: its /json/ is not a master's status", m.url)
	}
	return status, nil
}

func (m *MasterUI) fetchPage(ctx context.Context, name string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.url.JoinPath(name).String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, translateRequestError(errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	case http.StatusBadGateway:
		// A reverse proxy reports a refused connection with this status.
		return nil, errNotListening
	default:
		return nil, fmt.Errorf("HTTP status %d. The UI must respond without a login or a redirect", response.StatusCode)
	}
}

func translateRequestError(err error) error {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, remote.ErrForwardingProhibited):
		return fmt.Errorf("%w. Remove restart.tunnel_master_ui, and give a URL that this machine can reach", err)
	case remote.IsPortClosed(err):
		return errNotListening
	case isUntrusted:
		return fmt.Errorf("%w. Set restart.ca_certificate", err)
	default:
		return err
	}
}
