package condafile

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"terraform-provider-spectrumconductor/internal/spark"
)

const credentialMessage = "this line contains a credential, which Terraform would store in its state. " +
	"Replace it with a placeholder such as ${TOKEN}, and set the value in secret_values_wo"

var (
	placeholderPattern = regexp.MustCompile(`\$\{(\w+)\}`)
	// An HTTP URL's user name is a token if it has no password. In an SSH URL it is only a user name.
	urlCredentialPattern = regexp.MustCompile(`(?i)https?://[^/\s:@]+@|://[^/\s:@]*:[^/\s@]+@|://\S+/t/[^/\s]`)
	// A user name before a placeholder for the password is no credential.
	passwordPlaceholderPattern = regexp.MustCompile(`://[^/\s:@]*:\$\{\w+\}@|://\$\{\w+\}:x-oauth-basic@`)
)

func removePlaceholders(text string) string {
	return placeholderPattern.ReplaceAllString(passwordPlaceholderPattern.ReplaceAllString(text, "://"), "")
}

// checkLinesForCredentials searches the text for URLs with credentials, because comments are stored in the state too.
func checkLinesForCredentials(text string) error {
	for index, line := range strings.Split(text, "\n") {
		if !strings.Contains(line, "://") {
			continue
		}
		for field := range strings.FieldsSeq(removePlaceholders(line)) {
			if strings.Contains(field, "://") && containsCredential("", field) {
				return &Problem{Line: index + 1, Message: credentialMessage}
			}
		}
	}
	return nil
}

func containsCredential(key, value string) bool {
	// conda reads /t/TOKEN anywhere in a path. PyPI uses /source/t/ for the packages that begin with t.
	withoutPyPIPath := strings.ReplaceAll(value, "/packages/source/t/", "/")
	return value != "" && (urlCredentialPattern.MatchString(withoutPyPIPath) || spark.IsSecret(key, value))
}

// checkValueForCredential checks a scalar. variableName is empty unless the scalar is the value of a variable.
func checkValueForCredential(node *yaml.Node, variableName string) error {
	// A package specification such as "secretstorage=3.3" looks like the assignment of a secret.
	isChecked := variableName != "" || strings.Contains(node.Value, "://")
	if isChecked && containsCredential(variableName, removePlaceholders(node.Value)) {
		return newProblem(node, credentialMessage)
	}
	return nil
}

func visitScalars(node *yaml.Node, visit func(*yaml.Node)) {
	if node.Kind == yaml.ScalarNode {
		visit(node)
	}
	for _, child := range node.Content {
		visitScalars(child, visit)
	}
}

// ListPlaceholders returns the sorted names that the file's values contain as ${NAME}.
func (f *File) ListPlaceholders() []string {
	names := map[string]bool{}
	visitScalars(f.root, func(node *yaml.Node) {
		for _, match := range placeholderPattern.FindAllStringSubmatch(node.Value, -1) {
			names[match[1]] = true
		}
	})
	return slices.Sorted(maps.Keys(names))
}

// RenderFile returns the file to upload, with each ${NAME} that secrets contains replaced by its value.
// A value is percent-encoded inside a URL. Other placeholders remain, for conda to expand on the host.
func (f *File) RenderFile(secrets map[string]string) ([]byte, error) {
	if len(secrets) == 0 {
		return []byte(f.text), nil
	}
	root, err := loadDocument(f.text)
	if err != nil {
		return nil, err
	}
	visitScalars(root, func(node *yaml.Node) {
		expanded := expandPlaceholders(node.Value, secrets)
		if expanded != node.Value {
			node.Value = expanded
			node.Style = yaml.DoubleQuotedStyle
		}
	})
	rendered, err := yaml.Dump(root, yaml.WithLineWidth(-1))
	if err != nil {
		return nil, fmt.Errorf("the file cannot be written with the values of secret_values_wo: %T", err)
	}
	return rendered, nil
}

func expandPlaceholders(text string, secrets map[string]string) string {
	isURL := strings.Contains(text, "://")
	return placeholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		secret, isSet := secrets[placeholder[len("${"):len(placeholder)-1]]
		switch {
		case !isSet:
			return placeholder
		case isURL:
			// A token that was read from a file ends with a line break.
			return strings.ReplaceAll(url.QueryEscape(strings.TrimRight(secret, "\r\n")), "+", "%20")
		}
		return secret
	})
}
