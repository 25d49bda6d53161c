package e2e

import (
	"archive/zip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	// Every secret setting contains secretMarker, which no encoding escapes, so it is found even if the rest is escaped or truncated.
	secretMarker     = "Zq7marker"
	configuredSecret = secretMarker + ` "given" & <escaped>/` + secretMarker
	urlSecret        = secretMarker + "Url"
	serverSecret     = secretMarker + "Held"
	// controlValue is set under a public key. Finding it shows that the search would also find a secret in the same record.
	controlValue = "Zq7control"
)

func formatJDBCURL(password string) string {
	return "jdbc:db2://db:50000/A:user=etl;password=" + password + ";"
}

var commonForbiddenStrings = []string{
	secretMarker, simulator.SessionMarker, simulator.Password, simulator.Token, url.QueryEscape(simulator.Token),
	base64.RawStdEncoding.EncodeToString([]byte(simulator.Username + ":" + simulator.Password)),
}

// tracingFixture records everything that the CLI printed, logged or stored, keyed by its source.
type tracingFixture struct {
	*fixture
	records          map[string]string
	forbiddenStrings []string
}

func newTracingFixture(t *testing.T, variants ...simulator.Variant) *tracingFixture {
	t.Helper()
	f := &tracingFixture{fixture: newFixture(t, variants...), records: map[string]string{}, forbiddenStrings: slices.Clone(commonForbiddenStrings)}
	f.setEnv("TF_LOG=TRACE", "TF_LOG_PROVIDER=TRACE", "TF_LOG_PATH="+f.getPath(logFile))
	return f
}

const secretVariables = `
variable "secret" { ephemeral = true }
variable "url" { ephemeral = true }
variable "password" { ephemeral = true }
variable "token" { ephemeral = true }
provider "spectrumconductor" {
  password = var.password
  token    = var.token
}
`

func formatSecretArguments(version int) string {
	return fmt.Sprintf(`spark_conf = { "spark.local.dir" = "/%s" }
		secret_spark_conf_wo = { "spark.authenticate.secret" = "${var.secret}%[2]d", "spark.db.url" = var.url }
		secret_spark_conf_wo_version = %[2]d`, controlValue, version)
}

func buildSecretSettings(version int) settings {
	return settings{"spark.local.dir": "/" + controlValue, "spark.authenticate.secret": fmt.Sprint(configuredSecret, version), "spark.db.url": formatJDBCURL(urlSecret)}
}

// runForBothAuthMethods tests spark_config with a password and instance_group with a token. Both use the same client.
func runForBothAuthMethods(t *testing.T, test func(*tracingFixture, resourceKind)) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newTracingFixture(t)
		f.writeFile("secrets.tf", secretVariables)
		f.setEnv("TF_VAR_secret="+configuredSecret, "TF_VAR_url="+formatJDBCURL(urlSecret))
		if kind == sparkConfig {
			f.setEnv("TF_VAR_password="+simulator.Password, "TF_VAR_token=")
		} else {
			f.setEnv("SPECTRUMCONDUCTOR_USERNAME=", "SPECTRUMCONDUCTOR_PASSWORD=")
			f.setEnv("TF_VAR_password=", "TF_VAR_token="+simulator.Token)
		}
		test(f, kind)
	})
}

var privateStatePattern = regexp.MustCompile(`"private": ?"([^"]*)"`)

// recordOutput records the output of a command and the files that it wrote. It returns output.
func (f *tracingFixture) recordOutput(output string) string {
	f.t.Helper()
	f.records["output"] += output
	f.recordFiles("", os.DirFS(f.workspace.Dir), stateFile+"*", generatedFile, "errored.tfstate", "crash.log")
	return output
}

func (f *tracingFixture) recordFiles(prefix string, files fs.FS, patterns ...string) {
	f.t.Helper()
	for _, pattern := range patterns {
		names, err := fs.Glob(files, pattern)
		requireNoError(f.t, err)
		for _, name := range names {
			content, err := fs.ReadFile(files, name)
			requireNoError(f.t, err)
			f.records[prefix+name] += string(content)
			for _, match := range privateStatePattern.FindAllSubmatch(content, -1) {
				f.recordPrivateState(string(match[1]))
			}
		}
	}
}

// recordPrivateState decodes two layers of base64: Terraform's, and the framework's for each key.
func (f *tracingFixture) recordPrivateState(encoded string) {
	f.t.Helper()
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	requireNoError(f.t, err)
	var values map[string][]byte
	requireNoError(f.t, json.Unmarshal(decoded, &values))
	f.records["private state"] += fmt.Sprintf("%s", values)
}

func (f *tracingFixture) applyThroughSavedPlan() {
	f.t.Helper()
	f.recordOutput(f.runCLI("plan", "-out="+savedPlanFile))
	archive, err := zip.OpenReader(f.getPath(savedPlanFile))
	requireNoError(f.t, err)
	defer archive.Close()
	for _, file := range archive.File {
		f.recordFiles("saved plan: ", archive, file.Name)
	}
	f.recordOutput(f.runApply(savedPlanFile))
}

// assertNoLeak searches every record, and checks that the same search finds controlValue in each of controlSources.
func (f *tracingFixture) assertNoLeak(controlSources ...string) {
	f.t.Helper()
	f.records[logFile] = f.readFile(logFile)
	for source := range f.records {
		for _, secret := range f.forbiddenStrings {
			if excerpt := f.findExcerpt(source, secret); excerpt != "" {
				f.t.Errorf("%s contains %q: %s", source, secret, excerpt)
			}
		}
	}
	for _, source := range controlSources {
		if f.findExcerpt(source, controlValue) == "" {
			f.t.Errorf("the search does not find controlValue in %s, so it would miss a secret there", source)
		}
	}
}

// findExcerpt returns the text around the first match, or "".
func (f *tracingFixture) findExcerpt(source, text string) string {
	f.t.Helper()
	record, exists := f.records[source]
	if !exists {
		f.t.Fatalf("nothing was recorded from %q", source)
	}
	index := strings.Index(record, text)
	if index < 0 {
		return ""
	}
	return record[max(index-200, 0):min(index+200, len(record))]
}

var serverSecrets = settings{"spark.ssl.keyPassword": serverSecret, "spark.hive.url": formatJDBCURL(serverSecret)}

// prepareGroup adds the group for a spark_config, or returns the arguments with which an instance_group creates it.
func (f *fixture) prepareGroup(kind resourceKind) (arguments string) {
	if kind == instanceGroup {
		return formatRegistration(controlValue)
	}
	f.AddGroup(simulator.Group{Name: groupName})
	return ""
}

func (f *tracingFixture) addServerSecrets() {
	for key, value := range serverSecrets {
		f.SetSetting(groupName, key, value)
	}
}

func TestAccSecretsReachNoOutputLogOrState(t *testing.T) {
	runForBothAuthMethods(t, func(f *tracingFixture, kind resourceKind) {
		arguments := f.prepareGroup(kind)
		f.writeConfig(kind.formatResource(arguments, formatSecretArguments(1)))
		f.applyThroughSavedPlan()
		f.assertRunning(groupName, buildSecretSettings(1))

		f.addServerSecrets()
		f.writeConfig(kind.formatResource(arguments, formatSecretArguments(2)), `
			data "spectrumconductor_instance_groups" "all" {}
			output "all" { value = data.spectrumconductor_instance_groups.all }`)
		f.applyThroughSavedPlan()
		f.assertWrites(restartWrites...)
		f.assertRunning(groupName, mergeSettings(serverSecrets, buildSecretSettings(2)))

		f.writeFile("import.tf", kind.formatImport("again", groupName))
		f.recordOutput(f.runCLI("plan", "-generate-config-out="+generatedFile))
		f.assertNoLeak("output", stateFile, stateFile+".backup", generatedFile, "saved plan: tfplan", "saved plan: tfstate")
		if kind == instanceGroup {
			f.assertNoLeak("private state")
		}
	})
}

func TestAccSecretsInErrorResponsesAreRedacted(t *testing.T) {
	runForBothAuthMethods(t, func(f *tracingFixture, kind resourceKind) {
		// Only the first such request is echoed, so that the rollback succeeds.
		applyWithEchoedRequest := func(op simulator.Op, expectedTexts ...string) {
			var isInjected atomic.Bool
			f.InjectFaults(func(call simulator.Call) simulator.Fault {
				if call.Op == op && !isInjected.Swap(true) {
					return simulator.EchoRequest
				}
				return simulator.NoFault
			})
			f.assertContains(f.recordOutput(f.runFailingApply()), append(expectedTexts, "Cannot process")...)
		}
		arguments := f.prepareGroup(kind)
		f.writeConfig(kind.formatResource(arguments, formatSecretArguments(1)))
		if kind == instanceGroup {
			applyWithEchoedRequest(simulator.OpLogon, "Authorization")
			applyWithEchoedRequest(simulator.OpRegister, "conductorinstancename")
		}
		f.recordOutput(f.runApply())

		f.addServerSecrets()
		f.writeConfig(kind.formatResource(arguments, formatSecretArguments(2)))
		applyWithEchoedRequest(simulator.OpGet, map[resourceKind]string{sparkConfig: "Authorization", instanceGroup: "csrftoken"}[kind])
		applyWithEchoedRequest(simulator.OpSave, "spark.authenticate.secret", "spark.db.url", "spark.hive.url", "spark.ssl.keyPassword")
		f.assertRunning(groupName, mergeSettings(serverSecrets, buildSecretSettings(1)))
		f.assertNoLeak("output", logFile, stateFile)

		f.recordOutput(f.runApply())
		f.assertRunning(groupName, mergeSettings(serverSecrets, buildSecretSettings(2)))
	})
}
