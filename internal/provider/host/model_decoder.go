package host

import (
	"cmp"
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

// modelDecoder converts a configuration, a plan or a state. After an error it returns an empty model.
type modelDecoder func(ctx context.Context, raw tftypes.Value, diags *diag.Diagnostics) resourceModel

type modelPointer[M any] interface {
	*M
	resourceModel
}

func newModelDecoder[M any, P modelPointer[M]](buildSchema func() schema.Schema) modelDecoder {
	var codec attrvalue.ModelCodec[M]
	getSchema := sync.OnceValue(buildSchema)
	return func(ctx context.Context, raw tftypes.Value, diags *diag.Diagnostics) resourceModel {
		return P(cmp.Or(codec.DecodeModel(ctx, getSchema(), raw, diags), new(M)))
	}
}
