package conductor

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// ListUsedPorts returns every port that any group has in any port setting.
func (c *Client) ListUsedPorts(ctx context.Context) (map[int]bool, error) {
	var records []struct {
		InUse map[string][]wireValue `json:"parametersinuse"`
	}
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: "/instances/parametersinuse", decode: decodeInto(&records)})
	if err != nil {
		return nil, err
	}
	ports := map[int]bool{}
	for _, record := range records {
		for _, values := range record.InUse {
			for _, value := range values {
				if port, err := strconv.Atoi(strings.TrimSpace(value.text)); err == nil {
					ports[port] = true
				}
			}
		}
	}
	return ports, nil
}

// GetVersion returns Conductor's version.
func (c *Client) GetVersion(ctx context.Context) (string, error) {
	var response struct {
		Version string `json:"ASC_VERSION"`
	}
	query := url.Values{"key": {"ASC_VERSION"}}
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: "/ascdconf", query: query, decode: decodeInto(&response)})
	return response.Version, err
}
