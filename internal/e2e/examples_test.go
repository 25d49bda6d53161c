package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

var examplesFS = os.DirFS(repositoryDir + "/examples")

// fileSet maps slash-separated paths to file contents.
type fileSet map[string]string

// exampleTest runs the files under examples/ that match its glob patterns. It receives no other file, so exampleTests
// records which examples are covered.
type exampleTest struct {
	name     string
	patterns []string
	run      func(*fixture, fileSet)
}

var exampleTests []exampleTest

// registerExampleTest adds a subtest to TestAccExamples. Call it from init. The fixture is not initialized, and its cluster
// uses TLS and has the seed groups analytics and etl.
func registerExampleTest(name string, run func(*fixture, fileSet), patterns ...string) {
	exampleTests = append(exampleTests, exampleTest{name: name, patterns: patterns, run: run})
}

func loadExamples(t *testing.T, patterns ...string) fileSet {
	t.Helper()
	files := fileSet{}
	for _, pattern := range patterns {
		names, err := fs.Glob(examplesFS, pattern)
		requireNoError(t, err)
		if len(names) == 0 {
			t.Fatalf("the pattern %s matches no example", pattern)
		}
		for _, name := range names {
			content, err := fs.ReadFile(examplesFS, name)
			requireNoError(t, err)
			files[name] = string(content)
		}
	}
	return files
}

func TestAccExamples(t *testing.T) {
	t.Parallel()
	for _, test := range exampleTests {
		t.Run(test.name, func(t *testing.T) {
			f := newUninitializedFixture(t, "cacert.pem")
			simulator.AddSeedGroup(f.Simulator, "analytics")
			simulator.AddSeedGroup(f.Simulator, "etl")
			test.run(f, loadExamples(t, test.patterns...))
		})
	}
}

// ignoredExamplePattern matches prose, and the files that running an example creates.
var ignoredExamplePattern = regexp.MustCompile(`(^|/)\.[^/]|\.tfstate|\.md$`)

func TestEveryExampleIsCovered(t *testing.T) {
	covered := fileSet{}
	for _, test := range exampleTests {
		maps.Copy(covered, loadExamples(t, test.patterns...))
	}
	err := fs.WalkDir(examplesFS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || ignoredExamplePattern.MatchString(name) {
			return err
		}
		if _, isCovered := covered[name]; !isCovered {
			t.Errorf("no test runs examples/%s: add it to the patterns of a registerExampleTest call", name)
		}
		return nil
	})
	requireNoError(t, err)
}

// initExample writes each file to mapPath(its path), adds required_providers to each module that lacks it, and runs init.
func (f *fixture) initExample(files fileSet, mapPath func(string) string) {
	f.t.Helper()
	hasRequiredProviders := map[string]bool{".": false}
	for name, text := range files {
		f.writeFile(mapPath(name), text)
		if path.Ext(name) == ".tf" {
			dir := path.Dir(mapPath(name))
			hasRequiredProviders[dir] = hasRequiredProviders[dir] || strings.Contains(text, "required_providers")
		}
	}
	for dir, isDeclared := range hasRequiredProviders {
		if !isDeclared {
			f.writeFile(path.Join(dir, "versions.tf"), tfcli.RequiredProviders)
		}
	}
	f.runCLI("init")
}

// flattenPath converts a path to a file name that is unique within one directory.
func flattenPath(name string) string {
	return strings.ReplaceAll(name, "/", "-")
}

// applyExample applies, and checks that the next plan is empty and has no warning. The apply may print only warnings whose
// summary contains one of allowedWarnings.
func (f *fixture) applyExample(allowedWarnings ...string) {
	f.t.Helper()
	for line := range strings.Lines(f.runApply("-parallelism=20")) {
		isAllowed := slices.ContainsFunc(allowedWarnings, func(text string) bool { return strings.Contains(line, text) })
		if strings.HasPrefix(line, "Warning:") && !isAllowed {
			f.t.Errorf("the apply printed %s", line)
		}
	}
	f.assertNotContains(f.assertEmptyPlan(), "Warning:")
}

// assertStartedWithMemory checks that the group is started and has a deployed spark.executor.memory.
func (f *fixture) assertStartedWithMemory(name string) {
	f.t.Helper()
	group := f.requireGroup(name)
	if group.State != simulator.StateStarted || group.Deployed[memoryKey] == "" {
		f.t.Errorf("%s is %s with %v deployed, expected STARTED with %s", name, group.State, group.Deployed, memoryKey)
	}
}
