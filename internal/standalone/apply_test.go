package standalone_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

func TestApplyRestartsAndVerifies(t *testing.T) {
	for name, test := range map[string]struct {
		options               sshtest.Options
		behavior              sshtest.MasterBehavior
		isInPlace, usesTunnel bool
		isUnverified          bool
	}{
		"linux":            {},
		"tunnel":           {usesTunnel: true},
		"in_place":         {isInPlace: true},
		"environment_page": {behavior: sshtest.MasterBehavior{HasEnvironmentPage: true, HidesProcess: true}},
		"standby":          {behavior: sshtest.MasterBehavior{IsStandby: true}},
		"zos_in_place":     {options: zosOptions, isInPlace: true},
		"zos_started_task": {options: zosOptions, behavior: sshtest.MasterBehavior{StopEndsWorkers: true, HidesProcess: true}, isUnverified: true},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, test.options, test.behavior)
			f.isInPlace, f.usesTunnel = test.isInPlace, test.usesTunnel
			run := f.startRun()
			for range 2 {
				result, err := f.applyValues(run, tunedValues)
				f.assertNoError(err)
				f.assertFiles(tunedEnv, tunedDefaults)
				f.assertMaster("2", 1)
				f.assertNoWorkFiles()
				assertEqual(t, "effective cores are readable", result.EffectiveCores.Value == "2", !test.isUnverified)
				assertEqual(t, "warning", result.IsCoresUnverified, test.isUnverified && len(result.ChangedKeys) > 0)
			}
			assertEqual(t, "logins", f.LoginCount.Load(), 1)
		})
	}
}

func TestChangeThatNeedsNoRestartIgnoresApplications(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{Applications: []string{"etl"}})
		result, err := f.applyValues(f.startRun(), settings.Map{standalone.DefaultCoresKey: "4", "spark.executor.memory": "2g"})
		f.assertNoError(err)
		f.assertFiles(originalEnv, tunedDefaults)
		f.assertMaster("4", 0)
		assertEqual(t, "original value", result.Before["spark.executor.memory"], "1g")
	})
}

func TestEquivalentValueIsNotWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		_, err := f.applyValues(f.startRun(), settings.Map{"spark.executor.memory": "1024m"})
		f.assertNoError(err)
		f.assertFiles(originalEnv, originalDefaults)
	})
}

func TestFailureBeforeTheStopChangesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		setUp    func(*fixture, *standalone.Service)
		expected string
	}{
		"missing_directory": {func(_ *fixture, service *standalone.Service) { service.Directory = "/opt/missing" }, "directory /opt/missing does not exist"},
		"full_disk":         {func(f *fixture, _ *standalone.Service) { f.SetFreeSpace(250) }, "no space left"},
		"read_only_directory": {func(f *fixture, _ *standalone.Service) {
			directory := sshtest.NewDirectory()
			directory.UID, directory.GID = 0, 0
			f.SetFile(confDirectory, directory)
		}, `write_method = "in_place"`},
		"busy": {func(f *fixture, _ *standalone.Service) {
			f.master.SetBehavior(sshtest.MasterBehavior{Applications: []string{"etl"}, Drivers: []string{"com.example.Job"}})
		}, `"etl", "com.example.Job"`},
		"application_after_the_write": {func(f *fixture, _ *standalone.Service) {
			f.setCommandHook("mv -f", func() sshtest.Fault {
				f.master.SetBehavior(sshtest.MasterBehavior{Applications: []string{"late"}})
				return sshtest.NoFault
			})
		}, `"late"`},
		"wrong_url": {func(f *fixture, service *standalone.Service) {
			service.Restart.Master, _ = standalone.NewMasterUI("127.0.0.1:9", "", f.options.Network.Dial)
		}, "refuses connections"},
		"url_of_another_page": {func(f *fixture, service *standalone.Service) {
			service.Restart.Master, _ = standalone.NewMasterUI(f.master.URL+"/app", "", f.options.Network.Dial)
		}, "is not the web UI of a standalone master"},
		"prohibited_tunnel": {func(f *fixture, service *standalone.Service) {
			service.Restart.Master, _ = standalone.NewMasterUI(f.master.URL, "", service.Host.DialTunnel)
		}, "Remove restart.tunnel_master_ui"},
		"wrong_encoding": {func(_ *fixture, service *standalone.Service) {
			service.Encodings = map[string]remote.Encoding{standalone.EnvFile: remote.Latin1}
		}, "file_encodings"},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, zosOptions, sshtest.MasterBehavior{})
			run := f.startRun()
			test.setUp(f, run.service)
			_, err := f.applyValues(run, tunedValues)
			f.assertErrorContains(err, test.expected)
			f.assertFiles(originalEnv, originalDefaults)
			f.assertMaster("4", 0)
			f.assertNoWorkFiles()
		})
	}
}

func TestFileThatTheUserCannotReplace(t *testing.T) {
	for name, test := range map[string]struct {
		file     sshtest.File
		expected string
	}{
		"read_only":     {sshtest.File{Mode: 0o444, UID: sshtest.UserID}, "read-only"},
		"not_permitted": {sshtest.File{Mode: 0o644}, "read-only"},
		"other_owner":   {sshtest.File{Mode: 0o664, GID: sshtest.GroupID}, `write_method = "in_place"`},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			test.file.Content = originalEnv
			f.SetFile(envPath, test.file)
			_, err := f.applyValues(f.startRun(), tunedValues)
			f.assertErrorContains(err, test.expected, envPath)
			assertEqual(t, "spark-defaults.conf", f.GetContent(defaultsPath), originalDefaults)
			assertEqual(t, "spark-env.sh", f.GetContent(envPath), originalEnv)
			f.assertMaster("4", 0)
			f.assertNoWorkFiles()
		})
	}
}

func TestInPlaceKeepsAnotherOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		f.isInPlace = true
		f.SetFile(confDirectory, sshtest.File{Mode: sshtest.NewDirectory().Mode})
		file := sshtest.File{Content: originalEnv, Mode: 0o664, GID: sshtest.GroupID}
		f.SetFile(envPath, file)
		_, err := f.applyValues(f.startRun(), tunedValues)
		f.assertNoError(err)
		file.Content = tunedEnv
		written, _ := f.GetFile(envPath)
		assertEqual(t, "file", written, file)
	})
}

func TestFailedStartIsRolledBack(t *testing.T) {
	for name, test := range map[string]struct {
		setUp    func(*fixture)
		expected string
	}{
		"master_exits": {func(f *fixture) { f.master.SetBehavior(sshtest.MasterBehavior{FailingDefaultCores: "2"}) }, "refuses connections"},
		"other_port":   {func(f *fixture) { f.master.SetBehavior(sshtest.MasterBehavior{ChangesURLForDefaultCores: "2"}) }, "started as spark://127.0.0.1:7078"},
		"option_is_lost": {func(f *fixture) {
			isFirstStart := true
			f.setCommandHook(f.master.StartCommand, func() sshtest.Fault {
				f.master.SetBehavior(sshtest.MasterBehavior{IgnoresEnvFile: isFirstStart})
				isFirstStart = false
				return sshtest.NoFault
			})
		}, `spark.deploy.defaultCores="" instead of "2"`},
		"workers_stay_away": {func(f *fixture) {
			f.master.SetBehavior(sshtest.MasterBehavior{StopEndsWorkers: true})
			f.setCommandHook(f.master.StartWorkersCommand, func() sshtest.Fault {
				f.SetFaultSelector(nil)
				return sshtest.FailOperation
			})
		}, "with 0 alive workers"},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, zosOptions, sshtest.MasterBehavior{})
			test.setUp(f)
			_, err := f.applyValues(f.startRun(), tunedValues)
			f.assertErrorContains(err, test.expected, "is running on its old settings")
			f.assertFiles(originalEnv, originalDefaults)
			f.assertMaster("4", 2)
			_, hasMarker := f.GetFile(markerPath)
			assertEqual(t, "marker exists", hasMarker, false)
		})
	}
}

func TestStopWithoutEffectStartsNoSecondMaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{IgnoresStop: true})
		_, err := f.applyValues(f.startRun(), tunedValues)
		f.assertErrorContains(err, "to stop", "restart.stop_command exited with status 0")
		f.assertFiles(originalEnv, originalDefaults)
		f.assertNoWorkFiles()
		assertEqual(t, "starts", f.master.GetStatus().StartCount, 0)
	})
}

func TestNonzeroExitStatusDoesNotFailARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		run := f.startRun()
		run.service.Restart.StopCommand += "; exit 143"
		run.service.Restart.StartCommand += "; exit 1"
		_, err := f.applyValues(run, tunedValues)
		f.assertNoError(err)
		f.assertMaster("2", 1)
	})
}

func TestHangingCommandFailsAndKeepsItsOutputOnTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		f.SetProgram("hang", func(ctx context.Context, _ []string, output io.Writer) error {
			fmt.Fprint(output, filePassword)
			<-ctx.Done()
			return ctx.Err()
		})
		run := f.startRun()
		run.service.Restart.StopCommand += "; hang"
		_, err := f.applyValues(run, tunedValues)
		const logPath = confDirectory + "/.terraform-spark.log.stop_command"
		f.assertErrorContains(err, "restart.stop_command timed out after 3s", logPath)
		f.assertFiles(originalEnv, originalDefaults)
		f.assertMaster("4", 1)
		logFile, _ := f.GetFile(logPath)
		assertEqual(t, "log", logFile, sshtest.File{Content: filePassword, Mode: 0o600, UID: sshtest.UserID, GID: sshtest.GroupID})
	})
}

func TestFailedRollbackIsFinishedByTheNextApply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		run := f.startRun()
		run.service.Restart.StartCommand = "start_master"
		_, err := f.applyValues(run, tunedValues)
		f.assertErrorContains(err, "a command was not found", "The rollback failed too", "not responding")
		f.assertFiles(originalEnv, originalDefaults)

		run = f.startRun()
		observation, err := run.manager.Refresh(t.Context(), run.service, tunedValues)
		f.assertNoError(err)
		assertEqual(t, "restart is pending", observation.IsRestartPending, true)
		_, err = f.applyValues(run, settings.Map{})
		f.assertNoError(err)
		assertEqual(t, "default cores", f.master.GetStatus().DefaultCores, "4")
	})
}

func TestConcurrentEditIsPreserved(t *testing.T) {
	const addedLine = "export EDITED=1\n"
	for name, test := range map[string]struct {
		// The edit precedes the first editCount commands that contain command.
		command   string
		editCount int
		behavior  sshtest.MasterBehavior
		isApplied bool
	}{
		"before_the_rename":   {command: "-spark-env.sh.tmp' '/opt", editCount: 1, isApplied: true},
		"before_every_rename": {command: "-spark-env.sh.tmp' '/opt", editCount: 3},
		"before_the_rollback": {command: "start-master", editCount: 1, behavior: sshtest.MasterBehavior{FailingDefaultCores: "2"}},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, test.behavior)
			editCount := 0
			f.setCommandHook(test.command, func() sshtest.Fault {
				if editCount < test.editCount {
					editCount++
					f.SetContent(envPath, f.GetContent(envPath)+addedLine)
				}
				return sshtest.NoFault
			})
			_, err := f.applyValues(f.startRun(), tunedValues)
			addedLines := strings.Repeat(addedLine, test.editCount)
			if test.isApplied {
				f.assertNoError(err)
				f.assertFiles(tunedEnv+addedLines, tunedDefaults)
				return
			}
			assertEqual(t, "failed", err != nil, true)
			assertEqual(t, "conflict", errors.Is(err, remote.ErrConflict), test.editCount > 1)
			f.assertFiles(originalEnv+addedLines, originalDefaults)
			assertEqual(t, "default cores", f.master.GetStatus().DefaultCores, "4")
		})
	}
}

func TestApplyDoesNoMoreThanPlanned(t *testing.T) {
	for _, planned := range []rollout.Action{rollout.None, rollout.Deploy} {
		runWithFakeClock(t, string(planned), func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			run, request := f.startRun(), f.buildRequest(tunedValues)
			request.PlannedAction = planned
			_, err := run.manager.Apply(t.Context(), run.service, request)
			f.assertErrorContains(err, "changed since the plan")
			f.assertFiles(originalEnv, originalDefaults)
			f.assertMaster("4", 0)
		})
	}
}

func TestRestartWaitsUntilIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{Applications: []string{"etl"}})
		time.AfterFunc(45*time.Second, func() {
			f.assertFiles(originalEnv, originalDefaults)
			f.master.SetBehavior(sshtest.MasterBehavior{})
		})
		_, err := f.applyValues(f.startRun(), tunedValues)
		f.assertNoError(err)
		f.assertMaster("2", 1)
	})
}

func TestNewFileOnZOSRequiresAnEncoding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, zosOptions, sshtest.MasterBehavior{})
		f.RemoveAll(envPath)
		run := f.startRun()
		_, err := f.applyValues(run, tunedValues)
		f.assertErrorContains(err, "file_encodings")

		run.service.Encodings = map[string]remote.Encoding{standalone.EnvFile: remote.IBM1047}
		f.master.SetBehavior(sshtest.MasterBehavior{FailingDefaultCores: "3"})
		_, err = f.applyValues(run, settings.Map{standalone.DefaultCoresKey: "3"})
		f.assertErrorContains(err, "on its old settings")
		assertEqual(t, "files after the rollback", fmt.Sprint(f.ListDirectory(confDirectory)), "[.terraform-spark.log.start_command spark-defaults.conf]")

		run = f.startRun()
		run.service.Encodings = map[string]remote.Encoding{standalone.EnvFile: remote.IBM1047}
		_, err = f.applyValues(run, tunedValues)
		f.assertNoError(err)
		file, _ := f.GetFile(envPath)
		assertEqual(t, "tag", file.Tag, "t IBM-1047 T=on")
		assertEqual(t, "last byte", file.Content[len(file.Content)-1], 0x15)
		assertEqual(t, "default cores", f.master.GetStatus().DefaultCores, "2")
	})
}

func TestCanaryThatExitsIsRolledBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		canary, other := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{}), newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		// Each fixture has its own network, so only the directory distinguishes the two services.
		other.SetFile("/other/spark-env.sh", sshtest.NewFile(originalEnv))
		canaryRun, otherRun := canary.startRun(), other.startRun()
		otherRun.service.Directory = "/other"
		canaryRun.manager = standalone.NewManager(rollout.NewEngine(rollout.Options{CanaryPeriod: 10 * time.Second}))
		otherRun.manager = canaryRun.manager

		_, err := canary.applyValues(canaryRun, tunedValues)
		canary.assertNoError(err)
		time.AfterFunc(time.Second, canary.master.Kill)
		_, err = other.applyValues(otherRun, tunedValues)
		other.assertErrorContains(err, "on its old settings")
		other.assertMaster("4", 0)
		canary.assertFiles(originalEnv, originalDefaults)
		canary.assertNoWorkFiles()
		assertEqual(t, "default cores of the canary", canary.master.GetStatus().DefaultCores, "4")
	})
}
