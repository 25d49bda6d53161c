package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

const (
	groupName  = "analytics"
	heapKey    = "spark.executor.memory"
	heapOutput = "executor_memory"
	heapValue  = "data.spectrumconductor_executor_heap.training.executor_memory"

	configuration = `data "spectrumconductor_executor_heap" "training" {
  data_size = "1.5GB"
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group  = "` + groupName + `"
  executor_memory = ` + heapValue + `

  shared_batch = {
    context_pool_size = 10
    max_jobs          = 200
  }
  interruptible_applications = ["shared-*"]
}

output "` + heapOutput + `" {
  value = ` + heapValue + `
}
`
)

// The exit codes of plan -detailed-exitcode.
const (
	exitSuccess = iota
	exitError
	exitChanges
)

type demo struct {
	workspace *tfcli.Workspace
	cluster   *simulator.Simulator
	out       io.Writer
}

type demoStep struct {
	title string
	run   func(context.Context) error
}

func (d demo) runSteps(ctx context.Context) error {
	steps := []demoStep{
		{"Plan: size the heap for 1.5 GB of data, and see what that will interrupt", d.showPlan},
		{"Apply: stop, save, deploy, start", d.showApply},
		{"Drift: someone sets " + heapKey + " to 1g in the console", d.showDrift},
		{"Repair: apply that plan", d.showApply},
		{`An invalid value: executor_memory = "5.55g"`, d.showInvalidValue},
		{"Measure: size the heap from the event log of a real Spark run", d.showMeasuredHeap},
	}
	for i, step := range steps {
		fmt.Fprintf(d.out, "\n==== %d of %d. %s\n\n", i+1, len(steps), step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	fmt.Fprintln(d.out, "\nDone. To try your own configuration, run make simulator.")
	return nil
}

func (d demo) showPlan(ctx context.Context) error {
	fmt.Fprint(d.out, configuration+"\n")
	if err := d.workspace.WriteFile("versions.tf", tfcli.RequiredProviders); err != nil {
		return err
	}
	if err := d.workspace.WriteFile("main.tf", configuration); err != nil {
		return err
	}
	if _, err := d.workspace.RunChecked(ctx, "init"); err != nil {
		return err
	}
	if err := d.showCommand(ctx, "plan -detailed-exitcode -out=tfplan", exitChanges, "Warning:", "restart", simulator.SeedApplication); err != nil {
		return err
	}
	return d.checkWrites()
}

func (d demo) showApply(ctx context.Context) error {
	if err := d.showCommand(ctx, "apply tfplan", exitSuccess); err != nil {
		return err
	}
	if _, err := d.workspace.RunChecked(ctx, "plan", "-no-color", "-detailed-exitcode"); err != nil {
		return fmt.Errorf("the plan after the apply is not empty: %w", err)
	}
	heap, err := d.workspace.RunChecked(ctx, "output", "-raw", heapOutput)
	if err != nil {
		return err
	}
	expected := maps.Clone(simulator.SeedSettings)
	expected[heapKey] = heap
	expected["SPARK_EGO_SHARED_CONTEXT_POOL_SIZE"] = "10"
	expected["SPARK_EGO_SHARED_CONTEXT_MAX_JOBS"] = "200"
	group := d.cluster.GetGroup(groupName)
	if group.State != simulator.StateStarted || !maps.Equal(group.Deployed, expected) {
		return fmt.Errorf("the group is %s with %v, expected STARTED with %v", group.State, group.Deployed, expected)
	}
	fmt.Fprintf(d.out, "\nThe group runs with a heap of %s, its other settings are intact, and a second plan is empty.\n", heap)
	return d.checkWrites(simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpStart)
}

func (d demo) showDrift(ctx context.Context) error {
	d.cluster.SetSetting(groupName, heapKey, "1g")
	if err := d.showCommand(ctx, "plan -detailed-exitcode -out=tfplan", exitChanges, `"1g" ->`); err != nil {
		return err
	}
	return d.checkWrites()
}

func (d demo) showInvalidValue(ctx context.Context) error {
	if err := d.workspace.WriteFile("main.tf", strings.Replace(configuration, heapValue, `"5.55g"`, 1)); err != nil {
		return err
	}
	if err := d.showCommand(ctx, "plan", exitError, heapKey, "5684m"); err != nil {
		return err
	}
	return d.checkWrites()
}

// showCommand runs a CLI command, prints its output, and checks its exit code and that the output contains expectedTexts.
func (d demo) showCommand(ctx context.Context, command string, expectedCode int, expectedTexts ...string) error {
	fmt.Fprintf(d.out, "$ %s %s\n", filepath.Base(d.workspace.CLI.Path), command)
	var output strings.Builder
	cmd := d.workspace.BuildCommand(ctx, slices.Insert(strings.Fields(command), 1, "-no-color")...)
	cmd.Stdout = io.MultiWriter(&output, d.out)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	actualCode := cmd.ProcessState.ExitCode()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case actualCode < 0:
		return err
	case actualCode != expectedCode:
		return fmt.Errorf("%s exited with %d instead of %d", command, actualCode, expectedCode)
	}
	for _, text := range expectedTexts {
		if !strings.Contains(output.String(), text) {
			return fmt.Errorf("%s did not print %q", command, text)
		}
	}
	return nil
}

// checkWrites checks and prints the writes that the cluster received since the last call.
func (d demo) checkWrites(expected ...simulator.Op) error {
	actual := d.cluster.ListWrites("")
	d.cluster.ClearCalls()
	if !slices.Equal(actual, expected) {
		return fmt.Errorf("the cluster received %v instead of %v", actual, expected)
	}
	if len(actual) == 0 {
		fmt.Fprintln(d.out, "\nThe cluster received no write.")
	} else {
		fmt.Fprintf(d.out, "The cluster received exactly %v.\n", actual)
	}
	return nil
}
