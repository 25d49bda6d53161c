package sparkfiles

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
)

type parseSparkDefaultsFunction struct{}

func (parseSparkDefaultsFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "parse_spark_defaults"
}

func (parseSparkDefaultsFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Read a spark-defaults.conf into a map",
		MarkdownDescription: "Returns the settings of a `spark-defaults.conf` as a map for `spark_conf`, read as Spark reads them: " +
			"the last entry of a repeated key wins, quotes and a trailing `# comment` are part of a value, and an escaped line break such as `\\n` is kept. " +
			"Unlike Spark, it keeps keys that do not start with `spark.`, and the first key after a byte-order mark.",
		Parameters: []function.Parameter{function.StringParameter{
			Name:                "text",
			MarkdownDescription: "The file's text: at most 1 MiB, and without secrets, which Terraform would store.",
		}},
		Return: function.MapReturn{ElementType: types.StringType},
	}
}

func (parseSparkDefaultsFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	resp.Error = req.Arguments.Get(ctx, &text)
	if resp.Error != nil {
		return
	}
	settings, err := conffile.ParseDefaults(text)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, "Cannot parse spark-defaults.conf: "+err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, settings)
}
