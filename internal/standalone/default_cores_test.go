package standalone

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/settings"
)

func TestFindMismatchWithTheProperty(t *testing.T) {
	property := settings.Map{defaultCoresProperty: "2"}
	for name, test := range map[string]struct {
		cores      EffectiveCores
		values     settings.Map
		isMismatch bool
	}{
		"page_agrees":               {EffectiveCores{true, "2", false}, property, false},
		"page_differs":              {EffectiveCores{true, "4", false}, property, true},
		"page_has_none":             {EffectiveCores{true, "", false}, property, true},
		"process_has_no_option":     {EffectiveCores{true, "", true}, property, false},
		"process_has_an_option":     {EffectiveCores{true, "4", true}, property, true},
		"option_overrides_it":       {EffectiveCores{true, "4", false}, settings.Map{defaultCoresProperty: "2", DefaultCoresKey: "4"}, false},
		"removed_option_exposes_it": {EffectiveCores{true, "4", false}, settings.Map{defaultCoresProperty: "2", DefaultCoresKey: ""}, true},
	} {
		t.Run(name, func(t *testing.T) {
			expected, isMismatch := test.cores.findMismatch(test.values)
			if isMismatch != test.isMismatch || (isMismatch && expected != "2") {
				t.Errorf("findMismatch = %q, %t, expected a mismatch with 2: %t", expected, isMismatch, test.isMismatch)
			}
		})
	}
}

func TestParseMasterProcess(t *testing.T) {
	const class = " org.apache.spark.deploy.master.Master --host h --port 7077 --webui-port "
	const option = " -Dspark.deploy.defaultCores="
	for name, test := range map[string]struct {
		processes string
		expected  EffectiveCores
	}{
		"last_option_wins": {"/usr/bin/java" + option + "8" + option + "2 -Xmx1g" + class + "8081", EffectiveCores{true, "2", true}},
		"no_option":        {"java -Xmx1g" + class + "8081", EffectiveCores{true, "", true}},
		"two_masters":      {"java" + option + "3" + class + "18081\njava" + option + "2" + class + "8081\n", EffectiveCores{true, "2", true}},
		"same_port_twice":  {"java" + option + "3" + class + "8081\njava" + option + "2" + class + "8081\n", EffectiveCores{}},
		"wrapper_shell":    {"bash bin/spark-class" + class + "8081", EffectiveCores{}},
		"launcher":         {"java org.apache.spark.launcher.Main" + class + "8081", EffectiveCores{}},
		"truncated":        {"java" + option + "2 org.apache.spark.deploy.master.Master --ho", EffectiveCores{}},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := parseMasterProcess(test.processes, "8081"); actual != test.expected {
				t.Errorf("got %+v, expected %+v", actual, test.expected)
			}
		})
	}
}
