package conffile

import (
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// The keys in Problems.Inputs for the three existing files.
const (
	InputSparkEnv      = "existing_spark_env"
	InputSparkDefaults = "existing_spark_defaults"
	InputLog4j         = "existing_log4j"
)

const (
	inputDefaultCores = "default_cores"
	inputLogLevel     = "log_level"
)

var fileNames = map[string]string{InputSparkEnv: "spark-env.sh", InputSparkDefaults: "spark-defaults.conf", InputLog4j: "the Log4j file"}

// Problems contains the errors and warnings about a Request.
type Problems struct {
	// Inputs are keyed by attribute name, Settings by the key in SparkConf, and Variables by the name in SparkEnv.
	Inputs, Settings, Variables []spark.Problem
}

// HasError reports whether the files must not be used.
func (p Problems) HasError() bool {
	isError := func(problem spark.Problem) bool { return problem.Severity == spark.Error }
	return slices.ContainsFunc(slices.Concat(p.Inputs, p.Settings, p.Variables), isError)
}

func (p *Problems) addError(input, detail string) {
	p.Inputs = append(p.Inputs, spark.Problem{Key: input, Severity: spark.Error, Summary: "Invalid " + input, Detail: detail})
}

func (p *Problems) addFileError(input string, err error) {
	message := err.Error()
	detail := strings.ToUpper(message[:1]) + message[1:] + "."
	p.Inputs = append(p.Inputs, spark.Problem{Key: input, Severity: spark.Error, Summary: "Cannot edit " + fileNames[input], Detail: detail})
}

func (p *Problems) addWarning(input, summary, detail string) {
	p.Inputs = append(p.Inputs, spark.Problem{Key: input, Severity: spark.Warning, Summary: summary, Detail: detail})
}
