package fastpath

import (
	"context"
	"encoding/json/v2"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateState is the framework's type for private state, which it declares in an internal package.
type privateState[T any] interface {
	*T
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// decodePrivateState sets each of targets to its own copy of encoded, a JSON object with one member for each key.
// It returns false if encoded is malformed, or has a key that is reserved for the framework.
func decodePrivateState[T any, P privateState[T]](ctx context.Context, encoded []byte, targets ...*P) bool {
	var members map[string][]byte
	if len(encoded) > 0 && json.Unmarshal(encoded, &members) != nil {
		return false
	}
	for _, target := range targets {
		*target = new(T)
		for key, value := range members {
			if (*target).SetKey(ctx, key, value).HasError() {
				return false
			}
		}
	}
	return true
}
