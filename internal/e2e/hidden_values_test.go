package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

var propertySeed = flag.Uint64("seed", 1, "the seed of the random settings in TestAccRandomValuesUnderRandomKeysNeverLeak")

// Each format takes a random upper-case word. The words identify nothing as a secret.
var randomKeyFormats = []string{
	"%s", "SPARK_%s", "SPARK_EGO_%s", "additionalEnv_%s", "additionalEnv_%s_HOME",
	"spark.%s", "spark.%s.dir", "spark.%s.timeout", "spark.%s.enabled",
	"spark.executorEnv.%s", "spark.hadoop.%s", "spark.sql.catalog.%s", "spark.yarn.appMasterEnv.%s",
}

// Each format takes a random number, which no encoding escapes. Several imitate the types whose values are public.
var randomValueFormats = []string{
	"%s", "%sm", "%ss", "0.%s", "/opt/%s", "com.example.C%s", "Tr0ub4dor%s", "-Dx=%s", "https://example.com/%s", `é "%s" \ <&>`,
}

// settingGenerator creates random settings, and records the number that identifies each value.
type settingGenerator struct {
	random      *rand.Rand
	identifiers []string
}

func (g *settingGenerator) generateIdentifier() string {
	identifier := fmt.Sprint(1e14 + g.random.Int64N(9e14))
	g.identifiers = append(g.identifiers, identifier)
	return identifier
}

func (g *settingGenerator) generateValue() string {
	format := randomValueFormats[g.random.IntN(len(randomValueFormats))]
	return fmt.Sprintf(format, g.generateIdentifier())
}

// generateSettings returns perFormatCount settings for each of randomKeyFormats.
func (g *settingGenerator) generateSettings(perFormatCount int) settings {
	generated := settings{}
	for _, format := range slices.Repeat(randomKeyFormats, perFormatCount) {
		word := make([]byte, 6+g.random.IntN(6))
		for i := range word {
			word[i] = 'A' + byte(g.random.IntN(26))
		}
		generated[fmt.Sprintf(format, word)] = g.generateValue()
	}
	return generated
}

const hiddenValuesConfig = `
provider "spectrumconductor" {
  public_keys = ["additionalEnv_CONTROL"]
}
variable "secrets" {
  type      = map(string)
  ephemeral = true
}
data "spectrumconductor_instance_group" "one" { name = "analytics" }
data "spectrumconductor_instance_groups" "all" {}
output "groups" { value = [data.spectrumconductor_instance_group.one, data.spectrumconductor_instance_groups.all] }
`

func TestAccRandomValuesUnderRandomKeysNeverLeak(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newTracingFixture(t)
		generator := &settingGenerator{random: rand.New(rand.NewPCG(*propertySeed, uint64(len(kind))))}
		f.writeFile("common.tf", hiddenValuesConfig)

		expected := generator.generateSettings(4)
		// The catalogue has these keys. The last two are public only if they contain plain paths.
		expected["spark.driver.extraJavaOptions"] = generator.generateValue()
		expected["spark.executor.extraJavaOptions"] = generator.generateValue()
		expected["spark.eventLog.dir"] = "s3a://" + generator.generateIdentifier() + "@bucket/logs"
		expected["spark.jars"] = "https://example.com/" + generator.generateIdentifier() + "/a.jar"
		expected["additionalEnv_CONTROL"] = controlValue
		f.AddGroup(simulator.Group{Name: groupName, Saved: expected})
		secrets := generator.generateSettings(1)
		rotateSecrets := func(version int) {
			for _, key := range slices.Sorted(maps.Keys(secrets)) {
				secrets[key] = generator.generateValue()
			}
			encoded, err := json.Marshal(secrets)
			requireNoError(t, err)
			f.setEnv("TF_VAR_secrets=" + string(encoded))
			f.writeConfig(kind.formatExistingResource("secret_spark_conf_wo = var.secrets", fmt.Sprint("secret_spark_conf_wo_version = ", version)))
		}

		rotateSecrets(1)
		f.applyThroughSavedPlan()
		f.assertRunning(groupName, mergeSettings(expected, secrets))
		f.assertContains(f.readFile(stateFile), slices.Collect(maps.Keys(expected))...)

		// A console user adds settings, and overwrites one secret that the resource owns.
		consoleEdits := generator.generateSettings(1)
		maps.Copy(expected, consoleEdits)
		consoleEdits[slices.Min(slices.Collect(maps.Keys(secrets)))] = generator.generateValue()
		for key, value := range consoleEdits {
			f.SetSetting(groupName, key, value)
		}
		f.recordOutput(f.runCLI("plan", "-refresh-only"))

		rotateSecrets(2)
		var isInjected atomic.Bool
		f.InjectFaults(func(call simulator.Call) simulator.Fault {
			if call.Op == simulator.OpSave && !isInjected.Swap(true) {
				return simulator.EchoRequest
			}
			return simulator.NoFault
		})
		f.recordOutput(f.runFailingApply())
		f.applyThroughSavedPlan()
		f.assertRunning(groupName, mergeSettings(expected, secrets))

		if f.hasFeature(listResources) {
			f.writeFile("all.tfquery.hcl", fmt.Sprintf("list %q \"all\" {\nprovider = spectrumconductor\ninclude_resource = true\n}\n", kind.getTypeName()))
			f.recordOutput(f.runCLI("query", "-json", "-generate-config-out="+generatedFile))
			requireNoError(t, os.Remove(f.getPath(generatedFile)))
		}
		f.writeFile("import.tf", kind.formatImport("again", groupName))
		f.recordOutput(f.runCLI("plan", "-generate-config-out="+generatedFile))

		f.forbiddenStrings = append(f.forbiddenStrings, generator.identifiers...)
		f.assertNoLeak("output", stateFile, generatedFile, "saved plan: tfplan", "saved plan: tfstate")
	})
}

func TestAccSensitiveVariableIsNeverPrinted(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t)
		f.addGroup(groupName)
		f.setEnv("TF_VAR_private=" + secretMarker)
		f.writeFile("variables.tf", `variable "private" { sensitive = true }`)
		const conf = `spark_conf = { additionalEnv_OWNER = var.private }`
		for _, arguments := range [][]string{{conf}, {conf, formatMemory("4g")}} {
			f.writeConfig(kind.formatExistingResource(arguments...))
			f.assertNotContains(f.runApply(), secretMarker)
		}
		f.assertRunning(groupName, mergeSettings(tunedSettings, settings{"additionalEnv_OWNER": secretMarker}))
	})
}
