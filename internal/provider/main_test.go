package provider_test

import (
	"flag"
	"log"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	// The developer's own cluster must not become a failover host of the simulator.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "SPECTRUMCONDUCTOR_") {
			_ = os.Unsetenv(name)
		}
	}
	// The tests mostly wait for simulated transitions. The command line, which is parsed later, can still override this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
