//go:build realzos

package host_test

import (
	"os"
	"strings"
	"testing"
)

// initialEnvironment still contains the provider's variables, which TestMain removes.
var initialEnvironment = os.Environ()

func TestAccRealZOSHost(t *testing.T) {
	for _, entry := range initialEnvironment {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "SPECTRUMCONDUCTOR_SSH_") {
			t.Setenv(name, value)
		}
	}
	probe := &hostProbe{
		address:          os.Getenv("ZOS_HOST"),
		confDirectory:    os.Getenv("ZOS_CONF_DIRECTORY"),
		scratchDirectory: os.Getenv("ZOS_SCRATCH_DIRECTORY"),
		log4jPath:        os.Getenv("ZOS_LOG4J_PATH"),
		masterURL:        os.Getenv("ZOS_MASTER_UI_URL"),
	}
	if probe.address == "" || probe.confDirectory == "" || probe.scratchDirectory == "" {
		t.Fatal("set ZOS_HOST, ZOS_CONF_DIRECTORY and ZOS_SCRATCH_DIRECTORY")
	}
	probe.runProbe(t)
}
