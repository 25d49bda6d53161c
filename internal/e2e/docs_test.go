package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

// Every hcl or terraform code block in the README and the doc templates must pass validate with no warning. Files that a
// template embeds from examples/ are run by TestAccExamples instead. A code block may be a fragment, which is completed
// from the provider's schema:
//
//   - It gets required_providers, unless it has that.
//   - Top-level attributes are wrapped in the first block whose schema has all of them: spark_config, instance_group, the
//     provider, then the other resources and data sources.
//   - Each variable, resource or data source of this provider that it references without declaring is declared, with
//     unknown values for its required attributes.
//   - A provider_installation block is checked as CLI configuration.
//
// A code block that needs a feature which the CLI lacks is skipped on that CLI. One that calls a module or reads a file
// belongs in examples/.

const templatesDir = "internal/docs/templates"

var (
	codeBlockPattern = regexp.MustCompile("(?ms)^[ \t]*```(?:hcl|terraform)[ \t]*\n(.*?)^[ \t]*```")
	identityPattern  = regexp.MustCompile(`\bidentity\s*=`)
	referencePattern = regexp.MustCompile(`\b(var|(?:data\.)?spectrumconductor_\w+)\.([A-Za-z][\w-]*)`)
	movedFromPattern = regexp.MustCompile(`(?m)^\s*from\s*=.*$`)
	variablePattern  = regexp.MustCompile(`(?m)^\s*variable "(.+?)"`)
)

type codeBlock struct {
	// moduleName is derived from the page and the line number.
	moduleName string
	text       string
	body       *hclsyntax.Body
}

func listCodeBlocks(t *testing.T) []codeBlock {
	t.Helper()
	pages := []string{"README.md"}
	err := fs.WalkDir(os.DirFS(repositoryDir), templatesDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			pages = append(pages, name)
		}
		return err
	})
	requireNoError(t, err)

	var blocks []codeBlock
	for _, page := range pages {
		text := readFile(t, repositoryDir+"/"+page)
		pageName, _, _ := strings.Cut(strings.TrimPrefix(page, templatesDir+"/"), ".")
		for _, indexes := range codeBlockPattern.FindAllStringSubmatchIndex(text, -1) {
			source := text[indexes[2]:indexes[3]]
			line := 1 + strings.Count(text[:indexes[2]], "\n")
			file, diagnostics := hclsyntax.ParseConfig([]byte(source), page, hcl.Pos{Line: line, Column: 1})
			if diagnostics.HasErrors() {
				t.Error(diagnostics)
				continue
			}
			moduleName := fmt.Sprintf("%s-line-%d", flattenPath(pageName), line)
			blocks = append(blocks, codeBlock{moduleName: moduleName, text: source, body: file.Body.(*hclsyntax.Body)})
		}
	}
	return blocks
}

func (c codeBlock) hasBlock(blockTypes ...string) bool {
	return slices.ContainsFunc(c.body.Blocks, func(block *hclsyntax.Block) bool { return slices.Contains(blockTypes, block.Type) })
}

func (f *fixture) supportsCodeBlock(block codeBlock) bool {
	lacksActions := block.hasBlock("action") && !f.hasFeature(actions)
	lacksLists := block.hasBlock("list") && !f.hasFeature(listResources)
	lacksIdentity := identityPattern.MatchString(block.text) && !f.hasFeature(importByIdentity)
	return !lacksActions && !lacksLists && !lacksIdentity
}

// typeSchema is the schema of the provider, a resource or a data source, as providers schema -json prints it.
type typeSchema struct {
	Block struct {
		Attributes map[string]struct{ Required bool }
	}
}

// schemaSet maps the start of a block header, such as `data "spectrumconductor_instance_group"`, to its schema.
type schemaSet map[string]typeSchema

const providerHeader = `provider "spectrumconductor"`

func (f *fixture) loadSchemas() schemaSet {
	f.t.Helper()
	var document struct {
		Providers map[string]struct {
			Provider    typeSchema
			Resources   map[string]typeSchema `json:"resource_schemas"`
			DataSources map[string]typeSchema `json:"data_source_schemas"`
		} `json:"provider_schemas"`
	}
	requireNoError(f.t, json.Unmarshal([]byte(f.runCLI("providers", "schema", "-json")), &document))
	provider := document.Providers[tfcli.Address]
	schemas := schemaSet{providerHeader: provider.Provider}
	for name, schema := range provider.Resources {
		schemas[formatHeader(name)] = schema
	}
	for name, schema := range provider.DataSources {
		schemas[formatHeader("data."+name)] = schema
	}
	return schemas
}

// formatHeader converts the start of a reference to the start of the header of the block that declares it.
func formatHeader(referencePrefix string) string {
	if referencePrefix == "var" {
		return "variable"
	}
	if name, isDataSource := strings.CutPrefix(referencePrefix, "data."); isDataSource {
		return fmt.Sprintf("data %q", name)
	}
	return fmt.Sprintf("resource %q", referencePrefix)
}

// formatMissingArguments assigns an unknown value to each required attribute that is not in existing.
func (s schemaSet) formatMissingArguments(header string, existing hclsyntax.Attributes) string {
	var arguments strings.Builder
	for name, attribute := range s[header].Block.Attributes {
		// This data source requires one of two optional attributes.
		isLookupName := header == `data "spectrumconductor_instance_group"` && name == "name"
		if (attribute.Required || isLookupName) && existing[name] == nil {
			fmt.Fprintf(&arguments, "%s = var.placeholder\n", name)
		}
	}
	return arguments.String()
}

func (s schemaSet) hasAllAttributes(header string, attributes hclsyntax.Attributes) bool {
	for name := range attributes {
		if _, exists := s[header].Block.Attributes[name]; !exists {
			return false
		}
	}
	return true
}

// wrapFragment puts top-level attributes into a block. If no schema has them all, validate reports the unknown attribute.
func (s schemaSet) wrapFragment(block codeBlock) string {
	headers := []string{formatHeader(sparkConfig.getTypeName()), formatHeader(instanceGroup.getTypeName()), providerHeader}
	headers = append(headers, slices.Sorted(maps.Keys(s))...)
	index := slices.IndexFunc(headers, func(header string) bool { return s.hasAllAttributes(header, block.body.Attributes) })
	header := headers[max(index, 0)]
	if header == providerHeader {
		return fmt.Sprintf("%s {\n%s}\n", header, block.text)
	}
	return fmt.Sprintf("%s \"fragment\" {\n%s%s}\n", header, s.formatMissingArguments(header, block.body.Attributes), block.text)
}

// buildModule completes a code block to a module.
func (s schemaSet) buildModule(block codeBlock) fileSet {
	module := fileSet{"placeholder.tf": "variable \"placeholder\" {}\n"}
	switch {
	case block.hasBlock("list"):
		module["main.tfquery.hcl"] = block.text
	case len(block.body.Attributes) == 0:
		module["main.tf"] = block.text
	default:
		module["main.tf"] = s.wrapFragment(block)
	}
	if !strings.Contains(block.text, "required_providers") {
		module["versions.tf"] = tfcli.RequiredProviders
	}
	for _, match := range referencePattern.FindAllStringSubmatch(movedFromPattern.ReplaceAllString(block.text, ""), -1) {
		header := formatHeader(match[1])
		_, hasSchema := s[header]
		labeledHeader := fmt.Sprintf("%s %q", header, match[2])
		if (hasSchema || header == "variable") && !strings.Contains(block.text, labeledHeader) {
			module[match[0]+".tf"] = fmt.Sprintf("%s {\n%s}\n", labeledHeader, s.formatMissingArguments(header, nil))
		}
	}
	return module
}

// formatModuleCall passes an unknown value to every variable of the module.
func formatModuleCall(name string, module fileSet) string {
	var arguments strings.Builder
	for _, text := range module {
		for _, match := range variablePattern.FindAllStringSubmatch(text, -1) {
			fmt.Fprintf(&arguments, "%s = var.unknown\n", match[1])
		}
	}
	return fmt.Sprintf("module %q {\nsource = %q\n%s}\n", name, "./"+name, arguments.String())
}

func (f *fixture) assertValidModule(dir string) {
	f.t.Helper()
	f.runCLI("-chdir="+dir, "init", "-backend=false")
	args := []string{"-chdir=" + dir, "validate"}
	if f.hasFeature(listResources) {
		args = append(args, "-query")
	}
	f.assertNotContains(f.runCLI(args...), "Warning:")
}

func (f *fixture) assertValidCLIConfig(block codeBlock) {
	f.t.Helper()
	fileName := block.moduleName + ".tfrc"
	f.writeFile(fileName, block.text)
	command := f.workspace.BuildCommand(f.t.Context(), "version")
	command.Env = append(command.Env, "TF_CLI_CONFIG_FILE="+f.getPath(fileName))
	output, err := command.CombinedOutput()
	if err != nil || strings.Contains(string(output), "Error") {
		f.t.Errorf("%s: %v\n%s", block.moduleName, err, output)
	}
}

func TestAccDocsContainValidHCL(t *testing.T) {
	f := newFixture(t)
	blocks := listCodeBlocks(t)
	if len(blocks) == 0 {
		t.Fatal("the docs contain no HCL code block")
	}
	schemas := f.loadSchemas()
	// Most code blocks share one run as child modules. Import and list blocks are allowed only in a root module.
	moduleCalls := []string{`variable "unknown" {}`}
	for _, block := range blocks {
		if block.hasBlock("provider_installation") {
			f.assertValidCLIConfig(block)
			continue
		}
		if !f.supportsCodeBlock(block) {
			continue
		}
		module := schemas.buildModule(block)
		for name, text := range module {
			f.writeFile(block.moduleName+"/"+name, text)
		}
		if block.hasBlock("import", "list") {
			f.assertValidModule(block.moduleName)
		} else {
			moduleCalls = append(moduleCalls, formatModuleCall(block.moduleName, module))
		}
	}
	f.writeConfig(moduleCalls...)
	f.assertValidModule(".")
}
