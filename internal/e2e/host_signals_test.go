//go:build unix

package e2e

import (
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

// signalApplyAt signals the CLI and the provider when a command that contains text arrives. That command still runs.
func (h *hostFixture) signalApplyAt(signal syscall.Signal, text string) {
	h.t.Helper()
	apply := h.newApplyProcess()
	apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var isSignaled atomic.Bool
	pid := make(chan int, 1)
	h.host.SetFaultSelector(func(operation sshtest.Operation) sshtest.Fault {
		if strings.Contains(operation.Argument, text) && !isSignaled.Swap(true) {
			if err := syscall.Kill(-<-pid, signal); err != nil {
				h.t.Error(err)
			}
		}
		return sshtest.NoFault
	})
	defer h.host.SetFaultSelector(nil)
	requireNoError(h.t, apply.Start())
	pid <- apply.Process.Pid
	if err := apply.Wait(); err == nil || !isSignaled.Load() {
		h.t.Fatalf("the apply was not interrupted by the signal (%v):\n%s", err, apply.getOutput())
	}
}

// The standalone package's fault sweep kills a run at every operation. These cases add the real processes and the state.
func TestAccSIGKILLDuringAStandaloneRestart(t *testing.T) {
	for name, test := range map[string]struct {
		command  string
		isUpdate bool
	}{
		"create_at_rename":  {"-spark-env.sh.tmp' '/opt", false},
		"create_at_stop":    {"stop-master", false},
		"update_at_backup":  {".backup", true},
		"update_at_stop":    {"stop-master", true},
		"update_at_start":   {"start-master", true},
		"update_at_workers": {"start-workers", true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{StopEndsWorkers: true})
			if test.isUpdate {
				h.writeStandaloneConfig()
				h.runApply()
			}
			h.writeStandaloneConfig(`default_cores = 2`)
			h.signalApplyAt(syscall.SIGKILL, test.command)

			// This avoids waiting for the lease of the killed run to expire.
			h.host.SetContent(hostConfDirectory+"/.terraform-spark.lock/holder", `{"token":"killed","expiry":"2000-01-01T00:00:00Z"}`)
			h.assertContains(h.runApply(), "Restart of Spark master")
			h.assertHostFile(hostEnvPath, tunedHostEnv)
			if status := h.master.GetStatus(); status.DefaultCores != "2" || !status.HasWorker || status.DuplicateStartCount > 0 {
				t.Errorf("the master is %+v", status)
			}
			h.assertStateContains(`"original_spark_conf": { "default_cores": "4" }`, `"pending_rollout": null`)
			if names := h.host.ListDirectory(hostConfDirectory); len(names) != 2 {
				t.Errorf("the directory contains %q", names)
			}
		})
	}
}
