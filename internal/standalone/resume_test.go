package standalone_test

import (
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

func TestMasterThatHasNotReadItsFilesIsRestarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		f.SetContent(envPath, tunedEnv)
		run, values := f.startRun(), settings.Map{standalone.DefaultCoresKey: "2"}
		review, err := run.service.ReviewChange(t.Context(), settings.Change{Values: values}, conffile.Request{OnHost: true})
		f.assertNoError(err)
		assertEqual(t, "the plan shows a restart", review.IsRestartPending, true)

		request := f.buildRequest(values)
		request.PlannedAction = rollout.None
		result, err := run.manager.Apply(t.Context(), run.service, request)
		f.assertNoError(err)
		assertEqual(t, "a restart that was not planned stays pending", result.IsRestartPending, true)
		f.assertMaster("4", 0)

		_, err = f.applyValues(run, values)
		f.assertNoError(err)
		f.assertMaster("2", 1)
	})
}

func TestResumedApplyStopsAMasterThatIsStillStarting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{StartDelay: time.Minute})
		killedRun := f.startRun()
		f.setCommandHook(f.master.StartCommand, func() sshtest.Fault {
			killedRun.isKilled.Store(true)
			return sshtest.DropAfter
		})
		go func() { _, _ = f.applyValues(killedRun, tunedValues) }()
		time.Sleep(5 * time.Second)
		f.SetFaultSelector(nil)

		run := f.startRun()
		run.service.Restart.Timeout = 2 * time.Minute
		_, err := f.applyValues(run, tunedValues)
		f.assertNoError(err)
		f.assertMaster("2", 2)
		// The killed run ends once its attempts to reconnect have timed out.
		time.Sleep(time.Hour)
	})
}
