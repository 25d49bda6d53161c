package conductor_test

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func buildGroupResponse(settings string) string {
	return `[{"id":{"uuid":"u"},"state":"Ready","sparkparameters":` + settings + `}]`
}

// settingShapes maps the members of sparkparameters to the value that is read, and to the members that a save sends back.
var settingShapes = map[string]struct{ expectedValue, expectedSaved string }{
	`"a":7077.0`:                          {"7077", `"a":7077.0`},
	`"a":2.147483647E9`:                   {"2147483647", `"a":2.147483647E9`},
	`"a":0.50`:                            {"0.50", `"a":0.50`},
	`"a":true`:                            {"true", `"a":true`},
	`"a":{"value":1e3,"description":"x"}`: {"1000", `"a":1e3`},
	`"a":"\u0041\n"`:                      {"A\n", `"a":"A\n"`},
	`"a":["x",1]`:                         {"x,1", `"a":["x",1]`},
	`"a":{"value":["x"]}`:                 {"x", `"a":["x"]`},
	`"a":[{"x":"y"}]`:                     {`[{"x":"y"}]`, `"a":[{"x":"y"}]`},
	`"a":[]`:                              {"[]", `"a":[]`},
	`"a":{"value":{"x":"y"}}`:             {`{"x":"y"}`, `"a":{"x":"y"}`},
	`"a":"cafe\u0301"`:                    {"caf\u00e9", `"a":"cafe\u0301"`},
	`"a":"x","cafe\u0301":"y"`:            {"x", `"a":"x","cafe\u0301":"y"`},
	`"a":null`:                            {"", ""},
	`"a":{}`:                              {"", ""},
	`"a":{"value":null}`:                  {"", ""},
	`"a":{"description":"Has no value."}`: {"", ""},
}

func TestUnchangedSettingIsSavedAsItWasRead(t *testing.T) {
	for members, test := range settingShapes {
		t.Run(members, func(t *testing.T) {
			var savedBody []byte
			client := newInProcessClient(t, passwordConfig, transportFunc(func(r *http.Request) (*http.Response, error) {
				savedBody, _ = io.ReadAll(r.Body)
				return newStaticTransport(http.StatusOK, buildGroupResponse("{"+members+"}"))(r)
			}))
			group, err := client.GetGroupByID(t.Context(), "U")
			requireKind(t, err, 0)
			if value, isPresent := group.Settings["a"]; !isPresent || value != test.expectedValue {
				t.Fatalf("read %q, expected a=%q", group.Settings, test.expectedValue)
			}
			payload := maps.Clone(group.Settings)
			maps.DeleteFunc(payload, func(_, value string) bool { return value == "" })
			requireKind(t, client.SaveGroupSettings(t.Context(), group, payload), 0)
			if expected := `{"sparkparameters":{` + test.expectedSaved + "}}"; string(savedBody) != expected {
				t.Errorf("saved %s, expected %s", savedBody, expected)
			}
			requireKind(t, client.SaveGroupSettings(t.Context(), group, map[string]string{"a": "changed"}), 0)
			if string(savedBody) != `{"sparkparameters":{"a":"changed"}}` {
				t.Errorf("saved a changed value as %s", savedBody)
			}
		})
	}
}

func TestSettingsThatCannotBeSavedIntactAreUnreadable(t *testing.T) {
	for name, settings := range map[string]string{
		"null":                   "null",
		"empty map":              "{}",
		"invalid UTF-8":          "{\"a\":\"1\",\"b\":\"caf\xe9\"}",
		"keys equal in NFC":      `{"caf\u00e9":"1","cafe\u0301":"2"}`,
		"array instead of a map": `["a"]`,
	} {
		t.Run(name, func(t *testing.T) {
			client := newInProcessClient(t, passwordConfig, newStaticTransport(http.StatusOK, buildGroupResponse(settings)))
			group, err := client.GetGroupByID(t.Context(), "U")
			if err != nil || group.State != conductor.StateReady || group.Settings != nil {
				t.Errorf("got %+v, %v", group, err)
			}
		})
	}
}

func TestDeclaredCharsetIsDecoded(t *testing.T) {
	settings := map[string]string{"spark.app.name": "café €😀"}
	cluster := simulator.New(simulator.Options{Dialect: simulator.Dialect{simulator.CharsetLatin1}})
	id := cluster.AddGroup(simulator.Group{Name: "etl", State: simulator.StateReady, Saved: settings})
	client := newInProcessClient(t, passwordConfig, cluster)
	group, err := client.GetGroupByID(t.Context(), id)
	requireKind(t, err, 0)
	requireKind(t, client.SaveGroupSettings(t.Context(), group, group.Settings), 0)
	if saved := cluster.GetGroup("etl").Saved; !maps.Equal(group.Settings, settings) || !maps.Equal(saved, settings) {
		t.Errorf("read %q and saved %q", group.Settings, saved)
	}
}

func TestMalformedRecordAffectsOnlyItsGroup(t *testing.T) {
	for _, members := range []string{`"state":null`, `"state":7`, `"outputs":[]`, `"sparkinstancegroup":"x"`} {
		t.Run(members, func(t *testing.T) {
			body := `[null,{"id":{"uuid":"other"},"name":"other",` + members + "}," + strings.TrimPrefix(buildGroupResponse(`{"a":"1"}`), "[")
			groups, err := newInProcessClient(t, passwordConfig, newStaticTransport(http.StatusOK, body)).ListGroups(t.Context())
			requireKind(t, err, 0)
			if len(groups) != 2 || groups[0].Name != "other" || groups[0].State != conductor.StateUnknown || groups[1].Settings["a"] != "1" {
				t.Errorf("got %+v", groups)
			}
		})
	}
}

func TestNamesAreComparedInNFC(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	for _, storedName := range []string{composed, decomposed} {
		cluster := simulator.New(simulator.Options{})
		cluster.AddGroup(simulator.Group{Name: storedName})
		for _, name := range []string{composed, decomposed} {
			groups, err := newInProcessClient(t, passwordConfig, cluster).ListGroupsByName(t.Context(), name)
			if err != nil || len(groups) != 1 || groups[0].Name != composed {
				t.Errorf("looking up %+q among %+q returned %v, %v", name, storedName, groups, err)
			}
		}
	}
}

func TestMasterURLIsOmittedUntilItHasAPort(t *testing.T) {
	for address, isComplete := range map[string]bool{
		"spark://a:7077": true, "spark://a:7077,b:7077": true, "spark://a:6066,spark://b:6066": true, "http://[::1]:8780/": true,
		"spark://a:": false, "spark://a": false, "spark://a:7077,b:": false, "spark://a:${PORT}": false,
	} {
		body := `[{"id":{"uuid":"u"},"state":"STARTED","outputs":{"one_batch_master_url":{"value":"` + address + `"}}}]`
		group, err := newInProcessClient(t, passwordConfig, newStaticTransport(http.StatusOK, body)).GetGroupByID(t.Context(), "u")
		if err != nil || (len(group.Outputs) == 1) != isComplete || group.HasIncompleteOutputs == isComplete {
			t.Errorf("%s: got %+v, %v", address, group, err)
		}
	}
}

func TestIsSameChildConsumer(t *testing.T) {
	for _, test := range []struct {
		consumerPath, configured, returned string
		expected                           bool
	}{
		{"/U/G", "/G-Master", "/U/G/G-Master", true},
		{"/U/G/", "/G-Master/", "/U/G/G-Master", true},
		{"/U/G/etl", "/G-Master", "/U/G/G-Master", true},
		{"/U/G", "/U/G/G-Master", "/U/G/G-Master", true},
		{"/", "sparkapp", "/etl-sparkapp", true},
		{"/U/G", "/G-Master", "/U/other/G-Master", false},
		{"/U/G", "/Master", "/U/G/G-Master", false},
		{"/U/G", "-Master", "/U/G-Master", false},
	} {
		if conductor.IsSameChildConsumer("etl", test.consumerPath, test.configured, test.returned) != test.expected {
			t.Errorf("wrong result for %+v", test)
		}
	}
}
