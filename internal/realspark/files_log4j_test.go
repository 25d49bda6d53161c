//go:build realspark

package realspark_test

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/realspark"
)

var (
	//go:embed java/Log4j1Probe.java
	log4j1ProbeSource string
	//go:embed java/Log4j2Probe.java
	log4j2ProbeSource string
)

// log4jDialect describes how to generate and load the files of one major version of Log4j.
type log4jDialect struct {
	sparkVersion, probeClass, probeSource string
	// appenders defines the appenders a, b and c.
	appenders string
	// variablePrefix starts the key that defines a variable.
	variablePrefix string
	// rootFormats are root loggers, with the level and appenders as the first operand and the level alone as the second.
	rootFormats []string
	// editable must be edited without an error. rejected must cause one.
	editable, rejected []string
}

var log4jDialects = map[string]log4jDialect{
	"Log4j 1": {
		sparkVersion: "2.4.6", probeClass: "Log4j1Probe", probeSource: log4j1ProbeSource,
		appenders: "log4j.appender.a=org.apache.log4j.ConsoleAppender\nlog4j.appender.b=org.apache.log4j.ConsoleAppender\n" +
			"log4j.appender.c=org.apache.log4j.ConsoleAppender\n",
		rootFormats: []string{"log4j.rootLogger=%[1]s", "log4j.rootCategory : %[1]s", "log4j.rootLogger %[1]s\nlog4j.rootCategory=%[2]s, c"},
		editable: []string{
			"", "log4j.rootLogger=, a", "log4j.rootLogger=${undefined}, a", "log4j.rootLogger=INFO, a # note, b",
			"log4j.rootLogger=\nlog4j.rootCategory=INFO, b", "r=INFO, a \nlog4j.rootLogger=${r},b",
		},
		rejected: []string{"log4j.rootLogger=INFO a", "log4j.rootLogger=${undefined}", "r=${r}\nlog4j.rootLogger=${r}"},
	},
	"Log4j 2": {
		sparkVersion: "3.5.5", probeClass: "Log4j2Probe", probeSource: log4j2ProbeSource,
		appenders: "appender.a.type=Console\nappender.a.name=a\nappender.b.type=Console\nappender.b.name=b\n" +
			"appender.c.type=Console\nappender.c.name=c\n",
		variablePrefix: "property.",
		rootFormats: []string{
			"rootLogger = %[1]s", "rootLogger:%[1]s\nrootLogger.level=error", "rootLogger.level = %[2]s\nrootLogger.appenderRef.x.ref = c",
		},
		editable: []string{
			"", "property.root = INFO, a\nrootLogger = ${root}", "rootLogger.level = info # was debug\nrootLogger.appenderRef.x.ref = a",
			"rootLogger.appenderRef.x.ref = a", "rootLogger = ${sys:level:-INFO}, a", "rootLogger = INFO,a , b ",
			"property.more=b\nrootLogger = INFO, a, ${more}", "customLevel.NOTICE=350\nrootLogger=NOTICE, a",
		},
		rejected: []string{"rootLogger = ${sys:root:-INFO, a}", "rootLogger = INFO\nrootLogger.appenderRef.x.ref = a", "rootLogger = INFO a"},
	},
}

// generateRootLogger returns a root logger whose level and first appenders may come from a chain of variables.
func (d log4jDialect) generateRootLogger(random *rand.Rand) string {
	pickOne := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var definitions []string
	maybeWrap := func(value string) string {
		if random.IntN(2) == 0 {
			return value
		}
		definitions = append(definitions, fmt.Sprintf("%sv%d = %s", d.variablePrefix, len(definitions), value))
		return fmt.Sprintf("${v%d}", len(definitions)-1)
	}
	level := maybeWrap(pickOne("INFO", "debug", "Warn", "OFF", "WARNING", `"info"`, "info # note"))
	value := level
	for range 1 + random.IntN(3) {
		value = maybeWrap(value + pickOne(",", ", ", " , ", ",\\\n  ") + pickOne("a", "b", "c"))
	}
	text := strings.Join(append(definitions, fmt.Sprintf(pickOne(d.rootFormats...), value, level)), "\n")
	return strings.ReplaceAll(text, "\n", pickOne("\n", "\r\n"))
}

// loadFiles returns the probe's line for each text: the root level, a space and the appenders.
func (d log4jDialect) loadFiles(t *testing.T, texts []string) []string {
	t.Helper()
	installed, err := realspark.InstallSpark(d.sparkVersion)
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	probe, err := installed.CompileProbe(t.Context(), directory, d.probeClass, d.probeSource)
	if err != nil {
		t.Fatal(err)
	}
	names := make([]string, len(texts))
	for i, text := range texts {
		names[i] = fmt.Sprintf("file%d", i)
		writeFiles(t, directory, map[string]string{names[i]: text})
	}
	output, err := realspark.CaptureOutput(probe.BuildCommand(t.Context(), []string{"-XX:TieredStopAtLevel=1"}, names...))
	results := strings.Split(strings.TrimSpace(output), "\n")
	if err != nil || len(results) != len(texts) {
		t.Fatalf("got %d results for %d files: %v", len(results), len(texts), err)
	}
	return results
}

func TestEditedLog4jFilesKeepTheirAppendersInLog4j(t *testing.T) {
	const generatedCount = 200
	for name, dialect := range log4jDialects {
		t.Run(name, func(t *testing.T) {
			setWarn := func(text string) (conffile.Files, conffile.Problems) {
				return conffile.RenderFiles(conffile.Request{ExistingLog4j: &text, LogLevel: new("WARN")})
			}
			for _, root := range dialect.rejected {
				if _, problems := setWarn(dialect.appenders + root); !problems.HasError() {
					t.Errorf("%q was not rejected", root)
				}
			}
			roots := dialect.editable
			random := rand.New(rand.NewPCG(1, 1))
			for range generatedCount {
				roots = append(roots, dialect.generateRootLogger(random))
			}
			var texts []string
			for _, root := range roots {
				files, problems := setWarn(dialect.appenders + root)
				if problems.HasError() {
					t.Fatalf("%q: %v", root, problems)
				}
				texts = append(texts, dialect.appenders+root, *files.Log4j)
			}
			results := dialect.loadFiles(t, texts)
			for i, root := range roots {
				originalLevel, originalAppenders, _ := strings.Cut(results[2*i], " ")
				if strings.HasPrefix(originalAppenders, "[DefaultConsole") {
					originalAppenders = "[rootConsole]"
				}
				if expected := "WARN " + originalAppenders; results[2*i+1] != expected {
					t.Errorf("%q: Log4j loaded %s after the edit, expected %s", root, results[2*i+1], expected)
				}
				level, err := conffile.ReadRootLevel(texts[2*i])
				if err != nil || level.State == conffile.Known && level.Text != originalLevel {
					t.Errorf("%q: ReadRootLevel returned %q, %v, but Log4j loaded %s", root, level, err, originalLevel)
				}
			}
		})
	}
}
