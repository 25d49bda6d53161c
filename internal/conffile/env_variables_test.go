package conffile

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustReadEnv(t rapid.TB, text string) Env {
	t.Helper()
	env, err := ReadEnv(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return env
}

func mustRenderOnHost(t rapid.TB, request Request) Files {
	t.Helper()
	request.OnHost = true
	files, problems := RenderFiles(request)
	if problems.HasError() {
		t.Fatal(formatProblems(problems))
	}
	return files
}

func TestVariableIsReadEditedAndRestored(t *testing.T) {
	const override, removal = "export A='x y' # set by Terraform\n", "unset A # set by Terraform\n"
	unset, unresolved := Value{State: Unset}, Value{State: Unresolved}
	for _, test := range []struct {
		text     string
		original Value
		// afterSet and afterRemoval are the expected texts. A leading + stands for the original text.
		afterSet, afterRemoval string
	}{
		{"", unset, override, ""},
		{"# A=1\n", unset, "+" + override, "+"},
		{"B=1\nreturn\nA=1\n", unset, "B=1\n" + override + "return\nA=1\n", "+"},
		{"  export A=\"1\"\nB=2\n", Value{Known, "1"}, "  export A=\"x y\"\nB=2\n", "B=2\n"},
		{"A='1' # note\n", Value{Known, "1"}, "A='x y' # note\n", " # note\n"},
		{"A='0'\nA='1'; B=2\n", Value{Known, "1"}, "A='0'\nA='x y'; B=2\n", " B=2\n"},
		{"export A='1' B=2\n", Value{Known, "1"}, "export A='x y' B=2\n", "+" + removal},
		{"A='1'\nB=$A\n", Value{Known, "1"}, "A='x y'\nB=$A\n", "+" + removal},
		{"B=1\nA=$B/x\n", Value{Known, "1/x"}, "+" + override, "+" + removal},
		{"A=$(nproc)\n", unresolved, "+" + override, "+" + removal},
		{"A=~/x\n", unresolved, "+" + override, "+" + removal},
		{"A=${A:-4}\n", unresolved, "+" + override, "+" + removal},
		{"if true; then A=1; fi\n", unresolved, "+" + override, "+" + removal},
		{"A=1\n. ./site.sh\n", unresolved, "+" + override, "+" + removal},
	} {
		t.Run(test.text, func(t *testing.T) {
			original := mustReadEnv(t, test.text).GetVariable("A")
			if original != test.original {
				t.Errorf("got %q, expected %q", original, test.original)
			}
			for value, expected := range map[string]string{"x y": test.afterSet, "": test.afterRemoval} {
				edited := mustRenderOnHost(t, Request{ExistingSparkEnv: &test.text, SparkEnv: map[string]string{"A": value}}).SparkEnv
				if expected = strings.Replace(expected, "+", test.text, 1); *edited != expected {
					t.Errorf("value %q: got %q, expected %q", value, *edited, expected)
				}
				restored := mustRenderOnHost(t, Request{ExistingSparkEnv: edited, Restore: Snapshot{SparkEnv: map[string]Value{"A": original}}}).SparkEnv
				isAssignmentKept := value != "" || strings.HasPrefix(*edited, test.text)
				if mustReadEnv(t, *restored).GetVariable("A") != original || isAssignmentKept && *restored != test.text {
					t.Errorf("value %q: got %q after the restore", value, *restored)
				}
			}
		})
	}
}

func TestDefaultCoresAreReadAndRestored(t *testing.T) {
	for text, expected := range map[string]Value{
		"":                                  {State: Unset},
		"@=\"-Da\"\n":                       {State: Unset},
		"@=\"$@ -Da\"\n":                    {State: Unset},
		"@=-Da\nreturn\n":                   {State: Unset},
		"@='CORES=9 CORES=8 -Da'\n":         {Known, "8"},
		"false && @=CORES=9\n@=CORES=8\n":   {Known, "8"},
		"@=\"CORES=8 $(cat more)\"\n":       {State: Unresolved},
		"@=\"CORES=$N\"\n":                  {State: Unresolved},
		"if true; then @=CORES=8; fi\n":     {State: Unresolved},
		"@=CORES=2\n. ./site.sh\nmkdir x\n": {State: Unresolved},
	} {
		t.Run(text, func(t *testing.T) {
			text = expandPlaceholders(text)
			original := mustReadEnv(t, text).GetDefaultCores()
			if original != expected {
				t.Errorf("got %q, expected %q", original, expected)
			}
			edited := &text
			for _, count := range []int64{2, 3} {
				edited = mustRenderOnHost(t, Request{ExistingSparkEnv: edited, DefaultCores: &count}).SparkEnv
			}
			if cores := mustReadEnv(t, *edited).GetDefaultCores(); cores != (Value{Known, "3"}) {
				t.Errorf("got %q in %q", cores, *edited)
			}
			if restored := mustRenderOnHost(t, Request{ExistingSparkEnv: edited, Restore: Snapshot{DefaultCores: &original}}).SparkEnv; *restored != text {
				t.Errorf("got %q after the restore", *restored)
			}
		})
	}
}

func TestInvalidVariablesAreRejected(t *testing.T) {
	for expected, request := range map[string]Request{
		"A;B: Invalid variable":             {SparkEnv: map[string]string{"A;B": "1"}},
		"Bash reserves UID":                 {SparkEnv: map[string]string{"UID": "1"}},
		"contains a NUL, a carriage return": {SparkEnv: map[string]string{"A": "1\r\n"}},
		"default_cores also edits":          {SparkEnv: map[string]string{masterOpts: "-Da"}, DefaultCores: new(int64(2))},
		"Line 1 makes A read-only":          {SparkEnv: map[string]string{"A": "1"}, ExistingSparkEnv: new("readonly A=$(x)")},
		"DB_PASSWORD: Secret":               {SparkEnv: map[string]string{"DB_PASSWORD": "hunter2"}, UncheckedKeys: []string{"DB_PASSWORD"}},
		"SPARK_WORKER_CORES: Invalid":       {SparkEnv: map[string]string{"SPARK_WORKER_CORES": "four"}},
	} {
		t.Run(expected, func(t *testing.T) {
			_, problems := RenderFiles(request)
			assertProblems(t, problems, true, expected)
		})
	}
}

func TestHostScriptWithCarriageReturnsIsConvertedOnlyByAnEdit(t *testing.T) {
	text := "A=1\r\n"
	if value := mustReadEnv(t, text).GetVariable("A"); value.State != Unresolved {
		t.Errorf("got %q, although bash reads the CR as part of the value", value)
	}
	if unedited := mustRenderOnHost(t, Request{ExistingSparkEnv: &text}).SparkEnv; *unedited != text {
		t.Errorf("got %q without an edit", *unedited)
	}
	if edited := mustRenderOnHost(t, Request{ExistingSparkEnv: &text, SparkEnv: map[string]string{"A": "1"}}).SparkEnv; *edited != "A=1\n" {
		t.Errorf("got %q", *edited)
	}
}

// sourceScript loads a script as Spark's launcher does, and returns the exported value of A.
func sourceScript(t *rapid.T, directory, text string) Value {
	if err := os.WriteFile(filepath.Join(directory, "spark-env.sh"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "bash", "-c", `f() { :; }; set -a; . ./spark-env.sh; printenv A; true`)
	command.Dir, command.Env = directory, []string{"PATH=" + os.Getenv("PATH"), "HOME=/home"}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", text, err, output)
	}
	if value, isSet := strings.CutSuffix(string(output), "\n"); isSet {
		return Value{Known, value}
	}
	return Value{State: Unset}
}

func TestBashReadsVariablesAsPredictedAndAsLiteralText(t *testing.T) {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "site.sh"), []byte("A=site; f() { A=function; }"), 0o600); err != nil {
		t.Fatal(err)
	}
	statements := rapid.SampledFrom([]string{
		"A=%", "A=%", "export A=%", "B=%", "A+=%", "export B=% A=%", "B=% A=%", "A=%; B=1", "A=% # note", "unset A", "unset B", "true && A=%",
		"(A=%)", "f() { A=%; }", "f", ". ./site.sh", "((A=7))", "let 'A=8'", "read A <<<9", "export 'A=10'", "export -n A", "return", "B=${A:=11}",
	})
	words := rapid.SampledFrom([]string{
		"1", "", `"a b"`, `'$c'`, `d\ e\\`, `"\$f\g\""`, "$A", `"$B"`, "${B:-2}", "${A-3}", `"${B:-'4'}"`, "~", "$(echo 5)", `$'\x41'`, "\"h\\\ni\"", "{j,k}",
	})
	values := rapid.SliceOfN(rapid.SampledFrom([]string{"x", " ", "'", `"`, "$B", "$(id)", "`", `\`, "\n", "#", "~", "*", ";", "é", "!"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(statements, 0, 5).Draw(t, "statements"), "\n")
		for strings.Contains(text, "%") {
			text = strings.Replace(text, "%", words.Draw(t, "word"), 1)
		}
		original, predicted := sourceScript(t, directory, text), mustReadEnv(t, text).GetVariable("A")
		if predicted.State != Unresolved && predicted != original {
			t.Fatalf("%s\nsets %q, but GetVariable returned %q", text, original, predicted)
		}

		request := Request{ExistingSparkEnv: &text, SparkEnv: map[string]string{"A": strings.Join(values.Draw(t, "value"), "")}}
		edited := mustRenderOnHost(t, request).SparkEnv
		expected := Value{Known, request.SparkEnv["A"]}
		if strings.Trim(expected.Text, " ") == "" {
			expected = Value{State: Unset}
		}
		if actual := sourceScript(t, directory, *edited); actual != expected {
			t.Fatalf("%s\nsets %q, expected %q", *edited, actual, expected)
		}
		request.ExistingSparkEnv = edited
		if again := mustRenderOnHost(t, request).SparkEnv; *again != *edited {
			t.Fatalf("a second pass made\n%s\nof\n%s", *again, *edited)
		}

		restored := mustRenderOnHost(t, Request{ExistingSparkEnv: edited, Restore: Snapshot{SparkEnv: map[string]Value{"A": predicted}}}).SparkEnv
		if actual := sourceScript(t, directory, *restored); actual != original {
			t.Fatalf("%s\nsets %q after the restore, expected %q", *restored, actual, original)
		}
	})
}

func FuzzSparkEnvOnHost(f *testing.F) {
	for _, seed := range []string{"A=1\n", "A=$(x); return\n@='CORES=8'", "cat <<E; return\nE\n", "export A=\"1\" @=\"CORES=1 CORES=8\"\\\n"} {
		f.Add(expandPlaceholders(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		files, problems := RenderFiles(Request{OnHost: true, ExistingSparkEnv: &text, DefaultCores: new(int64(2)), SparkEnv: map[string]string{"A": "x 'y"}})
		if problems.HasError() {
			return
		}
		edited := mustReadEnv(t, *files.SparkEnv)
		if edited.GetVariable("A") != (Value{Known, "x 'y"}) || edited.GetDefaultCores() != (Value{Known, "2"}) {
			t.Fatalf("%q became %q", text, *files.SparkEnv)
		}
		unset := Value{State: Unset}
		files, problems = RenderFiles(Request{
			OnHost: true, ExistingSparkEnv: files.SparkEnv, Restore: Snapshot{DefaultCores: &unset, SparkEnv: map[string]Value{"A": unset}},
		})
		if !problems.HasError() && mustReadEnv(t, *files.SparkEnv).GetVariable("A") != unset {
			t.Fatalf("%q became %q after the restore", text, *files.SparkEnv)
		}
	})
}
