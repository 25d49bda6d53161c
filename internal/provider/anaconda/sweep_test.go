package anaconda_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// dialects contains every pair of the variants that affect these objects.
var dialects = simulator.BuildPairwiseDialects(append([][]simulator.Variant{
	{simulator.StateImmediate, simulator.StateStale},
	{simulator.Rejection400, simulator.Rejection409, simulator.Rejection500},
	{simulator.ListComplete, simulator.ListEmptyAfterWrite},
}, simulator.ObjectVariantGroups...))

// The sweep's additional faults.
const (
	// interruptBefore and interruptAfter cancel the command before and after the server executes the request.
	interruptBefore simulator.Fault = "interrupt-before"
	interruptAfter  simulator.Fault = "interrupt-after"
	// lostResponseThenOutage executes the request, and fails every later one until the command ends.
	lostResponseThenOutage simulator.Fault = "lost-response-then-outage"
	temporaryEmptyLists    simulator.Fault = "temporary-empty-lists"
)

// sweptFaults has one simulator fault for each way in which the client classifies an error.
var sweptFaults = []simulator.Fault{
	interruptBefore, interruptAfter, lostResponseThenOutage, temporaryEmptyLists,
	simulator.DropResponse, simulator.InternalError, simulator.ErrorAfterWrite, simulator.ProxyLogin,
	simulator.HostDown, simulator.Forbid, simulator.RejectCredentials, simulator.EchoRequest,
}

// runWithFault runs command with fault at the request with index faultIndex, and reports whether there was such a request.
func (d *driver) runWithFault(command func(context.Context) error, fault simulator.Fault, faultIndex int) (isInjected bool, err error) {
	ctx, cancel := context.WithCancel(d.t.Context())
	defer cancel()
	requestIndex := -1
	d.InjectFaults(func(simulator.Call) simulator.Fault {
		requestIndex++
		if fault == lostResponseThenOutage && requestIndex > faultIndex {
			return simulator.Unavailable
		}
		if requestIndex != faultIndex {
			return simulator.NoFault
		}
		switch fault {
		case interruptBefore:
			cancel()
			return simulator.RefuseConnection
		case interruptAfter:
			cancel()
			return simulator.DropResponse
		case lostResponseThenOutage:
			return simulator.DropResponse
		case temporaryEmptyLists:
			d.HideGroups(3 * time.Second)
			return simulator.NoFault
		}
		return fault
	})
	err = command(ctx)
	d.InjectFaults(nil)
	d.assertSecretIsHidden()
	return requestIndex >= faultIndex, err
}

// sweepFaults calls runCase with each fault at each request. The dialects rotate over the faults.
func sweepFaults(t *testing.T, runCase func(d *driver, fault simulator.Fault, faultIndex int) (isInjected bool)) {
	faults := sweptFaults
	if testing.Short() {
		faults = []simulator.Fault{interruptAfter}
	}
	for i, fault := range faults {
		t.Run(string(fault), func(t *testing.T) {
			dialect := dialects[i%len(dialects)]
			isInjected := true
			for faultIndex := 0; isInjected && !t.Failed(); faultIndex++ {
				runWithDriver(t, dialect, func(d *driver) {
					d.t.Cleanup(func() {
						if d.t.Failed() {
							d.t.Logf("at request %d under %s", faultIndex, dialect)
						}
					})
					isInjected = runCase(d, fault, faultIndex)
				})
			}
		})
	}
}

func TestCreationSurvivesAFaultAtEveryRequest(t *testing.T) {
	sweepFaults(t, func(d *driver, fault simulator.Fault, faultIndex int) bool {
		d.addAllBlocks()
		isInjected, err := d.runWithFault(d.runApply, fault, faultIndex)
		if err != nil {
			time.Sleep(time.Minute)
			d.requireNoError(d.runApply(d.t.Context()))
		}
		d.assertAllObjectsExist()
		writes := d.ListWrites("")
		if slices.Contains(writes, simulator.OpRemoveAnaconda) || slices.Contains(writes, simulator.OpRemoveNotebook) {
			d.t.Errorf("a protected object was deleted: %v", writes)
		}
		d.assertPlan("none none none")
		return isInjected
	})
}

func TestRefreshSurvivesAFaultAtEveryRequest(t *testing.T) {
	sweepFaults(t, func(d *driver, fault simulator.Fault, faultIndex int) bool {
		d.addAllBlocks()
		d.requireApply()
		time.Sleep(time.Minute)
		isInjected, _ := d.runWithFault(d.refreshState, fault, faultIndex)
		d.assertPlan("none none none")
		return isInjected
	})
}

func TestDestroySurvivesAFaultAtEveryRequest(t *testing.T) {
	sweepFaults(t, func(d *driver, fault simulator.Fault, faultIndex int) bool {
		d.addAllBlocks()
		d.disableProtection()
		d.requireApply()
		time.Sleep(time.Minute)
		isInjected, err := d.runWithFault(d.runDestroyWithoutRefresh, fault, faultIndex)
		if err != nil {
			d.requireNoError(d.runDestroy(d.t.Context()))
		}
		d.assertNoObjectExists()
		return isInjected
	})
}

func TestLifecycleUnderEveryDialect(t *testing.T) {
	slowDelays := simulator.Delays{Request: 20 * time.Millisecond, Deploy: time.Minute, Remove: 20 * time.Second, Stale: 10 * time.Second, EmptyList: 3 * time.Second}
	for _, dialect := range dialects {
		t.Run(dialect.String(), func(t *testing.T) {
			runWithOptions(t, simulator.Options{Dialect: dialect, Delays: slowDelays}, func(d *driver) {
				d.addAllBlocks()
				d.disableProtection()
				d.requireApply()
				d.assertWrites(simulator.OpRegisterAnaconda, simulator.OpDeployAnaconda, simulator.OpCreateEnvironment, simulator.OpCreateNotebook)
				d.assertAllObjectsExist()
				d.assertPlan("none none none")

				d.DeleteCondaEnvironment("conda", "py37")
				d.DeleteUserNotebooks("team", "alice")
				d.assertPlan("none create create")
				d.requireApply()
				d.DeleteAnacondaInstance("conda")
				d.assertPlan("create create none")
				d.requireApply()
				d.assertAllObjectsExist()

				d.requireNoError(d.runDestroy(d.t.Context()))
				d.assertNoObjectExists()
				if erased := d.ListErasedDirectories(); !slices.Equal(erased, []string{"/opt/anaconda/conda"}) {
					d.t.Errorf("erased %v", erased)
				}
			})
		})
	}
}

func TestAnotherClusterIsNotInterpretedAsARemoval(t *testing.T) {
	for blockIndex, description := range []string{"Anaconda instance", "Conda environment", "notebook of user"} {
		t.Run(description, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				d.addAllBlocks()
				d.disableProtection()
				d.requireApply()
				d.endpoint = "moved.test"
				d.assertPlan("none none none")

				d.blocks = d.blocks[blockIndex : blockIndex+1]
				d.endpoint = "other.test"
				d.Simulator = simulator.New(simulator.Options{})
				d.assertPlanFails("another cluster", description, "https://moved.test:8643")
				d.assertErrorContains(d.runDestroyWithoutRefresh(d.t.Context()), "another cluster")
				d.blocks[0].isTainted = true
				d.assertErrorContains(d.runApplyWithoutRefresh(d.t.Context()), "another cluster")
				d.assertWrites()
			})
		})
	}
}
