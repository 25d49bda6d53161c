package host_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-spectrumconductor/internal/provider"
	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/provider/host"
)

const validRestart = `"stop_command": "stop", "start_command": "start", `

// validateConfig returns the errors of a resource, given as JSON attributes on top of a minimal valid configuration.
func validateConfig(t *testing.T, typeSuffix, attributes string) string {
	t.Helper()
	config := map[string]jsontext.Value{"host": []byte(`"spark1"`), "conf_directory": []byte(`"/conf"`)}
	if typeSuffix == "log4j_config" {
		config = map[string]jsontext.Value{"host": []byte(`"spark1"`), "path": []byte(`"/log4j.properties"`), "log_level": []byte(`"WARN"`)}
	}
	var overrides map[string]jsontext.Value
	if err := json.Unmarshal([]byte("{"+attributes+"}"), &overrides); err != nil {
		t.Fatal(err)
	}
	maps.Copy(config, overrides)
	encoded, err := json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	response, err := provider.NewServer("test").ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName:           "spectrumconductor_" + typeSuffix,
		Config:             &tfprotov6.DynamicValue{JSON: encoded},
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(acctest.FormatDiagnostics(response.Diagnostics, tfprotov6.DiagnosticSeverityError), "\n")
}

func TestStandaloneConfigValidation(t *testing.T) {
	const secret, version = "Zq81-secret-value", `, "secret_spark_conf_wo_version": "1"`
	for name, test := range map[string]struct{ attributes, expected string }{
		"as_people_type": {attributes: `"host": " ZOS1:2222 ", "conf_directory": "/conf/ ", "write_method": "In_Place", "file_encodings": {"spark-env.sh": "ibm1047"},
			"restart": {` + validRestart + `"master_ui_url": "zos1:8081/json/", "start_timeout": "10 min"}`},
		"secret_variable":        {attributes: `"secret_spark_conf_wo": {"DB2_X": "` + secret + `"}` + version},
		"user_in_host":           {`"host": "spark@zos1"`, "ssh.username"},
		"relative_directory":     {`"conf_directory": "$SPARK_HOME/conf"`, "absolute path"},
		"zero_cores":             {`"default_cores": 0`, "from 1"},
		"fractional_memory":      {`"executor_memory": "5.55g"`, "executor_memory"},
		"memory_twice":           {`"executor_memory": "2g", "spark_conf": {"spark.executor.memory": "2g"}`, "set twice"},
		"variable_in_spark_conf": {`"spark_conf": {"SPARK_WORKER_MEMORY": "8g"}`, "spark_env"},
		"property_in_spark_env":  {`"spark_env": {"spark.executor.memory": "8g"}`, "spark_conf"},
		"attribute_in_spark_env": {`"spark_env": {"default_cores": "2"}`, "Not a Spark variable"},
		"secret_in_spark_conf":   {`"spark_conf": {"spark.ssl.keyStorePassword": "` + secret + `"}`, "Secret in spark.ssl.keyStorePassword"},
		"secret_in_spark_env":    {`"spark_env": {"DB2_PASSWORD": "` + secret + `"}`, "DB2_PASSWORD"},
		"secret_without_version": {`"secret_spark_conf_wo": {"DB2_X": "` + secret + `"}`, "Missing secret_spark_conf_wo_version"},
		"empty_secret":           {`"secret_spark_conf_wo": {"DB2_X": "\n"}` + version, "Empty secret"},
		"invalid_secret_key":     {`"secret_spark_conf_wo": {"DB2 X": "` + secret + `"}` + version, "Invalid key"},
		"unknown_encoding":       {`"file_encodings": {"spark-env.sh": "EBCDIC"}`, "IBM-1047"},
		"unknown_file":           {`"file_encodings": {"log4j.properties": "UTF-8"}`, "spark-defaults.conf"},
		"triggers_alone":         {`"restart_triggers": {"a": "1"}`, "requires restart"},
		"rpc_url":                {`"restart": {` + validRestart + `"master_ui_url": "spark://zos1:7077"}`, "web UI"},
		"password_in_url":        {`"restart": {` + validRestart + `"master_ui_url": "http://u:` + secret + `@zos1"}`, "stored in state"},
		"zero_timeout":           {`"timeouts": {"update": "0s"}`, "positive duration"},
	} {
		t.Run(name, func(t *testing.T) {
			message := validateConfig(t, "standalone_config", test.attributes)
			if (message == "") != (test.expected == "") || !strings.Contains(message, test.expected) || strings.Contains(message, secret) {
				t.Errorf("errors = %q, expected %q and no secret", message, test.expected)
			}
		})
	}
}

func TestLog4jConfigValidation(t *testing.T) {
	for attributes, expected := range map[string]string{
		`"log_level": " error "`: "", `"log_level": "QUIET"`: "WARN", `"path": "/conf/"`: "path of a file", `"on_destroy": "unset"`: "restore",
		`"spark_version": "3.5.5"`: "", `"spark_version": "latest"`: "Use a Spark version",
	} {
		message := validateConfig(t, "log4j_config", attributes)
		if (message == "") != (expected == "") || !strings.Contains(message, expected) {
			t.Errorf("%s: errors = %q, expected %q", attributes, message, expected)
		}
	}
}

func TestParseImportID(t *testing.T) {
	for id, expected := range map[string][2]string{
		"zos1:/a:/b": {"zos1", "/a:/b"}, "zos1:2222:/conf\n": {"zos1:2222", "/conf"}, "[::1]:2222:/conf": {"[::1]:2222", "/conf"},
		"zos1": {}, "zos1:conf": {}, ":/conf": {}, "ssh://zos1/conf": {},
	} {
		address, path, err := host.ParseImportID(id)
		if [2]string{address, path} != expected || (err == nil) != (address != "") {
			t.Errorf("ParseImportID(%q) = %q, %q, %v, expected %q", id, address, path, err, expected)
		}
	}
}

func TestInvalidSSHVariableNamesItsArgument(t *testing.T) {
	for argument, value := range map[string]string{"port": "ssh", "connect_timeout": "30", "use_agent": "maybe"} {
		t.Run(argument, func(t *testing.T) {
			t.Setenv("SPECTRUMCONDUCTOR_SSH_"+strings.ToUpper(argument), value)
			_, err := host.BuildRemoteConfig(types.ObjectNull(nil))
			if err == nil || !strings.HasPrefix(err.Error(), "ssh."+argument) {
				t.Errorf("error = %v", err)
			}
		})
	}
}
