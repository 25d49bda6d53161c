package group

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// filterModel selects groups for the data source and the list resources.
type filterModel struct {
	NameGlob     types.String `tfsdk:"name_glob"`
	ConsumerPath types.String `tfsdk:"consumer_path"`
	State        types.String `tfsdk:"state"`
	SparkVersion types.String `tfsdk:"spark_version"`
}

var filterAttributes = []struct {
	name, description string
	validators        []validator.String
}{
	{"name_glob", "Only groups whose whole name matches this glob (`*`, `?`, `[abc]`).", attrvalidator.CheckString(attrvalidator.ValidateGlob)},
	{"consumer_path", "Only groups with exactly this top-level consumer.", attrvalidator.NotBlank},
	{"state", "Only groups in this state, such as `STARTED` or `READY`. `stopped` matches every state in which a group runs nothing.", attrvalidator.NotBlank},
	{"spark_version", "Only groups on exactly this Spark version.", attrvalidator.NotBlank},
}

// filterGroups returns the matching groups, sorted by name.
func (f filterModel) filterGroups(ctx context.Context, p *providerState, diags *diag.Diagnostics) []*conductor.Group {
	groups, _ := readWithDiagnostics(p, diags, func() ([]*conductor.Group, error) { return p.Groups.Cache.ListConfirmedGroups(ctx) })
	groups = slices.Clone(groups)
	applyFilter := func(filter types.String, matches func(*conductor.Group) bool) {
		if !filter.IsNull() {
			groups = slices.DeleteFunc(groups, func(group *conductor.Group) bool { return !matches(group) })
		}
	}
	// A field that the server omits must not look like a group that does not match.
	requireValue := func(attribute, value string) string {
		if value == "" {
			diags.AddAttributeError(path.Root(attribute), "Cannot filter by "+attribute,
				fmt.Sprintf("The server does not return %s for every group. Filter by name_glob or state.", attribute))
		}
		return value
	}
	glob, err := rollout.ParseGlob(f.NameGlob.ValueString())
	applyFilter(f.NameGlob, func(group *conductor.Group) bool { return err == nil && glob.MatchName(group.Name) })
	state := attrvalue.NormalizeEnum(f.State)
	applyFilter(f.State, func(group *conductor.Group) bool {
		return strings.EqualFold(string(group.State), state) || (state == string(rollout.Stopped) && group.State.IsStopped())
	})
	applyFilter(f.ConsumerPath, func(group *conductor.Group) bool {
		return conductor.IsSameConsumer(group.Name, attrvalue.GetTrimmedString(f.ConsumerPath), requireValue("consumer_path", group.ConsumerPath))
	})
	applyFilter(f.SparkVersion, func(group *conductor.Group) bool {
		return requireValue("spark_version", group.SparkVersion) == attrvalue.GetTrimmedString(f.SparkVersion)
	})
	slices.SortFunc(groups, func(a, b *conductor.Group) int { return strings.Compare(a.Name, b.Name) })
	return groups
}
