package instancegroup_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// model is a resource with random configuration edits, console edits and faults.
type model struct {
	*resource
	// afterKill is true until the next success. Terraform stored nothing, so the configuration must not change.
	afterKill bool
}

func drawChoice[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func (m *model) editConfiguration(t *rapid.T) {
	if m.afterKill {
		t.Skip()
	}
	m.config.values = settings.Map{memoryKey: drawChoice(t, "heap", "1g", "2g", "2048m", "4g", deployFailureHeap, startFailureHeap)}
	if value := drawChoice(t, "extra", "dropped", "", "a", "b"); value != "dropped" {
		m.config.values[extraKey] = value
	}
	m.config.desiredState = drawChoice(t, "desired", rollout.Started, rollout.Started, rollout.Stopped, rollout.Unchanged)
	m.config.busyPolicy.WhenBusy = drawChoice(t, "when busy", rollout.Wait, rollout.Fail, rollout.Interrupt)
	switch drawChoice(t, "also", "nothing", "rotate", "trigger") {
	case "rotate":
		m.config.secretVersion++
		m.config.secrets = settings.Map{secretKey: fmt.Sprint(secretMarker, m.config.secretVersion)}
	case "trigger":
		m.config.trigger++
	}
}

func (m *model) applyWithRandomFault(t *rapid.T) {
	faults := append([]simulator.Fault{killed, killed, interrupted, simulator.NoFault, simulator.NoFault}, allFaults...)
	injected := injectedFault{drawChoice(t, "fault", faults...), rapid.IntRange(0, 30).Draw(t, "request index")}
	if injected.fault == killed && m.config.desiredState != rollout.Started {
		injected.fault = interrupted
	}
	result := m.applyWithFault(injected)
	m.afterKill = result.wasKilled || (m.afterKill && result.err != nil)
	if result.wasKilled {
		m.waitForTransitions()
	}
	m.assertNextPlanShowsRemainingWork(result)
}

func (m *model) editAndApply(t *rapid.T) {
	m.editConfiguration(t)
	m.applyWithRandomFault(t)
}

func (m *model) editInConsole(t *rapid.T) {
	key, value := drawChoice(t, "key", memoryKey, extraKey, "spark.task.cpus"), drawChoice(t, "value", "3", "5")
	if key == memoryKey {
		value += "g"
	}
	switch {
	case key == "spark.task.cpus":
		m.unownedSettings[key] = value
	case m.allowsBlindSave():
		t.Skip("drift is undetectable")
	}
	m.SetSetting(groupName, key, value)
}

func (m *model) submitApplication(t *rapid.T) {
	if conductor.State(m.GetGroup(groupName).State).IsStopped() {
		t.Skip()
	}
	m.SubmitApplication(groupName, drawChoice(t, "application", "etl", "shared-cache"), drawChoice(t, "runs for", 5*time.Second, time.Minute))
}

func TestRandomHistoriesKeepTheInvariants(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			var dialect simulator.Dialect
			for _, point := range simulator.VariantGroups {
				dialect = append(dialect, drawChoice(t, "variant", point...))
			}
			m := &model{resource: &resource{cluster: newCluster(t, simulator.Options{Dialect: dialect, Delays: sweepDelays})}}
			m.usesToken = rapid.Bool().Draw(t, "token")
			m.config.busyPolicy = rollout.BusyPolicy{WhenBusy: rollout.Wait, IdleTimeout: 10 * time.Second, Interruptible: parseGlobs("shared-*")}
			restartGroup(m.resource)

			t.Repeat(map[string]func(*rapid.T){
				"apply":           m.applyWithRandomFault,
				"edit and apply":  m.editAndApply,
				"edit in console": m.editInConsole,
				"stop in console": func(*rapid.T) { m.SetState(groupName, simulator.StateReady) },
				"submit":          m.submitApplication,
			})

			time.Sleep(time.Minute)
			m.config.values = mergeMaps(m.config.values, settings.Map{memoryKey: "6g"})
			m.applyUntilConverged()
		})
	})
}
