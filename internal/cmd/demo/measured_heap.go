package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const measuredHeapConfiguration = `data "spectrumconductor_instance_group" "analytics" {
  name = "` + groupName + `"
}

data "spectrumconductor_measured_executor_heap" "training" {
  event_log_path   = "event-logs"
  current_settings = data.spectrumconductor_instance_group.analytics.effective_spark_conf
}

output "explanation" {
  value = data.spectrumconductor_measured_executor_heap.training.explanation
}
`

// sampleLogDirectory contains the log of a run on Spark 3.5.5 in which only a third of an RDD fitted in the heap.
const sampleLogDirectory = "internal/eventlog/testdata/3.5.5/small-rows"

func (d demo) showMeasuredHeap(ctx context.Context) error {
	moduleDirectory, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("locating the module: %w", err)
	}
	sampleLogs := os.DirFS(filepath.Join(strings.TrimSpace(string(moduleDirectory)), sampleLogDirectory))
	if err := os.CopyFS(filepath.Join(d.workspace.Dir, "event-logs"), sampleLogs); err != nil {
		return err
	}
	const sizedHeap = "data.spectrumconductor_measured_executor_heap.training.executor_memory"
	_, resource, _ := strings.Cut(strings.ReplaceAll(configuration, heapValue, sizedHeap), "\n\n")
	fmt.Fprint(d.out, measuredHeapConfiguration+"\n")
	if err := d.workspace.WriteFile("main.tf", measuredHeapConfiguration+"\n"+resource); err != nil {
		return err
	}
	if err := d.showCommand(ctx, "plan -detailed-exitcode", exitChanges, "is extrapolated", "With a margin of 10%"); err != nil {
		return err
	}
	return d.checkWrites()
}
