package conductor_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestGroupsReadTheSameUnderEveryDialect(t *testing.T) {
	for _, dialect := range simulator.ListPairwiseDialects() {
		t.Run(dialect.String(), func(t *testing.T) {
			cluster := simulator.New(simulator.Options{Dialect: dialect})
			id := cluster.AddGroup(simulator.Group{Name: "etl", Saved: map[string]string{"SPARK_MASTER_PORT": "7100"}})
			cluster.AddGroup(simulator.Group{Name: "ETL-2"})
			cluster.SubmitApplication("etl", "nightly", 0)
			client := newInProcessClient(t, tokenConfig, cluster)

			named, err := client.ListGroupsByName(t.Context(), "etl")
			if err != nil || len(named) != 1 {
				t.Fatalf("got %v, %v", named, err)
			}
			g, isReadable := named[0], !dialect.HidesSettings()
			if g.ID != id || g.State != conductor.StateStarted || g.GetDeployDirectory() != "/opt/spark/etl" || len(g.Outputs) != 4 ||
				(g.Settings["SPARK_MASTER_PORT"] == "7100") != isReadable || (g.Settings != nil) != isReadable || (g.SparkVersion == "2.4.3") != isReadable ||
				conductor.IsSameConsumer("etl", "sparkapp", g.Parameters["driver_consumer_param"]) != isReadable {
				t.Errorf("got %+v", g)
			}
			if missing, err := client.GetGroupByID(t.Context(), "missing"); missing != nil || err != nil {
				t.Errorf("an unknown id returned %v, %v", missing, err)
			}
			if states, err := client.ListGroupStates(t.Context()); err != nil || len(states) != 2 || states[0].ID != id {
				t.Errorf("the states are %v, %v", states, err)
			}
			if ports, err := client.ListUsedPorts(t.Context()); !maps.Equal(ports, map[int]bool{7100: true}) {
				t.Errorf("the ports are %v, %v", ports, err)
			}
			if running, err := client.ListApplications(t.Context(), id); len(running) != 1 || running[0].ID != "app-0001" || running[0].Name != "nightly" {
				t.Errorf("the applications are %v, %v", running, err)
			}
		})
	}
}

func TestSettingsSurviveASaveAndAReadInEveryShape(t *testing.T) {
	// Terraform converts every string to NFC.
	texts := rapid.Map(rapid.String(), norm.NFC.String)
	keys := texts.Filter(func(key string) bool { return !strings.ContainsRune(key, utf8.RuneError) })
	values := rapid.OneOf(texts, rapid.SampledFrom([]string{"true", "007", "1.50", "-0", "9007199254740993", "null", "{}", "7077", "a,b", ","}))
	rapid.Check(t, func(r *rapid.T) {
		shape := rapid.SampledFrom([]simulator.Variant{simulator.ValuesStrings, simulator.ValuesNative, simulator.ValuesWrapped, simulator.ValuesFloat, simulator.ListsArray, simulator.CharsetLatin1}).Draw(r, "shape")
		cluster := simulator.New(simulator.Options{Dialect: simulator.Dialect{shape, simulator.SettingsNested}})
		id := cluster.AddGroup(simulator.Group{Name: "etl", State: simulator.StateReady})
		client := newInProcessClient(t, passwordConfig, cluster)
		sent := rapid.MapOfN(keys, values, 1, -1).Draw(r, "settings")
		if err := client.SaveGroupSettings(t.Context(), &conductor.Group{ID: id}, sent); err != nil {
			r.Fatal(err)
		}
		if g, err := client.GetGroupByID(t.Context(), id); err != nil || !maps.Equal(g.Settings, sent) {
			r.Fatalf("got %+v, %v", g, err)
		}
	})
}

func FuzzResponses(f *testing.F) {
	for members := range settingShapes {
		f.Add(buildGroupResponse("{" + members + "}"))
	}
	f.Add(`[{"parametersinuse":{"a":[1,"2",null,{}]},"applicationid":"a"},null]`)
	f.Fuzz(func(t *testing.T, body string) {
		synctest.Test(t, func(t *testing.T) {
			newStaticClient := func() *conductor.Client {
				return newInProcessClient(t, passwordConfig, newStaticTransport(http.StatusOK, body))
			}
			groups, err := newStaticClient().ListGroups(t.Context())
			if slices.ContainsFunc(groups, func(g *conductor.Group) bool { return g.ID == "" || g.State == "" }) {
				t.Error("a group lacks its id or state")
			}
			for _, err := range []error{err, getError(newStaticClient().ListUsedPorts(t.Context())), getError(newStaticClient().ListApplications(t.Context(), "u"))} {
				if err != nil {
					requireKind(t, err, conductor.InvalidResponse)
				}
			}
		})
	})
}

func TestStatePredicates(t *testing.T) {
	for state, expected := range map[conductor.State][3]bool{
		conductor.StateRegistered: {true, true, false}, conductor.StateReady: {true, true, false}, conductor.StateStarted: {true, false, false},
		conductor.StateDeployError: {true, true, true}, "REGISTER_ERROR": {true, true, true},
		conductor.StateError: {true, false, true}, "STOP_ERROR": {true, false, true}, "STOPPING": {},
	} {
		if got := [3]bool{state.IsStable(), state.IsStopped(), state.IsFailed()}; got != expected {
			t.Errorf("%s: IsStable, IsStopped and IsFailed are %v", state, got)
		}
	}
}
