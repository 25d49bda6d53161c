package simulator_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	apiRoot         = "/platform/rest/conductor/v1"
	saveRequest     = `PUT /instances/ID/configuration {"sparkparameters":{"a":1}}`
	getRequest      = "GET /instances?id=ID"
	removeRequest   = "DELETE /instances/ID?undeploy=true"
	stopRequest     = "PUT /instances/ID/stop"
	deployRequest   = "PUT /instances/ID/deploy?timeout=600"
	startRequest    = "PUT /instances/ID/start"
	registerRequest = `POST /instances {"conductorinstancename":"new","sparkversion":"2.4.3","consumerpath":"/","sparkparameters":{},"notebooks":[],` +
		`"parameters":{"execution_user":"u","deploy_home":"/d","sparkms_batch_rg_param":"r","sparkhs_rg_param":"r",` +
		`"driver_rg_param":"r","executor_rg_param":"r","driver_consumer_param":"c","executor_consumer_param":"c"}}`
)

// cluster contains one group, etl, whose UUID replaces ID in requests.
type cluster struct {
	*simulator.Simulator
	t              *testing.T
	id             string
	user, password string
}

func runWithCluster(t *testing.T, state string, test func(*cluster), dialect ...simulator.Variant) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		const step = 2 * time.Second
		s := simulator.New(simulator.Options{
			Dialect: dialect, RejectEmptyValues: true,
			Delays: simulator.Delays{Stop: step, Deploy: step, Start: step, Save: step, Remove: step, Stale: time.Second, EmptyList: step},
		})
		id := s.AddGroup(simulator.Group{Name: "etl", State: state, Saved: map[string]string{"old": "x"}})
		test(&cluster{s, t, id, simulator.Username, simulator.Password})
	})
}

// sendRequest takes a method, a path and perhaps a body, separated by spaces.
func (c *cluster) sendRequest(request string) (status int, body string) {
	parts := strings.SplitN(strings.Replace(request, "ID", c.id, 1)+" ", " ", 3)
	r := httptest.NewRequest(parts[0], apiRoot+parts[1], strings.NewReader(parts[2]))
	r.SetBasicAuth(c.user, c.password)
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, r)
	return recorder.Code, recorder.Body.String()
}

func (c *cluster) assertResponse(request string, status int, part string) {
	c.t.Helper()
	if got, body := c.sendRequest(request); got != status || !strings.Contains(body, part) {
		c.t.Errorf("%s: got %d %s, expected %d with %s", request, got, body, status, part)
	}
}

// executeWrites sends each write and waits for its end.
func (c *cluster) executeWrites(requests ...string) simulator.Group {
	c.t.Helper()
	for _, request := range requests {
		c.assertResponse(request, http.StatusNoContent, "")
		time.Sleep(2 * time.Second)
	}
	return c.GetGroup("etl")
}

func TestWritesAreRejectedInTheWrongState(t *testing.T) {
	for variant, status := range map[simulator.Variant]int{simulator.Rejection400: 400, simulator.Rejection409: 409, simulator.Rejection500: 500} {
		for state, allowed := range map[string][]string{
			simulator.StateRegistered: {saveRequest, deployRequest, removeRequest}, simulator.StateDeployError: {saveRequest, deployRequest, removeRequest},
			simulator.StateReady: {saveRequest, deployRequest, removeRequest, startRequest}, simulator.StateStarted: {stopRequest}, simulator.StateError: {stopRequest},
		} {
			writes := []string{stopRequest, saveRequest, deployRequest, startRequest, removeRequest}
			for _, write := range writes {
				runWithCluster(t, state, func(c *cluster) {
					if !slices.Contains(allowed, write) {
						c.assertResponse(write, status, "not allowed while the instance group is "+state)
						return
					}
					c.assertResponse(write, http.StatusNoContent, "")
					for _, concurrentWrite := range writes {
						c.assertResponse(concurrentWrite, status, "ING.")
					}
				}, variant, simulator.SaveBusy)
			}
		}
	}
}

func TestBadRequestsAreRejected(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		for _, body := range []string{"", "{}", `{"sparkparameters":[]}`, `{"sparkparameters":{"a":null}}`, `{"sparkparameters":{"a":""}}`} {
			c.assertResponse("PUT /instances/ID/configuration "+body, 400, "Error 400: ")
		}
		for old, replacement := range map[string]string{`"new"`: `"new_one"`, `"2.4.3"`: `""`, `"notebooks"`: `"x"`, `"u"`: `""`} {
			c.assertResponse(strings.Replace(registerRequest, old, replacement, 1), 400, "Error 400: ")
		}
		c.assertResponse(registerRequest, 201, `"5ca1ab1e-`)
		c.assertResponse(registerRequest, 400, "already exists")
		c.assertResponse("GET /instances/ID", 404, "<html>")
		c.assertResponse("PUT /instances/missing/start", 404, "Error 404: ")
		c.user = simulator.Viewer
		c.assertResponse("GET /instances/?&compareop_name==&name=ET&fields=name", 200, `[{"name":"etl"}]`)
		c.assertResponse(startRequest, 403, "")
		c.password = "mistyped"
		c.assertResponse(getRequest, 401, "")
		c.assertResponse("GET /auth/logon", 401, "")
		if g := c.GetGroup("etl"); g.State != simulator.StateReady || len(g.Saved) != 1 || len(c.ListGroups()) != 2 {
			t.Errorf("a rejected request had an effect: %+v", c.ListGroups())
		}
	})
}

func TestSavedSettingsRunOnlyAfterADeploy(t *testing.T) {
	runWithCluster(t, simulator.StateStarted, func(c *cluster) {
		c.SubmitApplication("etl", "nightly", 0)
		c.SubmitApplication("etl", "short", time.Second)
		time.Sleep(time.Second)
		if g := c.executeWrites(stopRequest, saveRequest, startRequest); g.State != simulator.StateStarted || g.Deployed["a"] != "" || !slices.Equal(g.Interrupted, []string{"nightly"}) {
			t.Errorf("without a deploy: %+v", g)
		}
		if g := c.executeWrites(stopRequest, deployRequest); !maps.Equal(g.Deployed, map[string]string{"a": "1"}) {
			t.Errorf("after a deploy: %+v", g)
		}
		if g := c.executeWrites(removeRequest); g.ID != "" || !slices.Equal(c.ListErasedDirectories(), []string{"/opt/spark/etl"}) {
			t.Errorf("after the removal: %+v, erased %v", g, c.ListErasedDirectories())
		}
	})
}

func TestCollisionsAndBadValuesFailLate(t *testing.T) {
	for name, test := range map[string]struct {
		setUp func(*cluster)
		write string
		state string
	}{
		"a bad value at deploy": {func(c *cluster) { c.InjectStepFailure(simulator.OpDeploy, "old", "x") }, deployRequest, simulator.StateDeployError},
		"a bad value at start":  {func(c *cluster) { c.InjectStepFailure(simulator.OpStart, "old", "x") }, startRequest, simulator.StateError},
		"a used directory": {func(c *cluster) {
			c.AddGroup(simulator.Group{Name: "other", Parameters: c.GetGroup("etl").Parameters})
		}, deployRequest, simulator.StateDeployError},
		"a used port": {func(c *cluster) {
			c.SetSetting("etl", "SPARK_MASTER_PORT", "7077")
			c.AddGroup(simulator.Group{Name: "other", Saved: c.GetGroup("etl").Saved})
		}, startRequest, simulator.StateError},
	} {
		runWithCluster(t, simulator.StateReady, func(c *cluster) {
			test.setUp(c)
			if got := c.executeWrites(test.write).State; got != test.state {
				t.Errorf("%s: the group is %s", name, got)
			}
		})
	}
}

func TestEachVariantChangesTheResponse(t *testing.T) {
	const saveManyRequest = `PUT /instances/ID/configuration {"sparkparameters":` +
		`{"a":"1","spark.driver.memory":"2g","spark.eventLog.enabled":"true","spark.ego.passwd":"p","b":"é,token"}}`
	for variant, test := range map[simulator.Variant]struct {
		// The last response contains part only under the variant or, if isAbsent is true, only by default.
		part        string
		isAbsent    bool
		nextRequest string
	}{
		simulator.SettingsNested:       {part: `"sparkinstancegroup":{"consumerpath"`},
		simulator.SettingsHidden:       {part: "sparkparameters", isAbsent: true},
		simulator.ValuesNative:         {part: `"a":1`},
		simulator.ValuesWrapped:        {part: `"a":{"value":"1"}`},
		simulator.SettingsEmpty:        {part: `"sparkparameters":{}`},
		simulator.ValuesFloat:          {part: `"a":1.0`},
		simulator.UnsetNull:            {part: simulator.UnsetKey + `":null`},
		simulator.UnsetNoValue:         {part: simulator.UnsetKey + `":{"description"`},
		simulator.ListsArray:           {part: `"b":["é","token"]`},
		simulator.CharsetLatin1:        {part: "\xe9,token"},
		simulator.SecretsPlaceholder:   {part: `passwd":"\u003chidden\u003e"`},
		simulator.SecretsCiphertext:    {part: `passwd":"{aes}`},
		simulator.SecretsSparkRedacted: {part: `"b":"` + simulator.SparkMask},
		simulator.SecretsNull:          {part: `passwd":null`},
		simulator.SecretsEmpty:         {part: `passwd":""`},
		simulator.SaveLate:             {part: `"old"`},
		simulator.ListEmptyAfterWrite:  {part: `"etl"`, isAbsent: true},
		simulator.OmittedKept:          {part: `"old"`},
		simulator.UnsettableIgnored:    {part: simulator.UnsettableKey, isAbsent: true},
		simulator.AddsDefaults:         {part: `"spark.executor.memory":"1g"`},
		simulator.AddsRespelled:        {part: `"2048m"`},
		simulator.AddsConsumers:        {part: `"/etl-sparkapp"`},
		simulator.SecretsMasked:        {part: simulator.Mask},
		simulator.SaveRegistered:       {part: `"REGISTERED"`},
		simulator.SaveBusy:             {part: `"UPDATING"`},
		simulator.StateStale:           {part: `"READY"`, nextRequest: deployRequest},
	} {
		for _, dialect := range []simulator.Dialect{nil, {variant}} {
			runWithCluster(t, simulator.StateReady, func(c *cluster) {
				c.assertResponse(saveManyRequest, http.StatusNoContent, "")
				if test.nextRequest != "" {
					c.assertResponse(test.nextRequest, http.StatusNoContent, "")
				}
				if _, body := c.sendRequest(getRequest); strings.Contains(body, test.part) != (dialect.HasVariant(variant) != test.isAbsent) {
					t.Errorf("%s under %q: %s", variant, dialect, body)
				}
			}, dialect...)
		}
	}
	runWithCluster(t, simulator.StateReady, func(c *cluster) { c.assertResponse("GET /instances?id=missing", 200, "[]") })
	runWithCluster(t, simulator.StateReady, func(c *cluster) { c.assertResponse("GET /instances?id=missing", 404, "Error 404: ") }, simulator.UnknownNotFound)
}

func TestPairwiseDialectsCoverEveryPair(t *testing.T) {
	dialects := simulator.ListPairwiseDialects()
	if len(dialects) > 40 {
		t.Errorf("%d dialects make every sweep slow", len(dialects))
	}
	for i, point := range simulator.VariantGroups {
		for _, first := range point {
			for _, second := range slices.Concat(simulator.VariantGroups[i+1:]...) {
				if !slices.ContainsFunc(dialects, func(d simulator.Dialect) bool { return d.HasVariant(first) && d.HasVariant(second) }) {
					t.Errorf("%s never occurs with %s", first, second)
				}
			}
		}
	}
}

func TestParseDialect(t *testing.T) {
	if got, err := simulator.ParseDialect(" Settings=Hidden, refusal=500"); got.String() != "settings=hidden,refusal=500" {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"hidden", "refusal=400,refusal=500"} {
		if _, err := simulator.ParseDialect(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestFaultsOnASocket(t *testing.T) {
	for _, fault := range simulator.Faults {
		s := simulator.New(simulator.Options{})
		s.InjectFaults(func(simulator.Call) simulator.Fault { return fault })
		server := httptest.NewServer(s)
		client := server.Client()
		if fault == simulator.Hang {
			client.Timeout = 10 * time.Millisecond
		}
		_, body, _ := strings.Cut(registerRequest, "/instances ")
		address := strings.Replace(server.URL, "//", "//"+simulator.Username+":"+simulator.Password+"@", 1)
		response, err := client.Post(address+apiRoot+"/instances", "application/json", strings.NewReader(body))
		isComplete := false
		if err == nil {
			_, err = io.ReadAll(response.Body)
			isComplete = err == nil && response.StatusCode == http.StatusCreated
			response.Body.Close()
		}
		server.Close()
		// A password does not expire.
		isHarmless := fault == simulator.ExpireLogon
		takesEffect := isHarmless || slices.Contains([]simulator.Fault{simulator.DropResponse, simulator.TruncateBody, simulator.ErrorAfterWrite}, fault)
		if isComplete != isHarmless || (len(s.ListGroups()) == 1) != takesEffect {
			t.Errorf("%s: got %v, and the groups %v", fault, err, s.ListGroups())
		}
	}
}

func FuzzBodies(f *testing.F) {
	f.Add(`{"sparkparameters":{"a":1,"b":true,"c":"x"}}`)
	f.Add(strings.TrimPrefix(registerRequest, "POST /instances "))
	f.Fuzz(func(t *testing.T, body string) {
		runWithCluster(t, simulator.StateReady, func(c *cluster) {
			saveStatus, _ := c.sendRequest("PUT /instances/ID/configuration " + body)
			registerStatus, _ := c.sendRequest("POST /instances " + body)
			if (saveStatus != http.StatusNoContent && c.GetGroup("etl").Saved["old"] != "x") || (registerStatus == http.StatusCreated) != (len(c.ListGroups()) == 2) {
				t.Errorf("got the statuses %d and %d, and the groups %+v", saveStatus, registerStatus, c.ListGroups())
			}
			c.assertResponse("GET /instances", http.StatusOK, `"etl"`)
		}, simulator.ValuesNative, simulator.AddsRespelled)
	})
}
