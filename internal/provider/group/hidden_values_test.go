package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// passwordKey is a password under a name that no list of secret words matches.
const passwordKey = "additionalEnv_DB2_PW"

func TestAccOnlyPublicValuesAreStored(t *testing.T) {
	const dataSourcesHCL = `
		data "spectrumconductor_instance_group" "one" { name = "$group" }
		data "spectrumconductor_instance_groups" "all" {}`
	f := newFixture(t)
	f.providerArguments = `public_keys = ["additionalEnv_PUBLIC_*"]`
	buildCreateScenario := func(name string, seed simulator.Group, arguments string, storedAttributes ...string) scenario {
		step := createSparkConfigStep(arguments)
		step.storedAttributes = storedAttributes
		return scenario{groupName: name, seed: seed, steps: []scenarioStep{step}}
	}
	fromConsole := buildCreateScenario("a-console-value-shows-only-its-key", newSeedGroup(passwordKey, secretMarker), memory2gHCL,
		"hidden_keys", `["`+passwordKey+`"]`, "effective_spark_conf.JAVA_HOME", `"/opt/java"`)
	fromConsole.steps[0].hcl += dataSourcesHCL
	f.runScenarios(
		fromConsole,
		buildCreateScenario("a-named-value-stays-out-of-effective-spark-conf", simulator.Group{}, `spark_conf = { additionalEnv_TEAM = sensitive("blue") }`,
			"effective_spark_conf.additionalEnv_TEAM", absentMember, "hidden_keys", `["additionalEnv_TEAM"]`),
		buildCreateScenario("public-keys-shows-a-value-unless-it-is-a-secret",
			newSeedGroup("additionalEnv_PUBLIC_TZ", "UTC", "additionalEnv_PUBLIC_TOKEN", secretMarker), memory2gHCL,
			"effective_spark_conf.additionalEnv_PUBLIC_TZ", `"UTC"`, "hidden_keys", `["additionalEnv_PUBLIC_TOKEN"]`),
		buildCreateScenario("a-secret-can-have-any-key", newSeedGroup(passwordKey, secretMarker+"-old"),
			fmt.Sprintf("secret_spark_conf_wo = { %s = %[2]q, additionalEnv_PUBLIC_A = %[2]q }\nsecret_spark_conf_wo_version = 1", passwordKey, secretMarker),
			"hidden_keys", `["`+passwordKey+`","additionalEnv_PUBLIC_A"]`),
	)
}

func TestLoadingStateRemovesHiddenValuesAndResetsRollout(t *testing.T) {
	session := newProtocolSession(t)
	stored := fmt.Sprintf(`{"id": "1", "rollout": "restart", "effective_spark_conf": {%q: %q, %q: "2g"}}`, passwordKey, secretMarker, memoryKey)
	for _, typeName := range []string{sparkConfigType, instanceGroupType} {
		response := mustSucceed(session.server.UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
			TypeName: typeName, RawState: &tfprotov6.RawState{JSON: []byte(stored)},
		}))
		for path, expected := range map[string]string{
			"rollout":              `"none"`,
			"effective_spark_conf": `{"` + memoryKey + `":"2g"}`,
			"hidden_keys":          `["` + passwordKey + `"]`,
		} {
			if actual, err := getJSONMember(response.UpgradedState.JSON, path); actual != expected {
				t.Errorf("%s has %s = %s (%v), expected %s", typeName, path, actual, err, expected)
			}
		}
	}
}

func TestAccSecretThatReadsBackEmptyIsOmittedFromTheSave(t *testing.T) {
	step := createSparkConfigStep(memory2gHCL)
	step.warning = `The save omits secrets … "$group" … ` + secretKey
	step.groupSettings = []string{secretKey, secretMarker}
	step.extraCheck = func(t *testing.T, f *fixture, _ simulator.Group) {
		for _, call := range f.ListCalls() {
			if strings.Contains(call.Body, secretKey) {
				t.Errorf("%s sent %s", call.Op, call.Body)
			}
		}
	}
	newFixture(t, simulator.SecretsNull, simulator.OmittedKept).runScenarios(
		scenario{groupName: "null", seed: newSeedGroup(secretKey, secretMarker), steps: []scenarioStep{step}},
	)
}

func TestAccEmptySecretThatTheServerDropsIsReported(t *testing.T) {
	step := createSparkConfigStep(memory2gHCL)
	step.warning = `Instance group "$group" may have lost a secret … ` + secretKey
	newFixture(t, simulator.SecretsNull).runScenarios(
		scenario{groupName: "null", seed: newSeedGroup(secretKey, secretMarker), steps: []scenarioStep{step}},
	)
}
