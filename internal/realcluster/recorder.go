package realcluster

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// responseRecorder keeps the last response unparsed, because the client hides the differences that the probe reports.
// It serves one request at a time.
type responseRecorder struct {
	next        http.RoundTripper
	status      int
	contentType string
	body        bytes.Buffer
	// errorCount is the number of all responses with an error status.
	errorCount int
}

func (r *responseRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.status = 0
	r.body.Reset()
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	r.status = response.StatusCode
	r.contentType = response.Header.Get("Content-Type")
	if r.status >= http.StatusBadRequest {
		r.errorCount++
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(response.Body, &r.body), response.Body}
	return response, nil
}

func (r *responseRecorder) getCharset() string {
	return selectText(strings.Contains(strings.ToLower(r.contentType), "iso-8859-1"), "iso-8859-1", "utf-8")
}

type rawDetails struct {
	Settings map[string]json.RawMessage `json:"sparkparameters"`
}

// findSettings returns the location and the unparsed values of the named group's settings in the last response.
func (r *responseRecorder) findSettings(groupName string) (location string, values map[string]json.RawMessage, err error) {
	var groups []struct {
		Name string `json:"name"`
		rawDetails
		Nested rawDetails `json:"sparkinstancegroup"`
	}
	if err := json.Unmarshal(r.body.Bytes(), &groups); err != nil {
		return "", nil, err
	}
	for _, g := range groups {
		if g.Name != groupName {
			continue
		}
		switch {
		case len(g.Settings) > 0:
			return "top-level", g.Settings, nil
		case len(g.Nested.Settings) > 0:
			return "nested", g.Nested.Settings, nil
		case g.Settings != nil || g.Nested.Settings != nil:
			return "empty", nil, nil
		}
	}
	return "hidden", nil, nil
}

// classifyNumber returns the variant of the point "values" for a setting that was sent as an integer.
func classifyNumber(value json.RawMessage) string {
	if len(value) == 0 {
		return ""
	}
	isNumber := '0' <= value[0] && value[0] <= '9'
	switch {
	case value[0] == '"':
		return "strings"
	case value[0] == '{':
		return "wrapped"
	case isNumber:
		return selectText(bytes.ContainsRune(value, '.'), "float", "native")
	}
	return "other"
}

// classifySecret returns the variant of the point "secrets", given the sent value and the returned one as text and as JSON.
func classifySecret(sent, returned string, rawValue json.RawMessage) string {
	switch {
	case returned == sent:
		return "clear"
	case rawValue == nil:
		return "left out"
	case string(rawValue) == "null":
		return "null"
	case returned == "":
		return "empty"
	case strings.Trim(returned, "*") == "":
		return "masked"
	case strings.HasSuffix(returned, "(redacted)"):
		return "spark-redacted"
	case strings.HasPrefix(returned, "{"):
		return "ciphertext"
	}
	return "placeholder"
}
