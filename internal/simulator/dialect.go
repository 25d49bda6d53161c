package simulator

import (
	"fmt"
	"slices"
	"strings"
)

// Variant is one possible behavior of a real server on an open point of the API, written point=variant.
type Variant string

// The variants. The first of each point is the default.
const (
	SettingsTopLevel Variant = "settings=top-level"
	SettingsNested   Variant = "settings=nested"
	SettingsHidden   Variant = "settings=hidden"
	SettingsEmpty    Variant = "settings=empty"

	ValuesStrings Variant = "values=strings"
	ValuesNative  Variant = "values=native"
	ValuesWrapped Variant = "values=wrapped"
	ValuesFloat   Variant = "values=float" // 7077 is returned as the number 7077.0

	UnsetAbsent  Variant = "unset=absent"
	UnsetNull    Variant = "unset=null"
	UnsetNoValue Variant = "unset=no-value"

	ListsString Variant = "lists=string"
	ListsArray  Variant = "lists=array" // a value that contains commas is returned as an array

	CharsetUTF8   Variant = "charset=utf-8"
	CharsetLatin1 Variant = "charset=iso-8859-1"

	OmittedDropped Variant = "omitted=dropped"
	OmittedKept    Variant = "omitted=kept"

	UnsettableStored  Variant = "unsettable=stored"
	UnsettableIgnored Variant = "unsettable=ignored"

	AddsNothing   Variant = "adds=nothing"
	AddsDefaults  Variant = "adds=defaults"
	AddsRespelled Variant = "adds=respelled"
	AddsConsumers Variant = "adds=consumers"

	SecretsClear         Variant = "secrets=clear"
	SecretsMasked        Variant = "secrets=masked"
	SecretsPlaceholder   Variant = "secrets=placeholder"
	SecretsCiphertext    Variant = "secrets=ciphertext"
	SecretsSparkRedacted Variant = "secrets=spark-redacted" // also for a public key whose value matches Spark's pattern
	SecretsNull          Variant = "secrets=null"
	SecretsEmpty         Variant = "secrets=empty"

	SaveReady      Variant = "after-save=ready"
	SaveRegistered Variant = "after-save=registered"
	SaveBusy       Variant = "after-save=busy"
	SaveLate       Variant = "after-save=old-settings" // reads return the old settings for Delays.Stale

	StateImmediate Variant = "after-204=in-transition"
	StateStale     Variant = "after-204=old-state"

	UnknownEmpty    Variant = "unknown-id=empty"
	UnknownNotFound Variant = "unknown-id=404"

	Rejection400 Variant = "refusal=400"
	Rejection409 Variant = "refusal=409"
	Rejection500 Variant = "refusal=500"

	ListComplete        Variant = "list=complete"
	ListCapped          Variant = "list=capped"
	ListEmptyAfterWrite Variant = "list=empty-after-write" // lists and lookups return [] for Delays.EmptyList

	FilterHonored     Variant = "state-filter=honored"
	FilterIgnored     Variant = "state-filter=ignored"
	FilterRunningOnly Variant = "state-filter=running-only"

	Expiry401        Variant = "expired-session=401"
	Expiry403        Variant = "expired-session=403"
	Expiry302        Variant = "expired-session=302"
	ExpirySignInPage Variant = "expired-session=sign-in-page"

	MasterPortImmediate Variant = "master-port=immediate"
	MasterPortLate      Variant = "master-port=late" // master URLs lack their port for Delays.Stale after a start

	RedeployAccepted Variant = "redeploy=accepted"
	RedeployRejected Variant = "redeploy=rejected" // a deploy of a READY group is rejected

	StartStable  Variant = "after-start=stays"
	StartCrashes Variant = "after-start=error" // every start is followed by ERROR after Delays.Crash

	AnacondaInputsReturned Variant = "anaconda-inputs=returned"
	AnacondaDeployHomeOnly Variant = "anaconda-inputs=deploy-home-only"

	UnknownObject404 Variant = "unknown-object=404"
	UnknownObject400 Variant = "unknown-object=400"
	UnknownObject500 Variant = "unknown-object=500"

	EnvironmentsArray  Variant = "environment-list=array"
	EnvironmentsObject Variant = "environment-list=object"

	DuplicateRejected Variant = "duplicate=rejected"
	DuplicateIgnored  Variant = "duplicate=ignored" // for a notebook; an Anaconda instance is rejected
	DuplicateCreated  Variant = "duplicate=created"

	StoppedNotebooksListed Variant = "stopped-notebooks=listed"
	StoppedNotebooksHidden Variant = "stopped-notebooks=hidden"
)

// VariantGroups lists the variants of each open point about instance groups.
var VariantGroups = [][]Variant{
	{SettingsTopLevel, SettingsNested, SettingsHidden, SettingsEmpty},
	{ValuesStrings, ValuesNative, ValuesWrapped, ValuesFloat},
	{UnsetAbsent, UnsetNull, UnsetNoValue},
	{ListsString, ListsArray},
	{CharsetUTF8, CharsetLatin1},
	{OmittedDropped, OmittedKept},
	{UnsettableStored, UnsettableIgnored},
	{AddsNothing, AddsDefaults, AddsRespelled, AddsConsumers},
	{SecretsClear, SecretsMasked, SecretsPlaceholder, SecretsCiphertext, SecretsSparkRedacted, SecretsNull, SecretsEmpty},
	{SaveReady, SaveRegistered, SaveBusy, SaveLate},
	{StateImmediate, StateStale},
	{UnknownEmpty, UnknownNotFound},
	{Rejection400, Rejection409, Rejection500},
	{ListComplete, ListCapped, ListEmptyAfterWrite},
	{FilterHonored, FilterIgnored, FilterRunningOnly},
	{Expiry401, Expiry403, Expiry302, ExpirySignInPage},
	{MasterPortImmediate, MasterPortLate},
}

// FailureVariantGroups lists the open points under whose second variant no restart can succeed.
// They are not in VariantGroups, because they would hide every variant that they were paired with.
var FailureVariantGroups = [][]Variant{
	{RedeployAccepted, RedeployRejected},
	{StartStable, StartCrashes},
}

// ObjectVariantGroups lists the variants of each open point about Anaconda instances, conda environments and users' notebooks.
var ObjectVariantGroups = [][]Variant{
	{AnacondaInputsReturned, AnacondaDeployHomeOnly},
	{UnknownObject404, UnknownObject400, UnknownObject500},
	{EnvironmentsArray, EnvironmentsObject},
	{DuplicateRejected, DuplicateIgnored, DuplicateCreated},
	{StoppedNotebooksListed, StoppedNotebooksHidden},
}

// ListAllVariantGroups returns the variants of every open point.
func ListAllVariantGroups() [][]Variant {
	return slices.Concat(VariantGroups, FailureVariantGroups, ObjectVariantGroups)
}

// UnsettableKey is the key that a save ignores under UnsettableIgnored.
const UnsettableKey = "spark.eventLog.enabled"

// Defaults are what the server adds under AddsDefaults.
var Defaults = map[string]string{
	"spark.executor.memory":              "1g",
	"SPARK_EGO_EXECUTOR_IDLE_TIMEOUT":    "60",
	"SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": "5",
}

// Dialect is a choice of variants; a point that it omits has its default.
type Dialect []Variant

// HasVariant reports whether the dialect names the variant.
func (d Dialect) HasVariant(variant Variant) bool { return slices.Contains(d, variant) }

// HidesSettings reports whether a group's settings, parameters and Spark version cannot be read.
func (d Dialect) HidesSettings() bool {
	return d.HasVariant(SettingsHidden) || d.HasVariant(SettingsEmpty)
}

// MasksSecrets reports whether the value of a secret cannot be read.
func (d Dialect) MasksSecrets() bool {
	return slices.ContainsFunc(d, func(variant Variant) bool {
		return variant != SecretsClear && strings.HasPrefix(string(variant), "secrets=")
	})
}

func (d Dialect) String() string {
	names := make([]string, len(d))
	for i, variant := range d {
		names[i] = string(variant)
	}
	return strings.Join(names, ",")
}

// ParseDialect reads variants separated by commas.
func ParseDialect(text string) (Dialect, error) {
	groups := ListAllVariantGroups()
	var dialect Dialect
	for _, name := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		point := slices.IndexFunc(groups, func(variants []Variant) bool { return slices.Contains(variants, Variant(name)) })
		if point < 0 {
			return nil, fmt.Errorf("%q is not a variant; choose from %s", name, Dialect(slices.Concat(groups...)))
		}
		if slices.ContainsFunc(groups[point], dialect.HasVariant) {
			return nil, fmt.Errorf("%q is a second variant of its point; use one of %s", name, Dialect(groups[point]))
		}
		dialect = append(dialect, Variant(name))
	}
	return dialect, nil
}
