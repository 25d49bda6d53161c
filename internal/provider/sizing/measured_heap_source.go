package sizing

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

const (
	keyEventLogPath     = "event_log_path"
	keyHistoryServerURL = "history_server_url"
	keyApplicationURL   = "application_url"

	defaultRunCount = 5
	maxRunCount     = 1000
	defaultTimeout  = "5m"
)

// errInvalidCertificate marks a configuration error, to which on_insufficient_evidence does not apply.
var errInvalidCertificate = errors.New("ca_certificate_file is not usable")

func (m *measuredHeapModel) getSourceKey() string {
	switch {
	case !m.HistoryServerURL.IsNull():
		return keyHistoryServerURL
	case !m.ApplicationURL.IsNull():
		return keyApplicationURL
	default:
		return keyEventLogPath
	}
}

// measureSource expects validated attributes. Terraform validates again before a read, when every value is known.
func (m *measuredHeapModel) measureSource(ctx context.Context) (*eventlog.Measurement, error) {
	query, err := m.buildQuery()
	if err != nil {
		return nil, err
	}
	switch m.getSourceKey() {
	case keyHistoryServerURL:
		return m.measureURL(ctx, m.HistoryServerURL, query, (*eventlog.Client).MeasureHistory)
	case keyApplicationURL:
		return m.measureURL(ctx, m.ApplicationURL, query, (*eventlog.Client).MeasureLiveApplication)
	default:
		localPath, err := parseLocalPath(m.EventLogPath)
		if err != nil {
			return nil, err
		}
		return eventlog.MeasurePath(ctx, localPath, query)
	}
}

func (m *measuredHeapModel) buildQuery() (eventlog.Query, error) {
	query := eventlog.Query{
		ApplicationID:   attrvalue.GetTrimmedString(m.ApplicationID),
		AttemptID:       attrvalue.GetTrimmedString(m.AttemptID),
		ApplicationName: attrvalue.GetTrimmedString(m.ApplicationName),
		RunCount:        defaultRunCount,
	}
	if !m.RunCount.IsNull() {
		query.RunCount = int(m.RunCount.ValueInt64())
	}
	if m.RDDNamePattern.IsNull() {
		return query, nil
	}
	glob, err := rollout.ParseGlob(m.RDDNamePattern.ValueString())
	query.MatchRDDName = glob.MatchName
	return query, err
}

func (m *measuredHeapModel) measureURL(ctx context.Context, address types.String, query eventlog.Query,
	measureRuns func(*eventlog.Client, context.Context, eventlog.Query) (*eventlog.Measurement, error),
) (*eventlog.Measurement, error) {
	baseURL, err := eventlog.ParseURL(address.ValueString())
	if err != nil {
		return nil, err
	}
	timeout, err := parseTimeout(m.Timeout)
	if err != nil {
		return nil, err
	}
	client, err := eventlog.NewClient(baseURL, attrvalue.GetTrimmedString(m.CACertificateFile), os.Getenv(eventlog.TokenVariable))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errInvalidCertificate, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s. Increase timeout", timeout))
	defer cancel()
	return measureRuns(client, ctx, query)
}

func parseTimeout(value types.String) (time.Duration, error) {
	text := defaultTimeout
	if !value.IsNull() {
		text = strings.ReplaceAll(attrvalue.NormalizeEnum(value), " ", "")
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, errors.New(`set timeout to a positive duration, such as "5m"`)
	}
	return timeout, nil
}

// parseLocalPath also accepts a file: URL, which is the usual form of spark.eventLog.dir.
func parseLocalPath(value types.String) (string, error) {
	text := attrvalue.GetTrimmedString(value)
	if strings.HasPrefix(strings.ToLower(text), "file:/") {
		address, err := url.Parse(text)
		if err == nil && (address.Host == "" || address.Host == "localhost") {
			return filepath.FromSlash(address.Path), nil
		}
	}
	if text == "" || strings.Contains(text, "://") {
		return "", errors.New("set event_log_path to a path on the machine that runs Terraform. " +
			"For logs in HDFS or an object store, copy them or set history_server_url")
	}
	return text, nil
}
