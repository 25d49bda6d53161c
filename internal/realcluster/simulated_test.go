//go:build !realcluster

package realcluster

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const deployParent = "/srv/site-directory"

var registrationEnv = []string{
	"SPECTRUMCONDUCTOR_TEST_SPARK_VERSION=2.4.3",
	"SPECTRUMCONDUCTOR_TEST_EXECUTION_USER=site-user",
	"SPECTRUMCONDUCTOR_TEST_DEPLOY_PARENT=" + deployParent,
}

var onboardingEnv = []string{
	"SPECTRUMCONDUCTOR_TEST_ANACONDA_DISTRIBUTION=" + simulator.AnacondaDistribution,
	"SPECTRUMCONDUCTOR_TEST_NOTEBOOK_USER=site-analyst",
	"SPECTRUMCONDUCTOR_TEST_NOTEBOOK_VERSION=5.4.0",
}

var completeEnv = append([]string{"SPECTRUMCONDUCTOR_ENDPOINT=localhost", "SPECTRUMCONDUCTOR_TOKEN=\ufeff" + simulator.Token + "\r\n"}, registrationEnv...)

var slowDelays = simulator.Delays{
	Request: 20 * time.Millisecond, Stop: time.Minute, Deploy: 3 * time.Minute, Start: time.Minute,
	Save: 5 * time.Second, Remove: time.Minute, Stale: time.Second, EmptyList: 3 * time.Second,
}

// newCluster has two unrelated groups, one of them from another run. The test fails unless it ends with only those, unchanged.
func newCluster(t *testing.T, options simulator.Options) *simulator.Simulator {
	cluster := simulator.New(options)
	simulator.AddSeedGroup(cluster, "analytics")
	simulator.AddSeedGroup(cluster, Prefix+"otherrun-life")
	before := cluster.ListGroups()
	t.Cleanup(func() {
		if after := cluster.ListGroups(); !reflect.DeepEqual(after, before) {
			t.Errorf("the cluster ends with\n%+v\nexpected\n%+v", after, before)
		}
		if instances := cluster.ListAnacondaInstances(); len(instances) > 0 {
			t.Errorf("the cluster ends with %+v", instances)
		}
		for _, g := range before {
			if writes := cluster.ListWrites(g.Name); writes != nil {
				t.Errorf("%s was sent %v", g.Name, writes)
			}
		}
		for _, directory := range cluster.ListErasedDirectories() {
			if !strings.HasPrefix(directory, deployParent+"/"+Prefix) {
				t.Errorf("%s was undeployed", directory)
			}
		}
	})
	return cluster
}

// newInProcessRun returns a run that reaches the cluster without a socket.
func newInProcessRun(t *testing.T, cluster *simulator.Simulator, env ...string) *testRun {
	target, err := ParseTarget(slices.Concat(completeEnv, env))
	requireNoError(t, err)
	target.Config.Transport = cluster
	return newTestRun(target, log.New(io.Discard, "", 0))
}

// SIMULATOR_DIALECT, in the form of the simulator's -dialect flag, replays a report that a user has sent in.
func TestAccScenarioPassesOnTheSimulator(t *testing.T) {
	dialect, err := simulator.ParseDialect(os.Getenv("SIMULATOR_DIALECT"))
	requireNoError(t, err)
	server, err := simulator.StartServer(newCluster(t, simulator.Options{Dialect: dialect}), 0, filepath.Join(t.TempDir(), "cacert.pem"))
	requireNoError(t, err)
	defer server.Close()
	target, err := ParseTarget(slices.Concat(server.ListEnvVars(), registrationEnv, onboardingEnv))
	requireNoError(t, err)

	report, err := RunTests(t.Context(), target, newWorkspace(t), log.New(t.Output(), "", 0))
	requireNoError(t, err)
	text := report.String()
	for _, expected := range []string{"passed  destroy the group", "passed  create a group with a user's notebook", "passed  destroy the Anaconda instance"} {
		if !strings.Contains(text, expected) {
			t.Errorf("%q is missing from the report\n%s", expected, text)
		}
	}
	for _, point := range []openPoint{pointStateFilter, pointAnacondaInputs, pointUnknownObject, pointEnvironmentList} {
		if report.getVariant(point) == notDetermined {
			t.Errorf("%s is not determined", point)
		}
	}
	if strings.Contains(text, "127.0.0.1") || strings.Contains(text, "site-") {
		t.Errorf("the report contains an address or a name:\n%s", text)
	}
}

// listExpectedVariants returns what the probe must report under options. It omits the points that the probe cannot observe.
func listExpectedVariants(options simulator.Options) map[openPoint]string {
	dialect := options.Dialect
	expected := map[openPoint]string{
		pointEmptyValue: selectText(options.RejectEmptyValues, "400", "accepted"),
		pointKeepFiles:  "accepted",
		pointRedeploy:   "accepted",
		pointReregister: notDetermined,
	}
	for _, variant := range dialect {
		point, value, _ := strings.Cut(string(variant), "=")
		expected[openPoint(point)] = value
	}
	expected[pointWrongState] = expected[pointRejection]
	for _, point := range []openPoint{"unset", "lists", "list", "expired-session", "master-port", pointStateFilter} {
		delete(expected, point)
	}
	if dialect.HidesSettings() {
		for _, point := range []openPoint{pointValues, pointOmitted, pointUnsettable, pointAdds, pointSecrets} {
			expected[point] = notDetermined
		}
	}
	if dialect.HasVariant(simulator.ListEmptyAfterWrite) {
		expected[pointAfter204] = notDetermined
	}
	isLateSaveInvisible := dialect.HidesSettings() || dialect.HasVariant(simulator.ListEmptyAfterWrite)
	if dialect.HasVariant(simulator.SaveLate) && isLateSaveInvisible {
		expected[pointAfterSave] = "ready"
	}
	return expected
}

func TestReportNamesEveryDialect(t *testing.T) {
	for i, dialect := range append(simulator.ListPairwiseDialects(), simulator.Dialect{simulator.RedeployRejected, simulator.Rejection409}) {
		t.Run(dialect.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				options := simulator.Options{Dialect: dialect, Delays: slowDelays, RejectEmptyValues: i%2 == 0}
				r := newInProcessRun(t, newCluster(t, options))
				requireNoError(t, r.runWithCleanup(t.Context(), r.probeServer))

				text := strings.Join(strings.Fields(r.report.String()), " ")
				for point, variant := range listExpectedVariants(options) {
					if !strings.Contains(text, " "+string(point)+" "+variant+" ") || r.report.getVariant(point) != variant {
						t.Errorf("%s is %s, expected %s", point, r.report.getVariant(point), variant)
					}
				}
				for _, private := range []string{r.secret, simulator.Token, simulator.SessionMarker, "localhost", "example.com", "site-", "analytics"} {
					if strings.Contains(text, private) {
						t.Errorf("the report contains %q", private)
					}
				}
			})
		})
	}
}

func TestInstantDeployIsReportedAsNotDetermined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newInProcessRun(t, newCluster(t, simulator.Options{}))
		requireNoError(t, r.runWithCleanup(t.Context(), r.probeServer))
		if got := r.report.getVariant(pointAfter204); got != notDetermined {
			t.Errorf("got %s", got)
		}
	})
}

func TestReportOmitsFreeTextFromTheServer(t *testing.T) {
	report := newReport()
	report.recordVersion("2.5.1 on mgmt1.example.com")
	report.recordState("WAITING FOR MGMT1.EXAMPLE.COM")
	if text := strings.ToLower(report.String()); !strings.Contains(text, "2.5.1") || strings.Contains(text, "mgmt1") {
		t.Errorf("the report is\n%s", report)
	}
}

func TestGroupsAreRemovedAfterAFailureOrAnInterruptAtAnyWrite(t *testing.T) {
	for _, op := range []simulator.Op{simulator.OpRegister, simulator.OpDeploy, simulator.OpSave, simulator.OpStop} {
		for _, fault := range []simulator.Fault{simulator.NoFault, simulator.DropResponse} {
			synctest.Test(t, func(t *testing.T) {
				cluster := newCluster(t, simulator.Options{Delays: slowDelays})
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				cluster.InjectFaults(func(call simulator.Call) simulator.Fault {
					if call.Op != op || ctx.Err() != nil {
						return simulator.NoFault
					}
					interrupt()
					return fault
				})
				r := newInProcessRun(t, cluster)
				if err := r.runWithCleanup(ctx, r.probeServer); !errors.Is(err, context.Canceled) || strings.Contains(r.report.String(), "FAILED") {
					t.Errorf("an interrupt at %s returned %v and\n%s", op, err, r.report)
				}
			})
		}
	}
	synctest.Test(t, func(t *testing.T) {
		cluster := newCluster(t, simulator.Options{Delays: slowDelays})
		cluster.InjectStepFailure(simulator.OpDeploy, retriesKey, "7")
		r := newInProcessRun(t, cluster)
		cluster.AddGroup(simulator.Group{Name: r.prefix + "life", Parameters: map[string]string{"deploy_home": r.getDirectory(r.prefix + "life")}})
		cluster.SubmitApplication(r.prefix+"life", "busy", 0)
		err := r.runWithCleanup(t.Context(), r.probeServer)
		if err == nil || !strings.Contains(r.report.String(), "FAILED  probe") || !strings.Contains(r.report.String(), "passed  clean up") {
			t.Errorf("a failed deploy returned %v and\n%s", err, r.report)
		}
	})
}

func TestCleanupRemovesTheRunsAnacondaInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newCluster(t, simulator.Options{Delays: slowDelays})
		r := newInProcessRun(t, cluster, onboardingEnv...)
		cluster.AddAnacondaInstance(simulator.AnacondaInstance{Name: r.prefix + "anaconda", Parameters: map[string]string{"deploy_home": r.getDirectory(r.prefix + "anaconda")}})
		cluster.AddAnacondaInstance(simulator.AnacondaInstance{Name: "unrelated"})
		requireNoError(t, r.runWithCleanup(t.Context()))
		if !cluster.DeleteAnacondaInstance("unrelated") {
			t.Error("the cleanup removed an unrelated instance")
		}
	})
}

func TestParentWithinAnotherGroupIsRejected(t *testing.T) {
	cluster := newCluster(t, simulator.Options{})
	r := newInProcessRun(t, cluster, "SPECTRUMCONDUCTOR_TEST_DEPLOY_PARENT=/opt/spark/analytics/")
	if err := r.runWithCleanup(t.Context(), r.probeServer); err == nil || !strings.Contains(err.Error(), `"analytics"`) || cluster.ListWrites("") != nil {
		t.Errorf("got %v after %v", err, cluster.ListWrites(""))
	}
}

func TestOneErrorNamesEveryMissingVariable(t *testing.T) {
	_, err := ParseTarget([]string{"SPECTRUMCONDUCTOR_ENDPOINT= "})
	for _, name := range []string{"ENDPOINT", "USERNAME", "PASSWORD", "TEST_SPARK_VERSION", "TEST_EXECUTION_USER", "TEST_DEPLOY_PARENT"} {
		if err == nil || !strings.Contains(err.Error(), variablePrefix+name) {
			t.Errorf("%v does not name %s", err, name)
		}
	}
}

func TestInvalidVariablesAreNamed(t *testing.T) {
	for name, value := range map[string]string{
		"TEST_DEPLOY_PARENT": "spark", "ALLOW_HTTP": "maybe", "FAILOVER_ENDPOINTS": "ftp://localhost",
		"CA_CERTIFICATE": "no PEM", "CA_CERTIFICATE_FILE": "missing.pem",
	} {
		_, err := ParseTarget(slices.Concat(completeEnv, []string{variablePrefix + name + "=" + value}))
		if err == nil || !strings.Contains(err.Error(), variablePrefix+name) {
			t.Errorf("%s=%s returned %v", name, value, err)
		}
	}
}
