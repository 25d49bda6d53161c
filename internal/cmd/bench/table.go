//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"
)

// printTableHeader starts a Markdown table.
func printTableHeader(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

func formatSeconds(duration time.Duration) string {
	return fmt.Sprintf("%.2f s", duration.Seconds())
}

func formatMiB(byteCount int64) string {
	return fmt.Sprintf("%d MiB", byteCount>>20)
}

func formatRatio[T time.Duration | int64](numerator, denominator T) string {
	return fmt.Sprintf("%.2fx", float64(numerator)/float64(denominator))
}
