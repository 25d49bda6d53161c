package instancegroup_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

var fullSweep = flag.Bool("sweep.full", false, "inject every fault at every request, under every dialect and both logon methods")

// sweptFaults is shortened under the race detector.
var sweptFaults = allFaults

var sweepDialects = sync.OnceValue(simulator.ListPairwiseDialects)

// sweepDelays expose each transitional state to one or two polls, so that a rollout has few identical requests.
var sweepDelays = simulator.Delays{
	Request: 600 * time.Millisecond, Stop: time.Second, Deploy: 1500 * time.Millisecond, Start: time.Second,
	Save: 900 * time.Millisecond, Remove: time.Second, Stale: time.Second, EmptyList: 3 * time.Second,
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("-short skips the exhaustive tests")
	}
}

type setupFunc func(*resource)

type scenario struct {
	name  string
	setUp setupFunc
	// applyCorrection is the user's correction after an apply that cannot succeed. It is nil if the apply can succeed.
	applyCorrection setupFunc
	// requiredVariant, if set, limits the scenario to the dialects that have it.
	requiredVariant simulator.Variant
	// failureVariant, if set, is added to every dialect. The apply may then fail, and no repair exists.
	failureVariant simulator.Variant
	// extraServerCount is the number of further servers on which each case runs.
	extraServerCount int
	// staleDuration replaces sweepDelays.Stale.
	staleDuration time.Duration
	// extraLatency is added to each request, so that a long wait takes few polls.
	extraLatency time.Duration
}

func changeHeap(initialState string, desiredState rollout.DesiredState, heap string) setupFunc {
	return func(r *resource) {
		r.adoptGroup(initialState, settings.Map{memoryKey: "1g", extraKey: "old"}, nil)
		r.config.values = settings.Map{memoryKey: heap}
		r.config.desiredState = desiredState
	}
}

func createGroup(heap string) setupFunc {
	return func(r *resource) {
		r.directory = "/opt/spark/" + groupName
		r.config.values = settings.Map{memoryKey: heap}
		r.config.secrets = settings.Map{secretKey: secretMarker}
	}
}

func rotateSecret(r *resource) {
	r.adoptGroup(simulator.StateStarted, nil, settings.Map{secretKey: `old "` + secretMarker})
	r.config.secrets = settings.Map{secretKey: `new "<&> ` + secretMarker}
	r.config.secretVersion = 1
}

func setValidHeap(r *resource)          { r.config.values = settings.Map{memoryKey: "4g"} }
func destroyGroup(r *resource)          { r.config.isAbsent = true }
func permitInterrupt(r *resource)       { r.config.busyPolicy.WhenBusy = rollout.Interrupt }
func shortenIdleWait(r *resource)       { r.config.busyPolicy.IdleTimeout = 3 * time.Second }
func permitSharedInterrupt(r *resource) { r.config.busyPolicy.Interruptible = parseGlobs("shared-*") }
func setUnsettableKey(r *resource) {
	delete(r.unownedSettings, simulator.UnsettableKey)
	r.config.values[simulator.UnsettableKey] = "false"
}

func addGroupInSameDirectory(r *resource) {
	r.AddGroup(simulator.Group{Name: "other", Parameters: map[string]string{"deploy_home": "/opt/spark/" + groupName}})
}

// addGroupBeyondListLimit is addGroupInSameDirectory for a group that a capped list omits.
func addGroupBeyondListLimit(r *resource) {
	r.addFleetToResize(simulator.DefaultListLimit-1, "")
	addGroupInSameDirectory(r)
	r.assignPorts()
}

func addUnownedSecret(r *resource) {
	r.unownedSettings[secretKey] = secretMarker + "-unowned"
	r.SetSetting(groupName, secretKey, r.unownedSettings[secretKey])
}

func supplyUnownedSecret(r *resource) {
	r.config.secrets = settings.Map{secretKey: r.unownedSettings[secretKey]}
}

func queueApplication(r *resource) {
	r.AddApplication(groupName, simulator.Application{Name: "etl", State: simulator.ApplicationWaiting, Duration: 5 * time.Second})
}

func combineSetups(setups ...setupFunc) setupFunc {
	return func(r *resource) {
		for _, setUp := range setups {
			setUp(r)
		}
	}
}

func submitApplication(name string, duration time.Duration) setupFunc {
	return func(r *resource) { r.SubmitApplication(groupName, name, duration) }
}

var restartGroup = changeHeap(simulator.StateStarted, rollout.Started, "2g")

var scenarios = []scenario{
	{name: "change one key and remove another", setUp: restartGroup, extraServerCount: 7},
	{name: "restart on a slow server", setUp: restartGroup, staleDuration: 10 * time.Second, extraLatency: time.Second},
	{
		name:            "failed last deploy on a slow server",
		setUp:           changeHeap(simulator.StateReady, rollout.Stopped, deployFailureHeap),
		applyCorrection: setValidHeap,
		requiredVariant: simulator.StateStale,
		staleDuration:   2500 * time.Millisecond,
	},
	{name: "a server that rejects a second deploy", setUp: restartGroup, failureVariant: simulator.RedeployRejected},
	{name: "a group that fails after every start", setUp: restartGroup, failureVariant: simulator.StartCrashes, extraLatency: 6 * time.Second},
	{name: "change a group that stays stopped", setUp: changeHeap(simulator.StateReady, rollout.Unchanged, "2g")},
	{name: "change a group that stays started", setUp: changeHeap(simulator.StateStarted, rollout.Unchanged, "2g")},
	{name: "change and stop", setUp: changeHeap(simulator.StateStarted, rollout.Stopped, "2g")},
	{name: "rotate a secret", setUp: rotateSecret},
	{name: "a value that fails the deploy", setUp: changeHeap(simulator.StateStarted, rollout.Started, deployFailureHeap), applyCorrection: setValidHeap},
	{
		name:            "a value that fails the start",
		setUp:           changeHeap(simulator.StateStarted, rollout.Started, startFailureHeap),
		applyCorrection: setValidHeap,
		extraLatency:    6 * time.Second,
	},
	{
		name:            "a key that the save ignores",
		setUp:           combineSetups(restartGroup, setUnsettableKey),
		applyCorrection: setValidHeap,
		requiredVariant: simulator.UnsettableIgnored,
	},
	{
		name:  "a group that becomes idle",
		setUp: combineSetups(restartGroup, submitApplication("etl", 5*time.Second), submitApplication("shared-cache", 0), permitSharedInterrupt),
	},
	{name: "a group that stays busy", setUp: combineSetups(restartGroup, submitApplication("etl", 0), shortenIdleWait), applyCorrection: permitInterrupt},
	{name: "a group with a queued application", setUp: combineSetups(restartGroup, queueApplication), requiredVariant: simulator.FilterHonored},
	{
		name:             "a masked secret that no resource supplies",
		setUp:            combineSetups(restartGroup, addUnownedSecret),
		applyCorrection:  supplyUnownedSecret,
		requiredVariant:  simulator.SecretsPlaceholder,
		extraServerCount: 3,
	},
	{name: "create", setUp: createGroup("2g")},
	{name: "create, fail and retry", setUp: createGroup(deployFailureHeap), applyCorrection: setValidHeap},
	{name: "create in a used directory, and remove", setUp: combineSetups(createGroup("2g"), addGroupInSameDirectory), applyCorrection: destroyGroup},
	{name: "remove", setUp: combineSetups(restartGroup, submitApplication("etl", 3*time.Second), destroyGroup)},
	{name: "remove from a used directory", setUp: combineSetups(restartGroup, addGroupInSameDirectory, destroyGroup)},
	{
		name:            "remove from a directory whose other group a capped list omits",
		setUp:           combineSetups(restartGroup, addGroupBeyondListLimit, destroyGroup),
		requiredVariant: simulator.ListCapped,
	},
}

func (s scenario) supportsDialect(dialect simulator.Dialect) bool {
	return s.requiredVariant == "" || (dialect.HasVariant(s.requiredVariant) && !dialect.HidesSettings())
}

func (s scenario) buildOptions(dialect simulator.Dialect) simulator.Options {
	delays := sweepDelays
	delays.Request += s.extraLatency
	delays.Stale = cmp.Or(s.staleDuration, delays.Stale)
	if s.failureVariant != "" {
		dialect = append(slices.Clone(dialect), s.failureVariant)
	}
	return simulator.Options{Dialect: dialect, Delays: delays}
}

// runCase runs the scenario on a new cluster, and returns the requests of the first apply.
func (s scenario) runCase(t *testing.T, server serverVariant, injected injectedFault) (ops []simulator.Op) {
	t.Helper()
	runWithClusterOptions(t, s.buildOptions(server.dialect), func(c *cluster) {
		c.usesToken = server.usesToken
		c.messagePrefix = fmt.Sprintf("violation with %q at request %d, token=%t, %s:\n",
			injected.fault, injected.requestIndex, server.usesToken, server.dialect)
		ops = s.runOnCluster(c, injected)
	})
	return ops
}

// runOnCluster applies the scenario with the fault, and then without faults until it converges.
func (s scenario) runOnCluster(c *cluster, injected injectedFault) (ops []simulator.Op) {
	r := &resource{cluster: c, config: configuration{desiredState: rollout.Started, busyPolicy: waitForIdle}}
	s.setUp(r)
	result := r.applyWithFault(injected)
	c.requireTrue(injected.fault == simulator.NoFault || result.faultedOp != "", "the fault was never injected")
	c.requireTrue(s.applyCorrection == nil || result.err != nil, "false success: the apply cannot succeed")
	// A registration that the server may have received is never repeated.
	if injected.isRecoverable(c.usesToken) && s.failureVariant == "" && result.faultedOp != simulator.OpRegister {
		isRolledBack := result.initialGroup.ID == "" || result.failure.PendingSteps == rollout.PendingSteps{}
		c.requireTrue(s.applyCorrection != nil || result.err == nil, "failed on a recoverable fault: %v", result.err)
		c.requireTrue(result.err == nil || isRolledBack, "not rolled back: %v", result.err)
	}
	if result.err == nil && !result.wasKilled {
		return result.ops
	}
	// Only a started group always reveals the work that a killed apply left.
	if result.wasKilled {
		r.waitForTransitions()
		r.assertUndeployedSaveIsPlanned()
		r.config.desiredState = rollout.Started
	}
	r.assertNextPlanShowsRemainingWork(result)
	if s.failureVariant != "" {
		return result.ops
	}
	if s.applyCorrection != nil {
		s.applyCorrection(r)
	}
	if r.config.isAbsent && r.stored.id == "" {
		r.stored.id = c.GetGroup(groupName).ID
	}
	r.waitForTransitions()
	r.applyUntilConverged()
	return result.ops
}

// serverVariant is a dialect and a logon method, with the requests of a scenario that has no fault.
type serverVariant struct {
	dialect   simulator.Dialect
	usesToken bool
	ops       []simulator.Op
}

// isInjectionPoint is false for the polls between the first and the last one of a wait, unless the sweep is full.
func (s serverVariant) isInjectionPoint(requestIndex int) bool {
	isInsideWait := requestIndex > 0 && slices.Equal(s.ops[requestIndex-1:min(requestIndex+2, len(s.ops))], slices.Repeat([]simulator.Op{simulator.OpGet}, 3))
	return !isInsideWait || *fullSweep
}

// selectServers draws the servers on which to inject a fault at requestIndex.
func (s scenario) selectServers(servers []serverVariant, requestIndex int, random *rand.Rand) []serverVariant {
	candidates := slices.DeleteFunc(slices.Clone(servers), func(server serverVariant) bool { return requestIndex >= len(server.ops) })
	random.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	if !*fullSweep {
		candidates = candidates[:min(len(candidates), 1+s.extraServerCount)]
	}
	return slices.DeleteFunc(candidates, func(server serverVariant) bool { return !server.isInjectionPoint(requestIndex) })
}

// TestFaultSweep runs each scenario under every dialect, and then injects every fault at every injection point
// under randomly drawn dialects. It stops at the first violation.
func TestFaultSweep(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var caseCount atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d cases: %d scenarios, %d faults, %d dialects", caseCount.Load(), len(scenarios), len(sweptFaults), len(sweepDialects()))
	})
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(scenarioTest *testing.T) {
			var servers []serverVariant
			maxRequestCount := 0
			for _, dialect := range sweepDialects() {
				for _, usesToken := range []bool{false, true} {
					if scenario.supportsDialect(dialect) {
						server := serverVariant{dialect: dialect, usesToken: usesToken}
						server.ops = scenario.runCase(scenarioTest, server, injectedFault{})
						maxRequestCount = max(maxRequestCount, len(server.ops))
						servers = append(servers, server)
					}
				}
			}
			scenarioTest.Parallel()
			for seed, fault := range sweptFaults {
				scenarioTest.Run(string(fault), func(faultTest *testing.T) {
					faultTest.Parallel()
					random := rand.New(rand.NewPCG(uint64(seed), 1))
					faultCaseCount := 0
					for requestIndex := 0; requestIndex < maxRequestCount && !t.Failed(); requestIndex++ {
						for _, server := range scenario.selectServers(servers, requestIndex, random) {
							scenario.runCase(faultTest, server, injectedFault{fault, requestIndex})
							faultCaseCount++
						}
					}
					caseCount.Add(int32(faultCaseCount))
					// With at least 19 scenarios and 18 faults, this ensures more than 1,000 cases.
					if faultCaseCount < 3 && !t.Failed() {
						faultTest.Errorf("%d cases, expected at least 3", faultCaseCount)
					}
				})
			}
		})
	}
}
