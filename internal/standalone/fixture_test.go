package standalone_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

const (
	confDirectory = `/opt/it's "$spark"/conf`
	envPath       = confDirectory + "/spark-env.sh"
	defaultsPath  = confDirectory + "/spark-defaults.conf"
	markerPath    = confDirectory + "/.terraform-spark.pending"

	filePassword     = "keystore-Pa55word"
	originalEnv      = "# site settings\nexport DB2_PW=" + filePassword + "\nexport SPARK_MASTER_OPTS=\"-Dspark.deploy.defaultCores=4\"\n"
	originalDefaults = "spark.ssl.keyStorePassword " + filePassword + "\nspark.executor.memory   1g\n"

	startTimeout = 3 * time.Second
)

var (
	tunedValues   = settings.Map{standalone.DefaultCoresKey: "2", "spark.executor.memory": "2g"}
	tunedEnv      = strings.Replace(originalEnv, "Cores=4", "Cores=2", 1)
	tunedDefaults = strings.Replace(originalDefaults, "1g", "2g", 1)

	zosOptions = sshtest.Options{IsZOS: true, ConvertsSFTP: true, ProfileOutput: "Welcome to z/OS\n"}
)

// fixture is one host with a running master.
type fixture struct {
	*testing.T
	*sshtest.Server
	master  *sshtest.SparkMaster
	options sshtest.Options
	// The remaining fields apply to each later run.
	isInPlace, usesTunnel bool
	busyPolicy            rollout.BusyPolicy
}

// runWithFakeClock runs test as a subtest in a synctest bubble.
func runWithFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func newFixture(t *testing.T, options sshtest.Options, behavior sshtest.MasterBehavior) *fixture {
	t.Helper()
	if options.Network == nil {
		options.Network = &sshtest.MemoryNetwork{}
	}
	f := &fixture{T: t, Server: sshtest.NewServer(t, options), options: options}
	f.busyPolicy = rollout.BusyPolicy{WhenBusy: rollout.Wait, IdleTimeout: time.Minute}
	for path, text := range map[string]string{envPath: originalEnv, defaultsPath: originalDefaults} {
		f.SetFile(path, f.buildFile(path, text))
	}
	f.master = f.StartMaster(t, confDirectory, behavior)
	return f
}

// buildFile returns a file as the host stores it: on z/OS, an untagged EBCDIC script and tagged ASCII properties.
func (f *fixture) buildFile(path, text string) sshtest.File {
	file := sshtest.NewFile(text)
	file.Mode = 0o640
	switch {
	case f.options.IsZOS && path == envPath:
		file.Content = sshtest.EncodeEBCDIC(text)
	case f.options.IsZOS:
		file.Tag = "t ISO8859-1 T=on"
	}
	return file
}

// providerRun is one process of the provider.
type providerRun struct {
	manager *standalone.Manager
	service *standalone.Service
	// isKilled disconnects the run from the network, so that nothing it does afterwards has an effect.
	isKilled atomic.Bool
}

func (f *fixture) startRun() *providerRun {
	f.Helper()
	run := &providerRun{manager: standalone.NewManager(rollout.NewEngine(rollout.Options{}))}
	pool, err := remote.NewPool(remote.Config{
		Username: sshtest.Username, Password: sshtest.Password, HostKeys: []string{f.HostKey},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if run.isKilled.Load() {
				return nil, errors.New("the process was killed")
			}
			return f.options.Network.Dial(ctx, network, address)
		},
	})
	f.assertNoError(err)
	f.Cleanup(pool.Close)
	host, err := pool.GetHost(f.Address)
	f.assertNoError(err)
	dial := pool.Dial
	if f.usesTunnel {
		dial = host.DialTunnel
	}
	masterUI, err := standalone.NewMasterUI(f.master.URL, "", dial)
	f.assertNoError(err)
	run.service = &standalone.Service{Host: host, Directory: confDirectory, IsInPlace: f.isInPlace, Restart: &standalone.Restart{
		StopCommand: f.master.StopCommand, StartCommand: f.master.StartCommand, StartWorkersCommand: f.master.StartWorkersCommand,
		Master: masterUI, Timeout: startTimeout,
	}}
	return run
}

func (f *fixture) buildRequest(values settings.Map) rollout.Request {
	return rollout.Request{Change: settings.Change{Values: values}, PlannedAction: rollout.Restart, BusyPolicy: f.busyPolicy}
}

// applyValues applies values, with a restart planned, and checks that no error quotes the files.
func (f *fixture) applyValues(run *providerRun, values settings.Map) (standalone.Result, error) {
	f.Helper()
	result, err := run.manager.Apply(f.Context(), run.service, f.buildRequest(values))
	if err != nil && strings.Contains(err.Error(), filePassword) {
		f.Errorf("the error contains a secret: %v", err)
	}
	return result, err
}

func (f *fixture) hasFiles(env, defaults string) bool {
	envFile, _ := f.GetFile(envPath)
	defaultsFile, _ := f.GetFile(defaultsPath)
	return envFile == f.buildFile(envPath, env) && defaultsFile == f.buildFile(defaultsPath, defaults)
}

// assertFiles compares the bytes, the mode, the owner and the tag.
func (f *fixture) assertFiles(env, defaults string) {
	f.Helper()
	if !f.hasFiles(env, defaults) {
		envFile, _ := f.GetFile(envPath)
		defaultsFile, _ := f.GetFile(defaultsPath)
		f.Errorf("files = %#v and %#v, expected %q and %q", envFile, defaultsFile, env, defaults)
	}
}

func (f *fixture) assertNoWorkFiles() {
	f.Helper()
	names := append(f.ListDirectory(confDirectory), f.ListDirectory(sshtest.HomeDirectory+"/.terraform-spectrumconductor")...)
	assertEqual(f.T, "files", fmt.Sprint(names), "[spark-defaults.conf spark-env.sh]")
}

// assertMaster expects a running master with its worker, and restartCount stops and starts.
func (f *fixture) assertMaster(defaultCores string, restartCount int) {
	f.Helper()
	assertEqual(f.T, "master", f.master.GetStatus(), sshtest.MasterStatus{
		IsRunning: true, HasWorker: true, DefaultCores: defaultCores, StopCount: restartCount, StartCount: restartCount,
	})
}

func (f *fixture) assertNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertErrorContains(err error, expectedParts ...string) {
	f.Helper()
	for _, expected := range expectedParts {
		if err == nil || !strings.Contains(err.Error(), expected) {
			f.Fatalf("error = %v, expected it to contain %q", err, expected)
		}
	}
}

// setCommandHook calls handle before each command that contains text, and injects the fault that it returns.
func (f *fixture) setCommandHook(text string, handle func() sshtest.Fault) {
	f.SetFaultSelector(func(operation sshtest.Operation) sshtest.Fault {
		if operation.Kind != "exec" || !strings.Contains(operation.Argument, text) {
			return sshtest.NoFault
		}
		return handle()
	})
}

func assertEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s = %+v, expected %+v", name, actual, expected)
	}
}
