package realspark_test

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/heap"
)

const (
	ibmColor      = "#e69f00"
	computedColor = "#0b62a4"
)

type svgCanvas struct{ markup strings.Builder }

func newSVGCanvas(width, height int, title string) *svgCanvas {
	canvas := &svgCanvas{}
	fmt.Fprintf(&canvas.markup, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="13" fill="#1b1f24">`+"\n", width, height)
	canvas.drawRectangle(0, 0, float64(width), height, "#fff")
	canvas.drawText(20, 30, `font-size="16" font-weight="bold"`, title)
	return canvas
}

func (c *svgCanvas) drawText(x, y int, attributes, content string) {
	fmt.Fprintf(&c.markup, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, attributes, content)
}

func (c *svgCanvas) drawRectangle(x, y int, width float64, height int, color string) {
	fmt.Fprintf(&c.markup, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, height, color)
}

func (c *svgCanvas) drawLegend(x, entryWidth int, colors, labels []string) {
	for index, color := range colors {
		c.drawRectangle(x+entryWidth*index, 44, 14, 14, color)
		c.drawText(x+entryWidth*index+20, 56, `font-size="13"`, labels[index])
	}
}

func (c *svgCanvas) finishDocument() string { return c.markup.String() + "</svg>\n" }

// drawHeapChart draws a panel for each JVM, with a pair of bars for each size of data.
func drawHeapChart(measurements []heapMeasurement) string {
	const (
		margin, panelWidth, labelWidth, maxBarWidth = 20, 420, 66, 280.0
		top, rowHeight, barHeight                   = 104, 50, 19
	)
	width := margin + panelWidth*len(heapJVMs)
	height := top + rowHeight*len(heapDataSizesMiB) + margin/2
	canvas := newSVGCanvas(width, height, "Share of the data that each heap caches, by in-memory size")
	drawBar := func(x, y int, run heapRun, color, textColor string) {
		canvas.drawRectangle(x, y, maxBarWidth, barHeight, "#eef0f2")
		label := heap.FormatHeapSize(run.HeapMiB)
		if len(run.Cached) == 0 {
			label += ": Spark does not start"
		} else {
			run.Cached = run.Cached[:1]
			canvas.drawRectangle(x, y, maxBarWidth*run.Cached[0]/100, barHeight, color)
			canvas.drawText(x+maxBarWidth+8, y+14, `font-weight="bold"`, run.formatPercentages())
		}
		canvas.drawText(x+6, y+14, `font-size="12" fill="`+textColor+`"`, label)
	}

	canvas.drawLegend(margin, 110, []string{ibmColor, computedColor}, []string{"IBM's rule", "executor_memory"})
	for i, jvm := range heapJVMs {
		canvas.drawText(margin+panelWidth*i+labelWidth, top-12, `font-weight="bold"`, "Spark "+jvm.String())
	}
	for _, m := range measurements {
		x := margin + labelWidth + panelWidth*slices.Index(heapJVMs, m.JVM)
		y := top + rowHeight*slices.Index(heapDataSizesMiB, m.DataMiB)
		canvas.drawText(x-10, y+barHeight+5, `text-anchor="end"`, formatDataSize(m.DataMiB))
		drawBar(x, y, m.IBMRule, ibmColor, "#1b1f24")
		drawBar(x, y+barHeight+1, m.Computed, computedColor, "#fff")
	}
	return canvas.finishDocument()
}
