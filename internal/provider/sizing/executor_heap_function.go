package sizing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/spark"
)

// executorHeapFunction derives its inputs and outputs from the schema of executorHeapDataSource.
type executorHeapFunction struct{}

// warningsAttribute is in the result because the protocol gives a function no warning diagnostics.
const warningsAttribute = "warnings"

func (executorHeapFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "executor_heap"
}

func (executorHeapFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Compute the executor heap that keeps a data set cached",
		MarkdownDescription: "Takes the arguments of the [`spectrumconductor_executor_heap`](../data-sources/executor_heap.md) " +
			"data source as one object, and returns its results as one object. Terraform neither defers nor mocks a function, " +
			"so the heap is known at plan in a module with `depends_on`, and is a real number under `mock_provider`. " +
			"A function cannot raise a warning, so the result also has `warnings`, a list of the data source's warning messages.",
		// An object parameter cannot have optional attributes.
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "inputs",
			MarkdownDescription: "An object with any of `" + strings.Join(listInputNames(), "`, `") + "`. " +
				"Only `data_size` is required. An attribute that is omitted or null takes its default.",
		}},
		Return: function.ObjectReturn{AttributeTypes: getResultTypes()},
	}
}

func listInputNames() []string {
	var names []string
	for name, attribute := range buildExecutorHeapSchema().Attributes {
		if attribute.IsRequired() || attribute.IsOptional() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func getModelTypes() map[string]attr.Type {
	return buildExecutorHeapSchema().Type().(types.ObjectType).AttrTypes
}

func getResultTypes() map[string]attr.Type {
	resultTypes := map[string]attr.Type{warningsAttribute: types.ListType{ElemType: types.StringType}}
	for name, attribute := range buildExecutorHeapSchema().Attributes {
		if attribute.IsComputed() {
			resultTypes[name] = attribute.GetType()
		}
	}
	return resultTypes
}

func (executorHeapFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var argument types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &argument)
	if resp.Error != nil {
		return
	}
	model, funcErr := decodeInputs(ctx, argument)
	if funcErr != nil {
		resp.Error = funcErr
		return
	}
	result, problems := heap.ComputeHeap(model.buildRequest())
	if result == nil {
		resp.Error = function.NewArgumentFuncError(0, strings.TrimSuffix(strings.Join(formatProblems(problems), "\n"), "."))
		return
	}
	model.setResult(result)

	modelObject, diags := types.ObjectValueFrom(ctx, getModelTypes(), model)
	resp.Error = function.FuncErrorFromDiags(ctx, diags)
	if resp.Error != nil {
		return
	}
	resultTypes := getResultTypes()
	attributes := modelObject.Attributes()
	maps.DeleteFunc(attributes, func(name string, _ attr.Value) bool { return resultTypes[name] == nil })
	attributes[warningsAttribute] = types.ListValueMust(types.StringType, attrvalue.ToStringValues(formatProblems(problems)))
	resp.Error = resp.Result.Set(ctx, types.ObjectValueMust(resultTypes, attributes))
}

func formatProblems(problems []spark.Problem) []string {
	messages := make([]string, len(problems))
	for index, problem := range problems {
		messages[index] = problem.Summary + ": " + problem.Detail
	}
	return messages
}

// decodeInputs converts an object or a map to the data source's model.
func decodeInputs(ctx context.Context, argument types.Dynamic) (executorHeapModel, *function.FuncError) {
	var model executorHeapModel
	var inputs map[string]attr.Value
	switch value := argument.UnderlyingValue().(type) {
	case types.Object:
		inputs = value.Attributes()
	case types.Map:
		inputs = value.Elements()
	default:
		return model, function.NewArgumentFuncError(0, `inputs must be an object, such as { data_size = "1.5GB" }`)
	}
	inputNames := listInputNames()
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if !slices.Contains(inputNames, name) {
			return model, function.NewArgumentFuncError(0,
				fmt.Sprintf("unsupported attribute %q: the supported attributes are %s", name, strings.Join(inputNames, ", ")))
		}
	}

	modelTypes := getModelTypes()
	attributes := make(map[string]attr.Value, len(modelTypes))
	for _, name := range slices.Sorted(maps.Keys(modelTypes)) {
		value, err := convertPrimitive(inputs[name], modelTypes[name])
		if err != nil {
			return model, function.NewArgumentFuncError(0, fmt.Sprintf("%s %s", name, err))
		}
		attributes[name] = value
	}
	diags := types.ObjectValueMust(modelTypes, attributes).As(ctx, &model, basetypes.ObjectAsOptions{})
	return model, function.FuncErrorFromDiags(ctx, diags)
}

// convertPrimitive converts between strings and numbers, as Terraform does for a typed attribute. value is nil if omitted.
func convertPrimitive(value attr.Value, targetType attr.Type) (attr.Value, error) {
	var text *string
	switch primitive := value.(type) {
	case types.String:
		text = primitive.ValueStringPointer()
	case types.Number:
		if !primitive.IsNull() {
			text = new(primitive.ValueBigFloat().Text('f', -1))
		}
	default:
		if value != nil && !value.IsNull() {
			return nil, errors.New("must be a string or a number")
		}
	}
	switch targetType {
	case types.Float64Type:
		number, err := parseOptional(text, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
		if err != nil {
			return nil, errors.New("must be a number")
		}
		return types.Float64PointerValue(number), nil
	case types.Int64Type:
		number, err := parseOptional(text, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
		if err != nil {
			return nil, errors.New("must be an integer")
		}
		return types.Int64PointerValue(number), nil
	default:
		return types.StringPointerValue(text), nil
	}
}

func parseOptional[T int64 | float64](text *string, parseNumber func(string) (T, error)) (*T, error) {
	if text == nil {
		return nil, nil
	}
	number, err := parseNumber(strings.TrimSpace(*text))
	return &number, err
}
