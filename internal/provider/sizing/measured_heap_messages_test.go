package sizing

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/heap"
)

func TestMeasurementWarnings(t *testing.T) {
	for name, test := range map[string]struct {
		editMeasurement func(*eventlog.Measurement)
		expectedTexts   []string
	}{
		"exact and complete":  {func(m *eventlog.Measurement) { m.EvictedBlockCount = new(int64(0)) }, nil},
		"running application": {func(m *eventlog.Measurement) { m.Tasks, m.IsComplete = nil, false }, nil},
		"in progress":         {func(m *eventlog.Measurement) { m.IsComplete = false }, []string{"app-1 is still in progress"}},
		"failed jobs":         {func(m *eventlog.Measurement) { m.Tasks.FailedJobCount = 2 }, []string{"2 jobs failed"}},
		"evictions":           {func(m *eventlog.Measurement) { m.EvictedBlockCount = new(int64(3)) }, []string{"use eviction_safe_memory"}},
		"skipped log":         {func(m *eventlog.Measurement) { m.SkipReasons = []error{errors.New("app-2")} }, []string{"The first is app-2"}},
		"estimates differ": {func(m *eventlog.Measurement) {
			m.RDDs = []eventlog.CachedRDD{{PartitionCount: 2, ObservedPartitionCount: 1, EstimateSpread: 0.25}}
		}, []string{"differs by 25%"}},
	} {
		t.Run(name, func(t *testing.T) {
			measurement := &eventlog.Measurement{ApplicationIDs: []string{"app-1"}, Tasks: &eventlog.TaskStatistics{}, IsComplete: true}
			test.editMeasurement(measurement)
			messages := formatProblems(listMeasurementWarnings(measurement, keyEventLogPath))
			if !slices.EqualFunc(messages, test.expectedTexts, strings.Contains) {
				t.Errorf("got %q", messages)
			}
		})
	}
}

func TestResultListsOnlyLargestRDDs(t *testing.T) {
	measurement := &eventlog.Measurement{ApplicationIDs: []string{"app-1"}}
	for id := range int64(maxListedRDDs + 20) {
		measurement.RDDs = append(measurement.RDDs, eventlog.CachedRDD{ID: id, InMemoryBytes: id})
	}
	var model measuredHeapModel
	model.setResult(&heap.MeasuredResult{}, measurement)
	if len(model.CachedRDDs) != maxListedRDDs || model.CachedRDDs[0].ID != 20 {
		t.Errorf("cached_rdds has %d elements, from %+v", len(model.CachedRDDs), model.CachedRDDs[0])
	}
	if !strings.Contains(model.Explanation.ValueString(), "115 smaller RDDs are not shown") {
		t.Errorf("explanation = %s", model.Explanation)
	}
}
