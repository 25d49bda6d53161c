package conductor

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Group is an instance group. A field that the server did not return is empty or nil. All text is in NFC.
// The maps are shared and read-only.
type Group struct {
	ID, Name     string
	State        State
	SparkVersion string
	ConsumerPath string
	SparkHome    string
	// Settings are the sparkparameters, including secrets and masks as the server returned them.
	// A key that the server lists without a value is present, with an empty value.
	Settings   map[string]string
	Parameters map[string]string
	Outputs    map[string]string
	// CondaEnvironments are those of the group and of its notebook types.
	CondaEnvironments []Anaconda
	// HasIncompleteOutputs is true if Outputs omits a master URL because the URL has no port yet.
	HasIncompleteOutputs bool

	originalSettings map[string]wireEntry
}

// GetDeployDirectory returns the deploy_home parameter, or else the parent of SparkHome, or "" if neither is known.
func (g *Group) GetDeployDirectory() string {
	if deployHome := g.Parameters["deploy_home"]; deployHome != "" {
		return path.Clean(deployHome)
	}
	if g.SparkHome == "" {
		return ""
	}
	sparkHome := path.Clean(g.SparkHome)
	version, hasPrefix := strings.CutPrefix(path.Base(sparkHome), "spark-")
	if hasPrefix && strings.IndexAny(version, "0123456789") == 0 {
		return path.Dir(sparkHome)
	}
	return sparkHome
}

func (c *Client) queryGroups(ctx context.Context, query url.Values) (groups []*Group, err error) {
	err = c.executeRequest(ctx, request{method: http.MethodGet, path: "/instances", query: query, decode: func(body []byte) (err error) {
		groups, err = decodeGroups(body)
		return err
	}})
	return groups, err
}

// ListGroups returns every group that the account may view.
func (c *Client) ListGroups(ctx context.Context) ([]*Group, error) { return c.queryGroups(ctx, nil) }

// ListGroupStates is ListGroups with only the ID, Name and State of each group.
func (c *Client) ListGroupStates(ctx context.Context) ([]*Group, error) {
	return c.queryGroups(ctx, url.Values{"fields": {"id,name,state"}})
}

// GetGroupByID returns the group, or nil if the server does not return it.
func (c *Client) GetGroupByID(ctx context.Context, id string) (*Group, error) {
	groups, err := c.queryGroups(ctx, url.Values{"id": {id}})
	if index := slices.IndexFunc(groups, func(g *Group) bool { return strings.EqualFold(g.ID, id) }); index >= 0 {
		return groups[index], nil
	}
	if GetErrorKind(err) == NotFound {
		return nil, nil
	}
	return nil, err
}

// ListGroupsByName returns the groups with exactly this name. The server's filter may also match other names.
func (c *Client) ListGroupsByName(ctx context.Context, name string) ([]*Group, error) {
	name = norm.NFC.String(name)
	var matches []*Group
	for _, spelling := range slices.Compact([]string{name, norm.NFD.String(name)}) {
		groups, err := c.queryGroups(ctx, url.Values{"name": {spelling}})
		if err != nil && GetErrorKind(err) != NotFound {
			return nil, err
		}
		for _, group := range groups {
			isListed := slices.ContainsFunc(matches, func(match *Group) bool { return match.ID == group.ID })
			if group.Name == name && !isListed {
				matches = append(matches, group)
			}
		}
	}
	return matches, nil
}

func buildGroupPath(id, suffix string) string { return "/instances/" + url.PathEscape(id) + suffix }

// StopGroup requests a stop. Like every write, it returns before the operation completes.
func (c *Client) StopGroup(ctx context.Context, id string) error {
	return c.executeRequest(ctx, request{method: http.MethodPut, path: buildGroupPath(id, "/stop")})
}

// StartGroup requests a start.
func (c *Client) StartGroup(ctx context.Context, id string) error {
	return c.executeRequest(ctx, request{method: http.MethodPut, path: buildGroupPath(id, "/start")})
}

// DeployGroup requests a deployment of the saved settings, with the timeout that IBM's scripts use.
func (c *Client) DeployGroup(ctx context.Context, id string) error {
	query := url.Values{"timeout": {"600"}}
	return c.executeRequest(ctx, request{method: http.MethodPut, path: buildGroupPath(id, "/deploy"), query: query})
}

// SaveGroupSettings stores the settings of a stopped group. The server may drop or keep the keys that settings omits.
// A value that equals the one in group.Settings is sent in the JSON type and Unicode form in which it was read.
func (c *Client) SaveGroupSettings(ctx context.Context, group *Group, settings map[string]string) error {
	entries := make(map[string]jsontext.Value, len(settings))
	for key, text := range settings {
		original := group.originalSettings[key]
		value := original.value
		if value == nil || text != group.Settings[key] {
			var err error
			if value, err = jsontext.AppendQuote(nil, text); err != nil {
				return fmt.Errorf("the value of %s is not valid UTF-8", key)
			}
		}
		entries[cmp.Or(original.key, key)] = value
	}
	body := map[string]map[string]jsontext.Value{"sparkparameters": entries}
	return c.executeJSONRequest(ctx, request{method: http.MethodPut, path: buildGroupPath(group.ID, "/configuration")}, body)
}

// DeleteGroup requests the removal of a stopped group and, if undeploy is true, of its deployment directory.
func (c *Client) DeleteGroup(ctx context.Context, id string, undeploy bool) error {
	query := url.Values{"undeploy": {strconv.FormatBool(undeploy)}}
	return c.executeRequest(ctx, request{method: http.MethodDelete, path: buildGroupPath(id, ""), query: query})
}
