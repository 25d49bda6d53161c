// Package providerdata contains what a configured provider passes to its resources, data sources and actions.
package providerdata

import (
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// TypeName is the prefix of every type name of this provider.
const TypeName = "spectrumconductor"

// ErrConfigUnknown is the ConfigError of a provider whose arguments depend on values that are unknown at plan.
var ErrConfigUnknown = errors.New("the provider's arguments are not known until apply. Apply what they depend on first, with -target")

// Data is one configured provider. It lives for one plan or one apply.
type Data struct {
	// ConfigError is the reason why Conductor cannot be called. If it is set, Client and Groups are nil.
	ConfigError error
	Client      *conductor.Client
	Groups      *instancegroup.Manager
	// Engine runs the rollouts of groups and hosts. It is never nil.
	Engine *rollout.Engine
	// PublicKeys contains the globs of public_keys.
	PublicKeys []rollout.Glob

	familyStates sync.Map
}

// CheckConfigured reports whether Conductor can be called, and adds an error to diags if it cannot.
func (d *Data) CheckConfigured(diags *diag.Diagnostics) bool {
	if d.ConfigError != nil {
		diags.AddError("The provider cannot call Conductor", diagnostics.FormatError(d.ConfigError))
	}
	return d.ConfigError == nil
}

// IsConfigUnknown reports whether the plan must skip its server checks, which then run at apply.
func (d *Data) IsConfigUnknown() bool { return errors.Is(d.ConfigError, ErrConfigUnknown) }

// IsPublicKey reports whether key matches public_keys. It returns false if d is nil.
func (d *Data) IsPublicKey(key string) bool {
	return d != nil && slices.ContainsFunc(d.PublicKeys, func(glob rollout.Glob) bool { return glob.MatchName(key) })
}

// GetFamilyState returns the one value of type T that belongs to data, calling create on first use.
// Families keep their per-run state here. It returns nil if data is nil, as it is during validation.
func GetFamilyState[T any](data *Data, create func() *T) *T {
	if data == nil {
		return nil
	}
	getState, _ := data.familyStates.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(create))
	return getState.(func() *T)()
}
