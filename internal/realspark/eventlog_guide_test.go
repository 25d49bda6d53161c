package realspark_test

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/heap"
)

const (
	accuracyMeasurementsFile = "testdata/heap_accuracy.jsonl"
	accuracyChartFile        = "../../docs/images/heap-accuracy.svg"
	accuracyPartitionCount   = 24
)

var (
	accuracyJVM          = heapJVM{"3.5.5", heap.G1}
	accuracyTablePattern = regexp.MustCompile(`(?m)(^\| Workload \|.*\n\|-.*\n)(?:\|.*\n)*`)
)

type accuracyRun struct {
	HeapMiB     int64
	CachedCount int64
}

type accuracyMeasurement struct {
	Workload string
	// TrueBytes is the block manager's size. MeasuredBytes is the data source's, from a run with the smallest heap.
	SourceBytes, TrueBytes, MeasuredBytes int64
	// RequiredMiB is the model's heap for TrueBytes, without a margin.
	RequiredMiB                int64
	IBMRule, Default, Measured accuracyRun
}

// computeDefaultHeap returns the result of spectrumconductor_executor_heap when only data_size is set.
func computeDefaultHeap(t *testing.T, sourceBytes int64) *heap.Result {
	t.Helper()
	result, problems := heap.ComputeHeap(heap.Request{DataSize: new(fmt.Sprint(sourceBytes, "b"))})
	if result == nil {
		t.Fatal(problems)
	}
	return result
}

func TestHeapGuideShowsAccuracyOfCurrentModel(t *testing.T) {
	assertAccuracyGuide(t)
}

// assertAccuracyGuide compares the guide's table and chart with accuracyMeasurementsFile.
func assertAccuracyGuide(t *testing.T) {
	t.Helper()
	var measurements []accuracyMeasurement
	var rows strings.Builder
	for line := range strings.Lines(readHeapFile(t, accuracyMeasurementsFile)) {
		var m accuracyMeasurement
		if err := json.Unmarshal([]byte(line), &m); err != nil {
			t.Fatal(err)
		}
		result := computeDefaultHeap(t, m.SourceBytes)
		if result.HeapMiB != m.Default.HeapMiB || result.IBMRuleMiB != m.IBMRule.HeapMiB {
			t.Errorf("%s: the model has changed, so measure again as the heap guide says", m.Workload)
		}
		measurements = append(measurements, m)
		fmt.Fprintf(&rows, "| %s | %.0f MiB | %+.0f%% | %+.2f%% | %s | %s | %s |\n", m.Workload, float64(m.TrueBytes)/(1<<20),
			computeErrorPercentage(heap.DefaultExpansionFactor*m.SourceBytes, m.TrueBytes), computeErrorPercentage(m.MeasuredBytes, m.TrueBytes),
			m.IBMRule.formatCell(), m.Default.formatCell(), m.Measured.formatCell())
	}
	guide := readHeapFile(t, heapGuideFile)
	table := accuracyTablePattern.FindStringSubmatchIndex(guide)
	if table == nil {
		t.Fatal("the guide has no table of workloads")
	}
	assertGoldenFile(t, heapGuideFile, guide[:table[3]]+strings.NewReplacer("+0.00%", "0.00%", "-0.00%", "0.00%").Replace(rows.String())+guide[table[1]:])
	assertGoldenFile(t, accuracyChartFile, drawAccuracyChart(measurements))
}

func computeErrorPercentage(estimate, trueValue int64) float64 {
	return 100 * (float64(estimate)/float64(trueValue) - 1)
}

func (r accuracyRun) formatCell() string {
	if r.HeapMiB < accuracyJVM.Collector.GetMinHeapMiB() {
		return heap.FormatHeapSize(r.HeapMiB) + ", does not start"
	}
	return fmt.Sprintf("%s, %d%%", heap.FormatHeapSize(r.HeapMiB), 100*r.CachedCount/accuracyPartitionCount)
}

// drawAccuracyChart draws three bars for each workload: the error of each method's heap, left or right of the required heap.
func drawAccuracyChart(measurements []accuracyMeasurement) string {
	const (
		width, margin, top, rowHeight, barHeight = 860, 20, 96, 60, 15
		zeroX, pixelsPerPercent                  = 480, 1.4
	)
	colors := []string{ibmColor, computedColor, "#009e73"}
	height := top + rowHeight*len(measurements)
	canvas := newSVGCanvas(width, height, "Error of each method's heap, relative to the heap that the true cache size requires")
	canvas.drawLegend(margin, 200, colors, []string{"IBM's rule", "executor_heap, defaults", "measured_executor_heap"})
	canvas.drawText(zeroX-8, top-10, `text-anchor="end"`, "too small")
	canvas.drawText(zeroX+8, top-10, `text-anchor="start"`, "larger than required")
	for rowIndex, m := range measurements {
		y := top + rowHeight*rowIndex
		canvas.drawText(margin, y+2*barHeight-2, `font-weight="bold"`, m.Workload)
		for runIndex, run := range []accuracyRun{m.IBMRule, m.Default, m.Measured} {
			barY := y + (barHeight+1)*runIndex
			percentage := computeErrorPercentage(run.HeapMiB, m.RequiredMiB)
			endX := zeroX + int(percentage*pixelsPerPercent)
			canvas.drawRectangle(min(zeroX, endX), barY, float64(max(endX-zeroX, zeroX-endX)), barHeight, colors[runIndex])
			label := fmt.Sprintf("%+.0f%%", percentage)
			if percentage < 0 {
				canvas.drawText(endX-6, barY+12, `font-size="12" text-anchor="end"`, label)
			} else {
				canvas.drawText(endX+6, barY+12, `font-size="12"`, label)
			}
		}
	}
	canvas.drawRectangle(zeroX, top-22, 1, height-top+14, "#1b1f24")
	return canvas.finishDocument()
}
