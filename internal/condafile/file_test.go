package condafile_test

import (
	"errors"
	"flag"
	"net/url"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/condafile"
)

// TestMain seeds the property tests; -rapid.seed=0 makes them random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const validFile = `name: analytics
channels:
  - conda-forge
  - defaults
dependencies:
  - python=3.7
  - numpy>=1.19,<2
  - pip:
      - requests==2.25
variables:
  TZ: UTC
`

func parseValidFile(t *testing.T, text string) *condafile.File {
	t.Helper()
	file, err := condafile.ParseFile(text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

var invalidFiles = map[string]struct {
	text            string
	expectedLine    int
	expectedMessage string
}{
	"tab":                  {"name: a\ndependencies:\n\t- numpy\n", 3, "invalid YAML"},
	"unclosed quote":       {"name: a\nchannels:\n  - \"defaults\n", 4, "begins on line 3"},
	"control character":    {"name: a\n\nchannels: [\x01]\n", 3, "invalid YAML"},
	"CRLF":                 {"name: a\r\n\r\nchannels: defaults\r\n", 3, "must be a list"},
	"no name":              {"# comment\ndependencies: [numpy]\n", 2, "has no name"},
	"empty name":           {"channels: []\nname:\n", 2, "non-empty string"},
	"name with a slash":    {"name: ../a\n", 1, "name must begin"},
	"name with a space":    {"name: my env\n", 1, "name must begin"},
	"reserved name":        {"name: Base\n", 1, "Choose another name"},
	"path instead of text": {"environment.yml", 1, `file("environment.yml")`},
	"repeated key":         {"name: a\ndependencies: [b]\ndependencies: [c]\n", 3, "line 2"},
	"second document":      {"name: a\n---\nname: b\n", 2, "second YAML document"},
	"version after colon":  {"name: a\ndependencies:\n  - numpy: 1.19\n", 3, "numpy=1.19"},
	"pip as a string":      {"name: a\ndependencies:\n  - pip: requests\n", 3, "pip must be a list"},
	"uneven indentation":   {"name: a\ndependencies:\n  - numpy\n    - pandas\n", 3, "Indent each element"},
	"empty element":        {"name: a\ndependencies:\n  - numpy\n  -\n", 4, "non-empty string"},
	"alias":                {"name: &n a\nchannels: [*n]\n", 2, "aliases"},
	"variables as a list":  {"name: a\nvariables: [TZ=UTC]\n", 2, "TZ: UTC"},

	"password in a channel":        {"name: a\nchannels:\n  - https://me:s3cr3t@repo.test/conda\n", 3, "secret_values_wo"},
	"token as a user name":         {"name: a\nchannels:\n  - https://s3cr3t@repo.test/conda\n", 3, "secret_values_wo"},
	"token in a path":              {"name: a\nchannels:\n  - https://repo.test/t/s3cr3t/conda\n", 3, "secret_values_wo"},
	"token deeper in a path":       {"name: a\nchannels:\n  - https://repo.test/api/repo/t/s3cr3t/team\n", 3, "secret_values_wo"},
	"token in a query":             {"name: a\nchannels:\n  - https://repo.test/conda?token=s3cr3t\n", 3, "secret_values_wo"},
	"password in a comment":        {"name: a\n# - https://me:s3cr3t@repo.test\n", 2, "secret_values_wo"},
	"password after a placeholder": {"name: a\nchannels: [\"https://${USER}:s3cr3t@repo.test\"]\n", 2, "secret_values_wo"},
	"escaped password":             {"name: a\nchannels: [\"https:\\/\\/me:s3cr3t@repo.test\"]\n", 2, "secret_values_wo"},
	"password for pip":             {"name: a\ndependencies:\n- pip:\n  - --index-url https://me:s3cr3t@repo.test\n", 4, "secret_values_wo"},
	"secret variable":              {"name: a\nvariables:\n  DB_PASSWORD: s3cr3t\n", 3, "secret_values_wo"},
}

func TestErrorNamesTheLineAndNoValue(t *testing.T) {
	for name, test := range invalidFiles {
		t.Run(name, func(t *testing.T) {
			_, err := condafile.ParseFile(test.text)
			problem, ok := errors.AsType[*condafile.Problem](err)
			if !ok || problem.Line != test.expectedLine || !strings.Contains(problem.Message, test.expectedMessage) {
				t.Fatalf("got %v, expected line %d and %q", err, test.expectedLine, test.expectedMessage)
			}
			if strings.Contains(problem.Message, "s3cr3t") {
				t.Errorf("the error contains the secret: %v", err)
			}
		})
	}
}

func TestEmptyAndOversizedFilesAreRejected(t *testing.T) {
	for text, expected := range map[string]string{"": "is empty", "# comment\n": "is empty", strings.Repeat("#", condafile.MaxFileBytes+1): "1 MiB"} {
		if _, err := condafile.ParseFile(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestTextThatResemblesACredentialIsAccepted(t *testing.T) {
	for _, dependency := range []string{
		"secretstorage=3.3.1", "keyring", "tokenizers>=0.10", "pip: [git+ssh://git@example.com/a.git@v1]",
		"pip: [git+https://example.com/a.git@v1]", `pip: ["pkg @ https://example.com:8443/pkg.whl"]`,
		`pip: ["-i https://me:${PASSWORD}@repo.test"]`, `pip: ["-i https://${TOKEN}@repo.test"]`,
		"pip: [https://files.test/packages/source/t/tqdm/tqdm.tar.gz]", "https://repo.test/api/t/${TOKEN}/conda::numpy",
		"https://repo.test/t/${TOKEN}/conda::numpy", "https://repo.test/numpy.conda?token=${TOKEN}",
	} {
		t.Run(dependency, func(t *testing.T) {
			parseValidFile(t, "name: a\nvariables:\n  DB_PASSWORD: ${PASSWORD}\ndependencies:\n  - "+dependency)
		})
	}
}

func TestUnknownKeyIsAWarning(t *testing.T) {
	file := parseValidFile(t, "name: a\nprefix: /home/me/envs/a\ndependancies: [numpy]\n")
	if len(file.Warnings) != 1 || file.Warnings[0].Line != 3 {
		t.Errorf("got %v", file.Warnings)
	}
}

func TestOnlySemanticChangesAreDetected(t *testing.T) {
	original := parseValidFile(t, validFile)
	for name, test := range map[string]struct {
		oldText, replacement string
		isEquivalent         bool
	}{
		"CRLF":             {"\n", "\r\n", true},
		"CR":               {"\n", "\r", true},
		"byte-order mark":  {"name:", "\ufeffname:", true},
		"document markers": {"name:", "---\nname:", true},
		"comments":         {"\n", "  # comment\n\n", true},
		"indentation":      {"\n  ", "\n    ", true},
		"quotes":           {"python=3.7", `"python=3.7"`, true},
		"operator spacing": {"numpy>=1.19,<2", "numpy  >= 1.19, <2", true},
		"flow style":       {"\n  - conda-forge\n  - defaults", " [conda-forge, defaults]", true},
		"dependency order": {"python=3.7\n  - numpy>=1.19,<2", "numpy>=1.19,<2\n  - python=3.7", true},
		"channel order":    {"conda-forge\n  - defaults", "defaults\n  - conda-forge", false},
		"version":          {"3.7", "3.70", false},
		"pip version":      {"2.25", "2.26", false},
		"variable":         {"UTC", "CET", false},
		"name":             {"analytics", "Analytics", false},
	} {
		t.Run(name, func(t *testing.T) {
			if parseValidFile(t, strings.ReplaceAll(validFile, test.oldText, test.replacement)).IsEquivalent(original) != test.isEquivalent {
				t.Errorf("IsEquivalent should be %t", test.isEquivalent)
			}
		})
	}
}

func TestSecretStaysTextInTheRenderedFile(t *testing.T) {
	file := parseValidFile(t, "name: a\nchannels:\n  - https://me:${SECRET}@repo.test/${ARCH}\nvariables:\n  DB_PASSWORD: ${SECRET}\n  VERSION: 3.10\n")
	if names := file.ListPlaceholders(); !slices.Equal(names, []string{"ARCH", "SECRET"}) {
		t.Errorf("the placeholders are %v", names)
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.String().Draw(t, "secret") + "\n- ${ARCH}: #'\"@/x"
		rendered, err := file.RenderFile(map[string]string{"SECRET": secret})
		var content struct {
			Channels  []string
			Variables map[string]string
		}
		if err := errors.Join(err, yaml.Unmarshal(rendered, &content)); err != nil || len(content.Channels) != 1 {
			t.Fatalf("got %v for %s", err, rendered)
		}
		channel, err := url.Parse(content.Channels[0])
		if err != nil {
			t.Fatal(err)
		}
		password, _ := channel.User.Password()
		isIntact := password == secret && channel.Path == "/${ARCH}" && content.Variables["DB_PASSWORD"] == secret && content.Variables["VERSION"] == "3.10"
		if !isIntact {
			t.Fatalf("rendered %s", rendered)
		}
	})
}

func FuzzParseFile(f *testing.F) {
	f.Add(validFile)
	for _, test := range invalidFiles {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := condafile.ParseFile(text)
		if err != nil {
			return
		}
		rendered, err := file.RenderFile(nil)
		if err != nil || file.Name == "" || !parseValidFile(t, string(rendered)).IsEquivalent(file) {
			t.Errorf("%q was rendered as %q, %v", text, rendered, err)
		}
	})
}
