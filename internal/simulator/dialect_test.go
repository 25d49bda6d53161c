package simulator_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestCappedListOmitsGroupsThatALookupReturns(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		c.AddGroup(simulator.Group{Name: "second"})
		id := c.AddGroup(simulator.Group{Name: "third"})
		c.assertResponse("GET /instances?fields=name", 200, `[{"name":"etl"},{"name":"second"}]`)
		c.assertResponse("GET /instances?id="+id, 200, `"third"`)
		if count := c.CountGroupRecords(); count != 3 {
			t.Errorf("counted %d records, expected 3", count)
		}
	}, simulator.ListCapped)
}

func TestConsumerPathFilterMatchesASubtree(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		c.AddGroup(simulator.Group{Name: "child", ConsumerPath: "/U/G", Parameters: map[string]string{"driver_consumer_param": "/G-Master"}})
		c.AddGroup(simulator.Group{Name: "sibling", ConsumerPath: "/Users"})
		c.assertResponse("GET /instances?fields=name&consumerpath=/U", 200, `[{"name":"child"}]`)
		c.assertResponse("GET /instances?name=child", 200, `"driver_consumer_param":"/U/G/G-Master"`)
	}, simulator.AddsConsumers)
}

func TestApplicationStateFilter(t *testing.T) {
	for variant, expected := range map[simulator.Variant]struct{ status, recordCount int }{
		simulator.FilterHonored:     {200, 1},
		simulator.FilterIgnored:     {200, 3},
		simulator.FilterRunningOnly: {400, 0},
	} {
		t.Run(string(variant), func(t *testing.T) {
			runWithCluster(t, simulator.StateStarted, func(c *cluster) {
				for _, state := range []string{simulator.ApplicationRunning, simulator.ApplicationWaiting, simulator.ApplicationFinished} {
					c.AddApplication("etl", simulator.Application{Name: strings.ToLower(state), State: state})
				}
				status, body := c.sendRequest("GET /instances/ID/applications?state=WAITING")
				if status != expected.status || strings.Count(body, "applicationid") != expected.recordCount {
					t.Errorf("got %d %s", status, body)
				}
				if g := c.executeWrites(stopRequest); !slices.Equal(g.Interrupted, []string{"running", "waiting"}) {
					t.Errorf("the stop terminated %v", g.Interrupted)
				}
			}, variant)
		})
	}
}

func TestGroupCanFailAfterItStarted(t *testing.T) {
	assertCrash := func(c *cluster) {
		c.executeWrites(startRequest)
		c.assertResponse(getRequest, 200, `"STARTED"`)
		time.Sleep(time.Second)
		c.assertResponse(getRequest, 200, `"ERROR"`)
	}
	runWithCluster(t, simulator.StateReady, assertCrash, simulator.StartCrashes)
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		c.InjectStepFailure(simulator.StepAfterStart, "old", "x")
		assertCrash(c)
	})
}

func TestRedeployCanBeRejected(t *testing.T) {
	runWithCluster(t, simulator.StateRegistered, func(c *cluster) {
		c.executeWrites(deployRequest)
		c.assertResponse(deployRequest, 400, "is READY")
	}, simulator.RedeployRejected)
}

func TestMasterURLCanLackItsPort(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		c.executeWrites(startRequest)
		c.assertResponse(getRequest, 200, `"spark://master.example.com:"`)
		time.Sleep(time.Second)
		c.assertResponse(getRequest, 200, `"spark://master.example.com:7077"`)
	}, simulator.MasterPortLate)
}

func TestRegistrationNeedsNoDeployHome(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		c.assertResponse(strings.Replace(registerRequest, `"deploy_home":"/d",`, "", 1), 201, "")
	})
}

func TestSessionFromBasicLogonUntilItExpires(t *testing.T) {
	for variant, expiredStatus := range map[simulator.Variant]int{
		simulator.Expiry401: 401, simulator.Expiry403: 403, simulator.Expiry302: 302, simulator.ExpirySignInPage: 200,
	} {
		t.Run(string(variant), func(t *testing.T) {
			s := simulator.New(simulator.Options{Dialect: simulator.Dialect{variant}})
			logonRequest := httptest.NewRequest(http.MethodGet, apiRoot+"/auth/logon", nil)
			logonRequest.SetBasicAuth(simulator.Username, simulator.Password)
			logon := httptest.NewRecorder()
			s.ServeHTTP(logon, logonRequest)
			sendWithoutCSRFToken := func(method string) *httptest.ResponseRecorder {
				request := httptest.NewRequest(method, apiRoot+"/instances", nil)
				request.Header.Set("Cookie", logon.Header().Get("Set-Cookie"))
				recorder := httptest.NewRecorder()
				s.ServeHTTP(recorder, request)
				return recorder
			}
			if read, write := sendWithoutCSRFToken(http.MethodGet), sendWithoutCSRFToken(http.MethodPost); read.Body.String() != "[]" || write.Code != 401 {
				t.Errorf("without a CSRF token, a read returned %q and a write %d", read.Body, write.Code)
			}
			s.InjectFaults(func(simulator.Call) simulator.Fault { return simulator.ExpireLogon })
			if expired := sendWithoutCSRFToken(http.MethodGet); expired.Code != expiredStatus || expired.Body.String() == "[]" {
				t.Errorf("an expired session returned %d %q", expired.Code, expired.Body)
			}
		})
	}
}
