package sizing

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"terraform-provider-spectrumconductor/internal/heap"
)

type sizeMiBFunction struct{}

func (sizeMiBFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "size_mib"
}

func (sizeMiBFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Convert a size to MiB",
		MarkdownDescription: "Returns a size as a number of MiB, without rounding. Every unit is binary, as in Spark. " +
			"A number without a unit is an error, since Spark takes it as bytes for some keys and as MiB for others.",
		Parameters: []function.Parameter{function.StringParameter{
			Name:                "size",
			MarkdownDescription: "A size as Spark or people write it, such as `2g`, `1536m` or `1.5 GiB`.",
		}},
		Return: function.Float64Return{},
	}
}

func (sizeMiBFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var size string
	resp.Error = req.Arguments.Get(ctx, &size)
	if resp.Error != nil {
		return
	}
	mib, err := heap.ParseMiB(size)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, fmt.Sprintf("size is not a valid size: %s", err))
		return
	}
	resp.Error = resp.Result.Set(ctx, mib)
}
