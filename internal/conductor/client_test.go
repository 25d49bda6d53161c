package conductor_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

var (
	passwordConfig = conductor.Config{Username: simulator.Username, Password: simulator.Password}
	tokenConfig    = conductor.Config{Token: simulator.Token}
)

func newClient(t *testing.T, config conductor.Config, endpoints ...string) *conductor.Client {
	t.Helper()
	for _, endpoint := range endpoints {
		root, err := conductor.ParseEndpoint(endpoint, false)
		if err != nil {
			t.Fatal(err)
		}
		config.Endpoints = append(config.Endpoints, root)
	}
	return conductor.NewClient(config)
}

// newInProcessClient returns a client whose two hosts are both the transport.
func newInProcessClient(t *testing.T, config conductor.Config, transport http.RoundTripper) *conductor.Client {
	t.Helper()
	config.Transport = transport
	return newClient(t, config, "first.test", "second.test")
}

// runWithSimulator runs the test on virtual time, on a cluster with one stopped group.
func runWithSimulator(t *testing.T, config conductor.Config, test func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cluster := simulator.New(simulator.Options{})
		test(t, newInProcessClient(t, config, cluster), cluster, cluster.AddGroup(simulator.Group{Name: "etl", State: simulator.StateReady}))
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newStaticTransport(status int, body string) transportFunc {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func injectFaultOnce(cluster *simulator.Simulator, op simulator.Op, fault simulator.Fault) {
	var isInjected atomic.Bool
	cluster.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == op && !isInjected.Swap(true) {
			return fault
		}
		return simulator.NoFault
	})
}

func requireKind(t *testing.T, err error, kind conductor.ErrorKind, parts ...string) {
	t.Helper()
	if conductor.GetErrorKind(err) != kind || (kind == 0) != (err == nil) {
		t.Fatalf("got kind %d, expected %d: %v", conductor.GetErrorKind(err), kind, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func getError[T any](_ T, err error) error { return err }

func TestReadsAreRetriedAFewTimesAndWritesNever(t *testing.T) {
	for fault, kind := range map[simulator.Fault]conductor.ErrorKind{
		simulator.DropResponse: conductor.NoResponse, simulator.Hang: conductor.NoResponse, simulator.TruncateBody: conductor.NoResponse,
		simulator.InternalError: conductor.ServerError, simulator.Unavailable: conductor.ServerError,
		simulator.ProxyError: conductor.InvalidResponse, simulator.ProxyLogin: conductor.InvalidResponse, simulator.ProxyNotFound: conductor.InvalidResponse,
	} {
		runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
			injectFaultOnce(cluster, simulator.OpGet, fault)
			requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)

			cluster.InjectFaults(func(simulator.Call) simulator.Fault { return fault })
			requireKind(t, getError(client.ListGroups(t.Context())), kind)
			for _, err := range []error{client.StartGroup(t.Context(), id), getError(client.RegisterGroup(t.Context(), conductor.Registration{}))} {
				requireKind(t, err, kind)
				if conductor.HadNoEffect(err) {
					t.Errorf("%s: a write may have had an effect", fault)
				}
			}
			if reads, writes := cluster.CountCalls(simulator.OpList), cluster.ListWrites(""); reads != 4 || len(writes) != 2 {
				t.Errorf("%s: %d reads and the writes %v", fault, reads, writes)
			}
		})
	}
}

func TestRetryAfterIsHonored(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		injectFaultOnce(cluster, simulator.OpVersion, simulator.Unavailable)
		startTime := time.Now()
		if version, err := client.GetVersion(t.Context()); version != "2.5.0" || time.Since(startTime) != 2*time.Second {
			t.Errorf("got %q and %v after %s", version, err, time.Since(startTime))
		}
	})
}

func TestFailoverStaysWithTheHostThatResponds(t *testing.T) {
	for _, config := range []conductor.Config{passwordConfig, tokenConfig} {
		cluster := simulator.New(simulator.Options{})
		id := cluster.AddGroup(simulator.Group{Name: "etl"})
		var requestedHosts []string
		client := newInProcessClient(t, config, transportFunc(func(r *http.Request) (*http.Response, error) {
			requestedHosts = append(requestedHosts, r.URL.Hostname())
			return cluster.RoundTrip(r)
		}))
		injectFaultOnce(cluster, simulator.OpStop, simulator.HostDown)
		requireKind(t, client.StopGroup(t.Context(), id), 0)
		requestedHosts = nil
		requireKind(t, getError(client.ListGroups(t.Context())), 0)
		if fmt.Sprint(requestedHosts) != "[second.test]" || cluster.GetGroup("etl").State != simulator.StateReady {
			t.Errorf("requested %v; the group is %s", requestedHosts, cluster.GetGroup("etl").State)
		}
	}
}

func TestCancellationEndsAHangImmediately(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		injectFaultOnce(cluster, simulator.OpList, simulator.Hang)
		ctx, cancel := context.WithCancel(t.Context())
		startTime := time.Now()
		time.AfterFunc(time.Second, cancel)
		if _, err := client.ListGroups(ctx); !errors.Is(err, context.Canceled) || time.Since(startTime) != time.Second {
			t.Errorf("got %v after %s", err, time.Since(startTime))
		}
	})
}

func TestOnlyConductorsOwnResponseMeansGroupNotFound(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		kind   conductor.ErrorKind
	}{
		{200, "[]", 0},
		{404, "Error 404: The instance group does not exist.", 0},
		{404, "Error 404: java.io.FileNotFoundException: SRVE0190E: File not found: /instances", conductor.ClientError},
		{404, "404 page not found", conductor.ClientError},
		{404, "", conductor.ClientError},
		{404, "\ufeff<html>Not found</html>", conductor.InvalidResponse},
		{200, "", conductor.InvalidResponse},
		{200, "null", conductor.InvalidResponse},
		{200, `{"error":"no"}`, conductor.InvalidResponse},
		{200, `[{"name":"etl"}]`, conductor.InvalidResponse},
		{403, "Error 403: No.", conductor.Forbidden},
	} {
		for _, config := range []conductor.Config{passwordConfig, tokenConfig} {
			synctest.Test(t, func(t *testing.T) {
				_, err := newInProcessClient(t, config, newStaticTransport(test.status, test.body)).GetGroupByID(t.Context(), "id")
				if config.Token == "" {
					requireKind(t, err, test.kind)
				} else if err == nil {
					t.Errorf("the logon response %q was interpreted as a missing group", test.body)
				}
			})
		}
	}
}

type infiniteReader struct{}

func (infiniteReader) Read(into []byte) (int, error) { return len(into), nil }

func TestOversizedResponseIsRejectedWithinBoundedMemory(t *testing.T) {
	for declared, maxAllocatedBytes := range map[int64]uint64{conductor.MaxResponseBytes + 1: 1 << 20, -1: conductor.MaxResponseBytes * 11 / 10} {
		client := newInProcessClient(t, passwordConfig, transportFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, ContentLength: declared, Body: io.NopCloser(infiniteReader{})}, nil
		}))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		requireKind(t, getError(client.ListGroups(t.Context())), conductor.ResponseTooLarge, "256 MiB")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > maxAllocatedBytes {
			t.Errorf("a declared length of %d took %d MiB", declared, used>>20)
		}
	}
}

func TestErrorsContainNoSecret(t *testing.T) {
	const secret = `s3cr3t "<&>\ é`
	basic := base64.StdEncoding.EncodeToString([]byte(simulator.Username + ":" + simulator.Password))
	for _, config := range []conductor.Config{passwordConfig, tokenConfig} {
		for _, op := range []simulator.Op{simulator.OpLogon, simulator.OpSave} {
			for _, fault := range simulator.Faults {
				runWithSimulator(t, config, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
					client.RegisterSecrets(secret)
					injectFaultOnce(cluster, op, fault)
					err := client.SaveGroupSettings(t.Context(), &conductor.Group{ID: id}, map[string]string{"key": secret})
					output := fmt.Sprintf("%v %#v", err, err)
					for _, hidden := range []string{"s3cr3t", simulator.Password, basic, simulator.Token, simulator.SessionMarker} {
						if strings.Contains(output, hidden) {
							t.Errorf("%s at %s shows %q: %v", fault, op, hidden, err)
						}
					}
					if fault == simulator.EchoRequest && op == simulator.OpSave {
						requireKind(t, err, conductor.ClientError, `"key":"(hidden)"`)
					}
				})
			}
		}
	}
}

func TestServerMessagesAreSanitized(t *testing.T) {
	const secret = ` a"b&c d `
	config := passwordConfig
	config.Redact = strings.NewReplacer("unknown", "(redacted)").Replace
	for message, expected := range map[string]string{
		secret:                         "(hidden)",
		`bad "` + ` a\"b&c d "`:        `bad "(hidden)"`,
		url.PathEscape(secret):         "(hidden)",
		url.QueryEscape(secret):        "(hidden)",
		"ababababab":                   "(hidden)",
		"an unknown one":               "an (redacted) one",
		"two\r\nlines \x1b[31m\u202ex": "two lines [31m x",
		strings.Repeat("é", 1<<20):     strings.Repeat("é", 400) + "...",
	} {
		client := newInProcessClient(t, config, newStaticTransport(http.StatusBadRequest, message))
		client.RegisterSecrets(secret, "ababab")
		if got := client.StopGroup(t.Context(), "id").Error(); got != "first.test:8643 returned HTTP 400: "+expected {
			t.Errorf("got %q, expected the suffix %q", got, expected)
		}
	}
}

func TestUserInputIsEscapedInURLs(t *testing.T) {
	const specialText = "a/../b?c=d&id=e#f"
	var requestedURLs []*url.URL
	client := newInProcessClient(t, passwordConfig, transportFunc(func(r *http.Request) (*http.Response, error) {
		requestedURLs = append(requestedURLs, r.URL)
		return newStaticTransport(http.StatusOK, "[]")(r)
	}))
	requireKind(t, errors.Join(getError(client.ListGroupsByName(t.Context(), specialText)), client.StopGroup(t.Context(), specialText)), 0)
	if query := requestedURLs[0].Query(); len(query) != 1 || query.Get("name") != specialText {
		t.Errorf("the query is %v", query)
	}
	if !strings.HasSuffix(requestedURLs[1].String(), "/v1/instances/"+url.PathEscape(specialText)+"/stop") {
		t.Errorf("the URL is %s", requestedURLs[1])
	}
}

func TestRegistrationIncludesExtraSections(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		id, err := client.RegisterGroup(t.Context(), conductor.Registration{
			Name: "new", SparkVersion: "2.4.3", ConsumerPath: "/", Parameters: cluster.GetGroup("etl").Parameters,
			Extra: map[string]json.RawMessage{"dockerparameters": json.RawMessage(`{"image": 1}`)},
		})
		created := cluster.GetGroup("new")
		if err != nil || id != created.ID || !strings.HasSuffix(created.Registration, `"sparkparameters":{},"notebooks":[],"dockerparameters":{"image":1}}`) {
			t.Errorf("got %q and %v for %s", id, err, created.Registration)
		}
	})
}
