//go:build realspark

package realspark_test

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/realspark"
)

//go:embed java/FilesProbe.java
var filesProbeSource string

// The files as they were before the edit: saved on Windows, and with other numbers of cores in both.
const (
	originalSparkEnv = "\ufeffexport SPARK_MASTER_OPTS='-Dspark.deploy.defaultCores=5'\r\n" +
		"SPARK_MASTER_OPTS+=\" -Dspark.worker.timeout=120\"\r\n" +
		"eval 'SPARK_MASTER_OPTS+=\" -Dspark.deploy.defaultCores=6\"'\r\n"
	originalSparkDefaults = "\ufeffspark.test.first = kept\r\n" +
		"# spark.test.comment 1\r\n" +
		"spark.deploy.defaultCores 7\r\n" +
		"spark.test.continued a \\\r\n   b\r\n" +
		"spark.test.replaced:old\\\r\n  er\r\n" +
		"spark.test.removed 1\r\n" +
		"spark.test.raw é日本 # note\r\n" +
		"spark.test.open x\\"
)

var specialCharacterSettings = map[string]string{
	"spark.executor.memory": "512m",
	"spark.test.replaced":   `C:\users\new\`,
	"spark.test.separators": "=a:b = c",
	"spark.test.delimiter":  "|\r\n",
	"spark.test.newline":    "\n",
	"spark.test.colon":      ":",
	"spark.test.comment":    "#not ! a # comment",
	"spark.test.quotes":     `"a b" 'c' $HOME ${x} $(id) ` + "`id`",
	"spark.test.lines":      "a\nspark.test.injected 1\r\n\tb\fc",
	"spark.test.unicode":    "é日本😀\u00a0\u2028\\u0041",
	"spark.test.k ey=:#é\\": "v",
}

// standaloneCluster runs Spark's own launch scripts on one directory of configuration files.
type standaloneCluster struct {
	spark     realspark.Spark
	directory string
}

func newStandaloneCluster(t *testing.T, version string, files map[string]string) standaloneCluster {
	t.Helper()
	installed, err := realspark.InstallSpark(version)
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	writeFiles(t, directory, files)
	return standaloneCluster{installed, directory}
}

func writeFiles(t *testing.T, directory string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// reservePort returns a loopback port that was free a moment ago.
func reservePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (s standaloneCluster) compileProbe(ctx context.Context, t *testing.T, class, source string) {
	t.Helper()
	if _, err := s.spark.CompileProbe(ctx, s.directory, class, source); err != nil {
		t.Fatal(err)
	}
}

// submitProbe runs a compiled probe with spark-submit, and returns its standard output.
func (s standaloneCluster) submitProbe(ctx context.Context, t *testing.T, master, classPath, class string, args ...string) string {
	t.Helper()
	line := []string{
		"--master", master, "--class", class, "--driver-class-path", classPath,
		"--driver-java-options", strings.Join(s.spark.ListJavaOptions(), " "), "spark-internal",
	}
	output, err := realspark.CaptureOutput(s.buildCommand(ctx, "spark-submit", append(line, args...)...))
	if err != nil {
		t.Fatalf("%s\n%v", output, err)
	}
	return output
}

func (s standaloneCluster) startWorker(ctx context.Context, t *testing.T, master string, args ...string) {
	t.Helper()
	s.startDaemon(ctx, t, "worker.Worker", append(args, "--work-dir", filepath.Join(s.directory, "work"), master)...)
}

func (s standaloneCluster) buildCommand(ctx context.Context, script string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(s.spark.Home, "bin", script), args...)
	command.Dir = s.directory
	command.Env = append(s.spark.ListEnvVars(),
		"SPARK_CONF_DIR="+s.directory, "SPARK_LOCAL_DIRS="+s.directory, "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1")
	// A worker that is asked to stop also stops its executors.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 30 * time.Second
	return command
}

// startDaemon starts a master or a worker for the duration of the test, and returns its address once it listens.
func (s standaloneCluster) startDaemon(ctx context.Context, t *testing.T, class string, args ...string) string {
	t.Helper()
	port := reservePort(t)
	address := net.JoinHostPort("127.0.0.1", port)
	var log bytes.Buffer
	line := []string{"org.apache.spark.deploy." + class, "--host", "127.0.0.1", "--port", port, "--webui-port", "0"}
	daemon := s.buildCommand(t.Context(), "spark-class", append(line, args...)...)
	daemon.Stdout, daemon.Stderr = &log, &log
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := daemon.Wait()
		if t.Failed() {
			t.Logf("%s: %v\n%s", class, err, &log)
		}
	})
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return address
		}
	}
	t.Fatalf("%s did not start", class)
	return ""
}

func TestFilesTakeEffectOnAStandaloneCluster(t *testing.T) {
	for version, log4jName := range map[string]string{"2.4.6": "log4j.properties", "3.5.5": "log4j2.properties"} {
		t.Run(version, func(t *testing.T) {
			settings := maps.Clone(specialCharacterSettings)
			settings["spark.test.removed"] = ""
			files, problems := conffile.RenderFiles(conffile.Request{
				SparkVersion: &version, DefaultCores: new(int64(3)), LogLevel: new("WARN"), SparkConf: settings,
				UncheckedKeys:    slices.Collect(maps.Keys(settings)),
				ExistingSparkEnv: new(originalSparkEnv), ExistingSparkDefaults: new(originalSparkDefaults),
			})
			if problems.HasError() {
				t.Fatal(problems)
			}
			cores, level, actual := runApplicationWithFiles(t, version, map[string]string{
				"spark-env.sh": *files.SparkEnv, "spark-defaults.conf": *files.SparkDefaults, log4jName: *files.Log4j,
			})
			if cores != "3" || level != "WARN" {
				t.Errorf("got %s of the worker's 8 cores and logs at %s, expected 3 and WARN", cores, level)
			}

			expected := map[string]string{
				"spark.test.first": "kept", "spark.test.continued": "a b", "spark.test.raw": "é日本 # note", "spark.test.open": "x",
				"spark.deploy.defaultCores": "7",
			}
			maps.Copy(expected, specialCharacterSettings)
			maps.DeleteFunc(actual, func(key, _ string) bool { return expected[key] == "" && !strings.HasPrefix(key, "spark.test.") })
			if !maps.Equal(actual, expected) {
				t.Errorf("Spark read %q\nexpected %q", actual, expected)
			}
			if parsed, err := conffile.ParseDefaults(*files.SparkDefaults); !maps.Equal(parsed, actual) {
				t.Errorf("ParseDefaults returned %q, %v\nSpark read %q", parsed, err, actual)
			}
		})
	}
}

// runApplicationWithFiles starts a master and a worker of 8 cores on the files, and returns what an application gets from them.
func runApplicationWithFiles(t *testing.T, version string, files map[string]string) (cores, level string, settings map[string]string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cluster := newStandaloneCluster(t, version, files)
	cluster.compileProbe(ctx, t, "FilesProbe", filesProbeSource)
	master := "spark://" + cluster.startDaemon(ctx, t, "master.Master")
	cluster.startWorker(ctx, t, master, "--cores", "8", "--memory", "1g")

	output := cluster.submitProbe(ctx, t, master, cluster.directory, "FilesProbe")
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if len(lines) < 2 {
		t.Fatalf("incomplete output: %s", output)
	}
	decodeBase64 := func(encoded string) string {
		text, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	settings = map[string]string{}
	for _, line := range lines[2:] {
		key, value, _ := strings.Cut(line, " ")
		settings[decodeBase64(key)] = decodeBase64(value)
	}
	return lines[0], lines[1], settings
}
