// Package condafile checks and compares conda environment files.
package condafile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// MaxFileBytes is the size of the largest file that ParseFile accepts. An export of 1,000 packages has about 50 KiB.
const MaxFileBytes = 1 << 20

// Problem is an error or a warning about one line. Its message contains no value from the file.
type Problem struct {
	Line    int
	Message string
}

func (p *Problem) Error() string { return fmt.Sprintf("line %d: %s", p.Line, p.Message) }

func newProblem(node *yaml.Node, message string) *Problem {
	return &Problem{Line: node.Line, Message: message}
}

// File is a valid environment file.
type File struct {
	Name     string
	Warnings []*Problem

	text         string
	root         *yaml.Node
	channels     []string
	dependencies []string
	pipArguments []string
	platforms    []string
	variables    map[string]string
}

// ParseFile checks text. An error about a line is a *Problem.
func ParseFile(text string) (*File, error) {
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("the file exceeds the limit of %d MiB", MaxFileBytes>>20)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	if err := checkLinesForCredentials(text); err != nil {
		return nil, err
	}
	root, err := loadDocument(text)
	if err != nil {
		return nil, err
	}
	file := &File{text: text, root: root, variables: map[string]string{}}
	if err := visitEntries(root, file.readSection); err != nil {
		return nil, err
	}
	if file.Name == "" {
		return nil, newProblem(root, `the file has no name. Add a line such as "name: analytics"`)
	}
	return file, nil
}

// loadDocument returns the mapping at the root of the only document in text.
func loadDocument(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var document, nextDocument yaml.Node
	err = loader.Load(&document)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty. It needs a name, and usually channels and dependencies")
	}
	if err == nil {
		err = loader.Load(&nextDocument)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, convertLoadError(text, err)
	}
	if len(nextDocument.Content) > 0 && !isNull(nextDocument.Content[0]) {
		return nil, newProblem(&nextDocument, "a second YAML document begins. Use one resource for each environment")
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, newProblem(root, `expected keys such as "name:" and "dependencies:". To use a file on disk, pass file("environment.yml")`)
	}
	return root, nil
}

func convertLoadError(text string, err error) error {
	loadErr, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errors.New("the file is not valid YAML")
	}
	line := loadErr.Mark.Line
	if line == 0 {
		line = 1 + strings.Count(text[:min(loadErr.Mark.Index, len(text))], "\n")
	}
	message := "invalid YAML: " + loadErr.Message
	if loadErr.ContextMsg != "" && loadErr.ContextMark.Line != line {
		message += fmt.Sprintf(" (%s that begins on line %d)", loadErr.ContextMsg, loadErr.ContextMark.Line)
	}
	return &Problem{Line: line, Message: message + ". Check the indentation, which must use ordinary spaces, and the quotes"}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// visitEntries calls visit for each entry of mapping, and rejects a repeated key.
func visitEntries(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	firstLines := map[string]int{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		key, value := entry[0], entry[1]
		if firstLine, isRepeated := firstLines[key.Value]; isRepeated {
			return newProblem(key, fmt.Sprintf("this key repeats the one on line %d, which conda would discard. Merge the two", firstLine))
		}
		firstLines[key.Value] = key.Line
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readSection(key, value *yaml.Node) (err error) {
	switch key.Value {
	case "name":
		f.Name, err = readName(value)
	case "channels":
		f.channels, err = readStrings(value, "channels")
	case "platforms":
		f.platforms, err = readStrings(value, "platforms")
	case "dependencies":
		err = f.readDependencies(value)
	case "variables":
		err = f.readVariables(value)
	case "prefix", "category":
		// conda ignores these keys when the file has a name.
		_, err = readString(value, key.Value)
	default:
		message := "conda ignores this key. It reads name, channels, dependencies and variables"
		f.Warnings = append(f.Warnings, newProblem(key, message))
	}
	return err
}

var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+@-]*$`)

func readName(node *yaml.Node) (string, error) {
	name, err := readString(node, "name")
	switch {
	case err != nil:
		return "", err
	case !namePattern.MatchString(name):
		return "", newProblem(node, `name must begin with a letter or a digit, and contain only letters, digits and "_.+@-"`)
	case strings.EqualFold(name, "base") || strings.EqualFold(name, "root"):
		return "", newProblem(node, "the names base and root belong to the Anaconda instance's own environment. Choose another name")
	}
	return name, nil
}

func readString(node *yaml.Node, description string) (string, error) {
	if node.Kind == yaml.AliasNode {
		return "", newProblem(node, "YAML aliases are not supported. Write the value itself")
	}
	text := strings.TrimSpace(node.Value)
	if node.Kind != yaml.ScalarNode || isNull(node) || text == "" {
		return "", newProblem(node, description+` must be a non-empty string. Quote it if it contains ": "`)
	}
	return text, checkValueForCredential(node, "")
}

// listElements returns the elements of a list. A key without a value is an empty list.
func listElements(node *yaml.Node, key string) ([]*yaml.Node, error) {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		return nil, newProblem(node, key+` must be a list, with "- " before each element`)
	}
	return node.Content, nil
}

func readStrings(node *yaml.Node, key string) ([]string, error) {
	elements, err := listElements(node, key)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		if texts[i], err = readString(element, "each element of "+key); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (f *File) readDependencies(node *yaml.Node) error {
	elements, err := listElements(node, "dependencies")
	if err != nil {
		return err
	}
	for _, element := range elements {
		if element.Kind == yaml.MappingNode {
			err = visitEntries(element, f.readPipSection)
		} else {
			err = f.readDependency(element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readDependency(node *yaml.Node) error {
	specification, err := readString(node, "each element of dependencies")
	if err != nil {
		return err
	}
	// YAML joins a line that is indented too far to the element above it.
	if strings.Contains(specification, " - ") {
		return newProblem(node, "this dependency continues on the next line. Indent each element of dependencies equally")
	}
	f.dependencies = append(f.dependencies, normalizeSpecification(specification))
	return nil
}

func (f *File) readPipSection(key, value *yaml.Node) error {
	if key.Value != "pip" {
		return newProblem(key, `a dependency is a string such as "numpy=1.19", and only "pip:" can have a nested list`)
	}
	arguments, err := readStrings(value, "pip")
	for _, argument := range arguments {
		f.pipArguments = append(f.pipArguments, normalizeSpecification(argument))
	}
	return err
}

func (f *File) readVariables(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return newProblem(node, `variables must contain lines such as "TZ: UTC"`)
	}
	return visitEntries(node, func(key, value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode {
			return newProblem(value, "the value of a variable must be a string")
		}
		f.variables[key.Value] = value.Value
		return checkValueForCredential(value, key.Value)
	})
}

var spaceAtOperatorPattern = regexp.MustCompile(` ?([=<>!~,|]) ?`)

// normalizeSpecification removes the spaces that do not change the meaning of a package specification.
func normalizeSpecification(specification string) string {
	return spaceAtOperatorPattern.ReplaceAllString(strings.Join(strings.Fields(specification), " "), "$1")
}

// IsEquivalent reports whether both files create the same environment.
// Comments, spacing, quotes, and the order of keys and of conda dependencies do not matter. The order of channels does.
func (f *File) IsEquivalent(other *File) bool {
	sortDependencies := func(file *File) []string { return slices.Sorted(slices.Values(file.dependencies)) }
	return f.Name == other.Name &&
		slices.Equal(f.channels, other.channels) &&
		slices.Equal(sortDependencies(f), sortDependencies(other)) &&
		slices.Equal(f.pipArguments, other.pipArguments) &&
		slices.Equal(f.platforms, other.platforms) &&
		maps.Equal(f.variables, other.variables)
}
