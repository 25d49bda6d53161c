//go:build unix

// Command bench times the provider through the real CLI against the simulator, and compares it with other providers in the
// same run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

// scenario is one benchmark. Each is in a file named scenario_*.go, whose init function calls registerScenario.
type scenario struct {
	name string
	// isOptional excludes a slow scenario from a run without -only.
	isOptional bool
	run        func(*runner)
}

var scenarios []scenario

func registerScenario(s scenario) {
	scenarios = append(scenarios, s)
}

func formatScenarioNames() string {
	var names []string
	for _, s := range scenarios {
		if s.isOptional {
			names = append(names, s.name+" (not run by default)")
		} else {
			names = append(names, s.name)
		}
	}
	return strings.Join(names, ", ")
}

// selectScenarios parses a comma-separated list of names. An empty list selects the default scenarios.
func selectScenarios(names string) ([]scenario, error) {
	if names == "" {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.isOptional }), nil
	}
	var selected []scenario
	for name := range strings.SplitSeq(names, ",") {
		index := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == strings.TrimSpace(name) })
		if index < 0 {
			return nil, fmt.Errorf("-only: unknown scenario %q; the scenarios are %s", name, formatScenarioNames())
		}
		selected = append(selected, scenarios[index])
	}
	return selected, nil
}

func main() {
	log.SetFlags(0)
	if provider := os.Getenv(meteredProviderVariable); provider != "" {
		runMeteredProvider(provider)
		return
	}
	if err := catchAbort(runBenchmarks); err != nil {
		log.Fatal(err)
	}
}

func runBenchmarks() {
	r := &runner{}
	names := flag.String("only", "", "the scenarios to run, separated by commas: "+formatScenarioNames())
	flag.IntVar(&r.runCount, "runs", 3, "how many times each command of a comparison runs; the median is reported")
	flag.IntVar(&r.sizeDivisor, "shrink", 1, "divide the size of every input by this number, to check quickly that the scenarios work")
	flag.StringVar(&r.baselineBinary, "baseline", "", "the path of another build of this provider, to add to the comparisons")
	flag.StringVar(&r.dir, "keep", "", "a directory in which to create and keep the workspaces, for profiling")
	flag.Parse()
	if r.runCount < 1 || r.sizeDivisor < 1 {
		abortOnError(errors.New("-runs and -shrink must be at least 1"))
	}
	selected := requireValue(selectScenarios(*names))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r.ctx = ctx
	if r.dir == "" {
		r.dir = requireValue(os.MkdirTemp("", "bench"))
		defer os.RemoveAll(r.dir)
	}
	r.installProviders()
	fmt.Printf("%s on %s/%s with %d cores. The server is simulated, on loopback, in this process.\n", r.cli, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range selected {
		startTime := time.Now()
		s.run(r)
		log.Printf("\nThe scenario %s took %.0f s.", s.name, time.Since(startTime).Seconds())
	}
}

// abortError is the panic value that ends the run. Every step of a benchmark depends on the previous one, so no error is
// recoverable.
type abortError struct{ error }

func abortOnError(err error) {
	if err != nil {
		panic(abortError{err})
	}
}

func requireValue[T any](value T, err error) T {
	abortOnError(err)
	return value
}

// catchAbort calls task and returns the error that it passed to abortOnError, if any. Each goroutine needs its own call.
func catchAbort(task func()) (err error) {
	defer func() {
		recovered := recover()
		if aborted, isAbort := recovered.(abortError); isAbort {
			err = aborted.error
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	task()
	return nil
}
