//go:build realspark

package realspark_test

import (
	"bytes"
	_ "embed"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/realspark"
)

var (
	//go:embed java/EventLogProbe.java
	eventLogProbeSource string
	//go:embed java/EventLogScrubber.java
	eventLogScrubberSource string

	eventLogVersions = []string{"2.4.6", "3.5.5", "4.1.2"}
)

const (
	committedLogDirectory = "../eventlog/testdata"
	blockUpdatesSetting   = "spark.eventLog.logBlockUpdates.enabled=true"
	// injectedSecret is the value of settings that Spark does not redact.
	injectedSecret = "Zq7planted"
)

// cachedBlocks is what the block managers contain at the end of an application.
type cachedBlocks struct {
	blockCount int64
	byteCount  int64
}

// eventLogProbe runs applications on one Spark release. Pass -artifacts to keep their logs.
type eventLogProbe struct {
	spark         realspark.Spark
	probe         realspark.Probe
	collector     heap.Collector
	dataDirectory string
	logDirectory  string
}

func compileEventLogProbe(t *testing.T, version, dataDirectory string) eventLogProbe {
	t.Helper()
	installed, err := realspark.InstallSpark(version)
	failOnError(t, err)
	probe, err := installed.CompileProbe(t.Context(), t.TempDir(), "EventLogProbe", eventLogProbeSource)
	failOnError(t, err)
	collector := heap.G1
	if strings.HasPrefix(version, "2.") {
		collector = heap.Parallel
	}
	return eventLogProbe{installed, probe, collector, dataDirectory, t.ArtifactDir()}
}

func failOnError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p eventLogProbe) listJavaOptions() []string {
	return []string{
		"-XX:+Use" + heapJVM{Collector: p.collector}.getCollectorName(),
		"-XX:TieredStopAtLevel=1",
		"-Dspark.ego.passwd=" + injectedSecret,
		"-Dspark.executorEnv.DB_PWD=" + injectedSecret,
	}
}

// buildJavaCommand takes applications in the syntax of EventLogProbe.java.
func (p eventLogProbe) buildJavaCommand(t *testing.T, heapSize string, javaOptions, applications []string) *exec.Cmd {
	javaOptions = append(append(p.listJavaOptions(), javaOptions...), "-Xmx"+heapSize, "-Dspark.driver.memory="+heapSize)
	return p.probe.BuildCommand(t.Context(), javaOptions, append([]string{p.dataDirectory, p.logDirectory}, applications...)...)
}

func (p eventLogProbe) buildPythonCommand(t *testing.T, heapSize string, applications []string) *exec.Cmd {
	t.Helper()
	pythonVersion := "3.11"
	if strings.HasPrefix(p.spark.Version, "2.") {
		pythonVersion = "3.7"
	}
	pythonPrefix, err := realspark.InstallPackage("python", pythonVersion)
	failOnError(t, err)
	script, err := filepath.Abs("python/event_log_probe.py")
	failOnError(t, err)
	javaOptions := strings.Join(append(p.spark.ListJavaOptions(), p.listJavaOptions()...), " ")
	args := []string{"--driver-memory", heapSize, "--driver-java-options", javaOptions, script, p.dataDirectory, p.logDirectory}
	command := exec.CommandContext(t.Context(), filepath.Join(p.spark.Home, "bin", "spark-submit"), append(args, applications...)...)
	command.Dir = t.TempDir()
	command.Env = append(p.spark.ListEnvVars(), "PYSPARK_PYTHON="+filepath.Join(pythonPrefix, "bin", "python"))
	return command
}

// parseProbeLine returns an empty name for a line that is not a result.
func parseProbeLine(line string) (name string, blocks cachedBlocks) {
	if _, err := fmt.Sscanf(line, "%s %d %d", &name, &blocks.blockCount, &blocks.byteCount); err != nil {
		return "", cachedBlocks{}
	}
	return name, blocks
}

// commitLogs replaces the committed copies of the named logs, if UPDATE_EVENT_LOGS is set, and records their true sizes.
func (p eventLogProbe) commitLogs(t *testing.T, trueBytesByName map[string]int64) {
	t.Helper()
	if os.Getenv("UPDATE_EVENT_LOGS") == "" || t.Failed() {
		return
	}
	target, err := filepath.Abs(filepath.Join(committedLogDirectory, p.spark.Version))
	failOnError(t, err)
	args := []string{p.logDirectory, target}
	for name, trueBytes := range trueBytesByName {
		failOnError(t, os.RemoveAll(filepath.Join(target, name)))
		failOnError(t, os.MkdirAll(filepath.Join(target, name), 0o755))
		// The data source ignores a hidden file.
		failOnError(t, os.WriteFile(filepath.Join(target, name, ".block_manager_bytes"), fmt.Appendln(nil, trueBytes), 0o644))
		args = append(args, name)
	}
	scrubber, err := p.spark.CompileProbe(t.Context(), t.TempDir(), "EventLogScrubber", eventLogScrubberSource)
	failOnError(t, err)
	_, err = realspark.CaptureOutput(scrubber.BuildCommand(t.Context(), nil, args...))
	failOnError(t, err)
}

// writeDataSets writes partitionCount files for each data set. At scale 1, each partition takes about 10 MiB in memory,
// except for categories, which Spark compresses.
func writeDataSets(t *testing.T, partitionCount int, scale float64) (directory string) {
	t.Helper()
	directory = t.TempDir()
	random := rand.NewChaCha8([32]byte{})
	generateHex := func(length int) string {
		buffer := make([]byte, (length+1)/2)
		_, _ = random.Read(buffer) // ChaCha8 never fails.
		return hex.EncodeToString(buffer)[:length]
	}
	for name, dataSet := range map[string]struct {
		lineCount    float64
		generateLine func(index int) string
	}{
		"narrow": {70_000, func(int) string { return generateHex(99) }},
		"wide":   {10_000, func(int) string { return generateHex(999) }},
		"fields": {18_000, func(int) string { return strings.Repeat(generateHex(10)+",", 8) + generateHex(10) }},
		"categories": {40_000, func(index int) string {
			return fmt.Sprintf("%d,%s", random.Uint64()>>1, strings.Repeat(fmt.Sprint("category", index%5), 9))
		}},
	} {
		failOnError(t, os.Mkdir(filepath.Join(directory, name), 0o755))
		for partitionIndex := range partitionCount {
			var content bytes.Buffer
			for lineIndex := range int(dataSet.lineCount * scale) {
				content.WriteString(dataSet.generateLine(lineIndex) + "\n")
			}
			failOnError(t, os.WriteFile(filepath.Join(directory, name, fmt.Sprintf("part-%02d", partitionIndex)), content.Bytes(), 0o644))
		}
	}
	return directory
}
