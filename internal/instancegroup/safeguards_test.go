package instancegroup_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// violationRecorder records the first violation instead of failing the test.
type violationRecorder struct{ message string }

func (*violationRecorder) Helper() {}

func (r *violationRecorder) Fatalf(format string, arguments ...any) {
	r.message = fmt.Sprintf(format, arguments...)
	runtime.Goexit()
}

// causesViolation reports whether a scenario of the sweep, run with mutant, reports expectedViolation.
func causesViolation(t *testing.T, mutant instancegroup.Mutant, expectedViolation string) bool {
	t.Helper()
	for _, scenario := range scenarios {
		for _, dialect := range sweepDialects() {
			if !scenario.supportsDialect(dialect) {
				continue
			}
			var recorder violationRecorder
			synctest.Test(t, func(*testing.T) {
				done := make(chan struct{})
				go func() {
					defer close(done)
					c := newCluster(&recorder, scenario.buildOptions(dialect))
					c.mutant = mutant
					scenario.runOnCluster(c, injectedFault{fault: simulator.NoFault})
				}()
				<-done
			})
			if strings.Contains(recorder.message, expectedViolation) {
				return true
			}
		}
	}
	return false
}

func TestSweepDetectsEachDisabledSafeguard(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, test := range map[string]struct {
		mutant            instancegroup.Mutant
		expectedViolation string
	}{
		"read-back":          {instancegroup.WithoutReadBack, "false success: " + simulator.UnsettableKey},
		"restore":            {instancegroup.WithoutRestore, "not rolled back"},
		"write confirmation": {instancegroup.WithoutWriteConfirmation, "false success: the saved settings are not the deployed ones"},
		"busy check":         {instancegroup.WithoutBusyCheck, "stopped a busy group"},
	} {
		t.Run(name, func(t *testing.T) {
			if !causesViolation(t, test.mutant, test.expectedViolation) {
				t.Errorf("no scenario reports %q", test.expectedViolation)
			}
		})
	}
}
