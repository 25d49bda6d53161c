package conffile

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func repeatToSize(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

func TestCommandSizeLimitExcludesCommentsAndOtherCommands(t *testing.T) {
	body := repeatToSize("true\n", 2*maxCommandSize)
	comments := repeatToSize("# comment\n", 2*maxCommandSize)
	for name, test := range map[string]struct{ text, expected string }{
		"one block":      {"A=1\n{\n" + body + "}\n", "The command at line 2, with everything nested in it, is larger than the limit of 128 KiB"},
		"many commands":  {body, ""},
		"comments":       {comments + "A=1\n" + comments + "B=1\n" + comments, ""},
		"self-reference": {"A=x\n" + strings.Repeat("A=$A$A\n", 100), ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := setTwoCores(test.text)
			assertProblems(t, problems, test.expected != "", test.expected)
		})
	}
}

// BenchmarkSparkEnv edits scripts at the size limit, in the shapes that cost the most. Each needs both a changed count and an added line.
func BenchmarkSparkEnv(b *testing.B) {
	const commandSize = maxCommandSize - 100
	nestText := func(opening, closing string, depth int) string {
		return strings.Repeat(opening, depth) + "a" + strings.Repeat(closing, depth) + "\n"
	}
	var distinctNames strings.Builder
	for i := 0; distinctNames.Len() < MaxSize-200; i++ {
		fmt.Fprintf(&distinctNames, "a%x=\n", i)
	}
	for name, unit := range map[string]string{
		"commands":             "a\n",
		"pipelines":            nestText("a|", "", 990),
		"and lists":            nestText("a&&", "", 990),
		"largest blocks":       "{ " + repeatToSize("a|a|a;", commandSize) + "}\n",
		"words":                repeatToSize("a ", commandSize) + "\n",
		"expansions":           "a=" + repeatToSize("$a", commandSize) + "\n",
		"assignments":          repeatToSize("a= ", commandSize) + "\n",
		"distinct variables":   distinctNames.String(),
		"growing option":       expandPlaceholders("@=\"$@ CORES=8\"\n"),
		"nested subshells":     nestText("( ", ")", 990),
		"nested substitutions": nestText(`"$(`, `)"`, 390),
		"nested defaults":      nestText("${a:-", "}", 990),
		"nested functions":     nestText("f(){ ", ";}", 490),
		"arithmetic":           "((" + nestText("a=", "", 1900) + "))\n",
		"here-documents":       "a <<E\nE\n",
		"comments":             "#\n",
		"secret-like comments": "# password: kept in a\n",
	} {
		prefix := expandPlaceholders("@=CORES=8\n")
		const suffix = "unset " + masterOpts + "\nreturn\n"
		b.Run(name, func(b *testing.B) {
			text := prefix + repeatToSize(unit, MaxSize-len(prefix)-len(suffix)) + suffix
			benchmarkRequest(b, Request{ExistingSparkEnv: &text, DefaultCores: new(int64(2))})
		})
	}
}

// BenchmarkProperties edits each kind of properties file at the size limit.
func BenchmarkProperties(b *testing.B) {
	var distinctKeys strings.Builder
	for i := 0; distinctKeys.Len() < MaxSize-100; i++ {
		fmt.Fprintf(&distinctKeys, "spark.executor.memory%x 1\n", i)
	}
	for name, request := range map[string]Request{
		"distinct keys": {ExistingSparkDefaults: new(distinctKeys.String())},
		"defaults":      {ExistingSparkDefaults: new(repeatToSize("spark.app.name a\\\n b\n", MaxSize)), SparkConf: map[string]string{"spark.app.name": ""}},
		"log4j":         {ExistingLog4j: new(repeatToSize("log4j.logger.a=INFO\n", MaxSize-100)), LogLevel: new("WARN")},
	} {
		b.Run(name, func(b *testing.B) { benchmarkRequest(b, request) })
	}
}

// benchmarkRequest also reports the peak of the memory that the runtime has mapped and not released, sampled every millisecond.
func benchmarkRequest(b *testing.B, request Request) {
	debug.FreeOSMemory()
	var isDone atomic.Bool
	peak := make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var peakBytes uint64
		for {
			metrics.Read(samples)
			peakBytes = max(peakBytes, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			if isDone.Load() {
				peak <- peakBytes
				return
			}
			time.Sleep(time.Millisecond)
		}
	}()
	defer func() {
		isDone.Store(true)
		b.ReportMetric(float64(<-peak)/(1<<20), "peak-MiB")
	}()
	for b.Loop() {
		if _, problems := RenderFiles(request); problems.HasError() {
			b.Fatal(formatProblems(problems))
		}
	}
}
