//go:build race

package instancegroup_test

import "terraform-provider-spectrumconductor/internal/simulator"

// The race detector slows the sweep about tenfold, and of all faults only a cancellation changes which goroutines overlap.
func init() { sweptFaults = []simulator.Fault{interrupted} }
