package e2e

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestAccSavedPlanOfOneChangedValueIsShort(t *testing.T) {
	const (
		groupCount       = 3
		maxLinesPerGroup = 20
	)
	// The resources name half of the settings. All are public, so that effective_spark_conf contains them.
	manySettings := mergeSettings(consoleSettings, nil)
	var namedSettings strings.Builder
	for i := range 200 {
		key := fmt.Sprintf("spark.hadoop.site.option-%03d", i)
		manySettings[key] = "value"
		if i%2 == 0 {
			fmt.Fprintf(&namedSettings, "%q = \"value\"\n", key)
		}
	}
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t)
		f.writeFile("provider.tf", `provider "spectrumconductor" { public_keys = ["spark.hadoop.site.*"] }`)
		formatResources := func(value string) (blocks []string) {
			conf := fmt.Sprintf("spark_conf = {\n%s\"spark.hadoop.site.option-101\" = %q\n}", &namedSettings, value)
			for i := range groupCount {
				name := getFleetGroupName(i)
				blocks = append(blocks, kind.formatImport(name, name), kind.formatBlock(name, `"`+name+`"`, formatMemory("2g"), conf))
			}
			return blocks
		}
		for i := range groupCount {
			f.AddGroup(simulator.Group{Name: getFleetGroupName(i), Saved: manySettings})
		}
		// The plan under test is the second restart, which is not in the diff unless rollout is reset after the first.
		f.writeConfig(formatResources("first")...)
		f.runApply()
		f.assertBothPlansEmpty()

		f.writeConfig(formatResources("second")...)
		f.runCLI("plan", "-out="+savedPlanFile)
		plan := f.runCLI("show", savedPlanFile)
		_, diff, _ := strings.Cut(plan, "will perform the following actions:\n\n")
		diff, _, _ = strings.Cut(diff, "Plan: ")
		if lineCount := strings.Count(diff, "\n"); lineCount == 0 || lineCount > groupCount*maxLinesPerGroup {
			t.Errorf("the diff of %d groups has %d lines, expected 1 to %d for each:\n%s", groupCount, lineCount, maxLinesPerGroup, plan)
		}
		if count := strings.Count(collapseWhitespace(diff), `rollout = "none" -> "restart"`); count != groupCount {
			t.Errorf("the diff shows %d restarts, expected %d:\n%s", count, groupCount, plan)
		}
		f.assertNotContains(diff, " - ")
	})
}

func TestAccBothPlansAreEmptyAfterEachApply(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t, simulator.AddsDefaults)
		arguments := f.prepareGroup(kind)
		steps := []string{
			formatMemory("4g"),
			formatMemory("8g") + "\n" + `spark_conf = { "spark.speculation" = "true", additionalEnv_MODE = "fast" }`,
			formatMemory("8g") + "\n" + `desired_state = "stopped"`,
		}
		for _, step := range steps {
			f.writeConfig(kind.formatResource(arguments, step))
			f.runApply()
			f.assertBothPlansEmpty()
		}
	})
}
