package conffile

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// expandPlaceholders keeps the tables short: @ is the variable, CORES the option and LINE the line that is added.
var expandPlaceholders = strings.NewReplacer(
	"LINE", `export SPARK_MASTER_OPTS="${SPARK_MASTER_OPTS:-} -Dspark.deploy.defaultCores=2"`+"\n",
	"@", "SPARK_MASTER_OPTS", "_CORES", "_CORES", "CORES", "-Dspark.deploy.defaultCores").Replace

func setTwoCores(text string) (string, Problems) {
	files, problems := RenderFiles(Request{ExistingSparkEnv: &text, DefaultCores: new(int64(2))})
	if files.SparkEnv == nil {
		return "", problems
	}
	return *files.SparkEnv, problems
}

func TestDefaultCoresAreSplicedIntoTheScript(t *testing.T) {
	for _, test := range []struct{ text, expected, warning string }{
		{"", "LINE", ""},
		{"A=1", "A=1\nLINE", ""},
		{`export @="-Da=1 CORES=8 -Db=2" # eight`, `export @="-Da=1 CORES=2 -Db=2" # eight`, ""},
		{`@='-Da=1'; export @`, `@='-Da=1 CORES=2'; export @`, ""},
		{`@=CORES=8`, `@=CORES=2`, ""},
		{`@=""`, `@="CORES=2"`, ""},
		{`@+=""`, `@+=" CORES=2"`, ""},
		{"@=-Da=1\n", "@=-Da=1\nLINE", ""},
		{"@=CORES=8\n@+=' -Da'\n@=\"${@} -Db\"\necho $@", "@=CORES=2\n@+=' -Da'\n@=\"${@} -Db\"\necho $@", ""},
		{"@=CORES=8\n@='-Da'\n", "@=CORES=2\n@='-Da CORES=2'\n", ""},
		{"# @=\"CORES=8\"\n", "# @=\"CORES=8\"\nLINE", ""},
		{"@=\"-Da \\\n  CORES=8\"\n", "@=\"-Da \\\n  CORES=2\"\n", ""},
		{`@="CORES=$N"`, `@="CORES=$N CORES=2"`, ""},
		{`@="CORES=8 $(cat more)"`, `@="CORES=2 $(cat more) CORES=2"`, ""},
		{`@="-Dx.spark.deploy.defaultCores=8"`, `@="-Dx.spark.deploy.defaultCores=8 CORES=2"`, ""},
		{`SPARK_WORKER_OPTS="CORES=8" @="-Da"`, `SPARK_WORKER_OPTS="CORES=8" @="-Da CORES=2"`, ""},
		{`declare -rx @="-Da"`, `declare -rx @="-Da CORES=2"`, ""},
		{". ./site.sh\n@=\"$@ -Da\"\n", ". ./site.sh\n@=\"$@ -Da CORES=2\"\n", ""},
		{"A=1\nreturn 0\n@='-Da'\n", "A=1\nLINEreturn 0\n@='-Da'\n", ""},
		{"f() { return; }\n@='-Da'\n", "f() { return; }\n@='-Da CORES=2'\n", ""},
		{"A=1 \\\n", "A=1 \\\n\nLINE", ""},
		{"@='-Da'\r\nA=1\r\n", "@='-Da CORES=2'\nA=1\n", "carriage return"},
		{"# old Mac\r@='-Da'\r", "# old Mac\n@='-Da CORES=2'\n", "carriage return"},
		{"\ufeff@='-Da'\n", "@='-Da CORES=2'\n", "ignore the first line"},
		{"@=CORES=8\n. ./site.sh\n", "@=CORES=2\n. ./site.sh\nLINE", "What line 2 does"},
		{"@=CORES=2\ntrue # a \\\n. ./site.sh\n", "@=CORES=2\ntrue # a \\\n. ./site.sh\nLINE", "What line 3 does"},
		{"@=CORES=2\nunset @\n", "@=CORES=2\nunset @\nLINE", ""},
		{"@=CORES=2\ntrue && unset @\n", "@=CORES=2\ntrue && unset @\nLINE", "What line 2 does"},
		{"if [ -d /x ]; then\n @='CORES=8'\nfi\n", "if [ -d /x ]; then\n @='CORES=2'\nfi\nLINE", "What line 1 does"},
		{"f() { @=; }\n@=CORES=2\nf\n", "f() { @=; }\n@=CORES=2\nf\nLINE", "What line 3 does"},
		{"if [ -d /x ]; then\n A=1\nfi\n", "if [ -d /x ]; then\n A=1\nfi\nLINE", ""},
		{"if [ -f site.sh ]; then . site.sh; fi\n", "if [ -f site.sh ]; then . site.sh; fi\nLINE", ""},
		{"@='-Da'\nif command -v hadoop; then A=1; fi\n", "@='-Da CORES=2'\nif command -v hadoop; then A=1; fi\n", ""},
		{"@='-Da'\nif \"$H/bin/x\"; then echo @; fi\n", "@='-Da CORES=2'\nif \"$H/bin/x\"; then echo @; fi\n", ""},
		{"f() { A=1; }\n@='-Da'\nif f; then mkdir x; fi\n", "f() { A=1; }\n@='-Da CORES=2'\nif f; then mkdir x; fi\n", ""},
		{". site.sh\n@='-Da'\nif [ -d x ]; then A=1; fi\n", ". site.sh\n@='-Da CORES=2'\nif [ -d x ]; then A=1; fi\n", ""},
		{"A=1 export @='-Da'\n", "A=1 export @='-Da'\nLINE", "What line 1 does"},
		{"[ -d /x ] || return\n@='-Da'\n", "[ -d /x ] || return\n@='-Da CORES=2'\n", "Whether line 1 returns"},
	} {
		t.Run(test.text, func(t *testing.T) {
			actual, problems := setTwoCores(expandPlaceholders(test.text))
			if expected := expandPlaceholders(test.expected); actual != expected {
				t.Errorf("got %q, expected %q", actual, expected)
			}
			assertProblems(t, problems, false, test.warning)
			if again, _ := setTwoCores(actual); again != actual {
				t.Errorf("a second pass gave %q", again)
			}
		})
	}
}

func TestScriptsThatCannotBeEditedAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"A=1\n@=\"-Da\n":                     "Line 2 is not valid shell",
		"export A=-Dx=1 -Dy=2\n":             `Line 1 declares something that is not a variable name, so bash prints "not a valid identifier"`,
		"\nexport spark.master=local\n":      "Line 2 declares something that is not a variable name",
		"A=${B C}\n":                         "Line 1 is not valid shell. Check its quotes",
		"cat <<END\n":                        "Complete its last command or here-document",
		"readonly @=-Da\n":                   "Line 1 makes SPARK_MASTER_OPTS read-only",
		"@='-Da'\nreadonly @\n@='CORES=2'\n": "Line 2 makes SPARK_MASTER_OPTS read-only",
	} {
		t.Run(text, func(t *testing.T) {
			_, problems := setTwoCores(expandPlaceholders(text))
			assertProblems(t, problems, true, expected)
		})
	}
}

func TestMalformedAssignmentsAreThoseThatBashReports(t *testing.T) {
	for _, text := range []string{
		"A=-Dx=1 -Dy=2", "A = 1", "A =1", "export A = 1", "export A=-Xms1g -verbose", "export A= 4",
		"A='-Dx=1 -Dy=2'", "export A B=2", `export "A=1" "B=2"`, "A=1 true -x", "test a = a", "declare -x A=1",
	} {
		t.Run(text, func(t *testing.T) {
			// The exit status does not show an error in the middle of a script, so only the output is checked.
			output, _ := exec.CommandContext(t.Context(), "bash", "-c", text).CombinedOutput()
			expected := ""
			if len(output) > 0 {
				expected = "continues without the intended value at line 1"
			}
			_, problems := setTwoCores(text)
			assertProblems(t, problems, false, expected)
		})
	}
}

var (
	optionWords = []string{
		`"-Da=1"`, `'-Db=2 CORES=8'`, `CORES=16`, `"CORES=2"`, `"$@ -Dc=3"`, `"-Dd=4 ${@}"`, `"${@:-} CORES=4 -De"`, `"$@"`, `""`, ``,
		`"CORES=2 $OTHER"`, `"$(echo CORES=5)"`, "\"-Df \\\n  CORES=6 \"", `-Dg\ CORES=7`, `"-Dh "'-Di'`, `"${@:+$@ }CORES=3"`, `"${@#* }"`,
	}
	posixStatements = []string{
		"@=%", "export @=%", "# @=CORES=15", "@=% # note", `true # note \`, "@=%; export @", "true && @=%", "false && @=%", "if true; then @=%; fi", "(@=%)",
		"@=% true", "f() { @=%; }", "f", "unset @", ". ./site.sh", "eval '@=CORES=11'", "OTHER=CORES=9", ": ${@:=CORES=10}",
		"for @ in -Dj; do :; done", "OTHER=% @=%", "export @=% @=%", "return", ": <<END\n@=-Dk\nEND",
	}
	bashStatements = []string{`@+=" "%`, `export @+=" "%`, "declare -x @=%", "printf -v @ CORES=12", "read @ <<<CORES=13"}
)

// runScript loads a script as Spark's launcher does. It returns the master's options: the one that decides the cores, and the others.
func runScript(t *rapid.T, shell, dir, text string) (cores string, others []string) {
	command := exec.CommandContext(t.Context(), shell, "-c", `f() { :; }; set -a; . ./spark-env.sh; printenv SPARK_MASTER_OPTS; true`)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), expandPlaceholders("@=-Dinherited CORES=99")}
	if err := os.WriteFile(filepath.Join(dir, "spark-env.sh"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", text, err, output)
	}
	for option := range strings.FieldsSeq(string(output)) {
		if number, found := strings.CutPrefix(option, expandPlaceholders("CORES=")); found {
			cores = number
		} else {
			others = append(others, option)
		}
	}
	return cores, others
}

func TestRealShellsGetTheCoresAndKeepEveryOtherOption(t *testing.T) {
	for shell, statements := range map[string][]string{"sh": posixStatements, "bash": slices.Concat(bashStatements, posixStatements)} {
		t.Run(shell, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "site.sh"), []byte(expandPlaceholders(`@="$@ -Dsite CORES=14"; f() { @=-Dl; }`)), 0o600); err != nil {
				t.Fatal(err)
			}
			rapid.Check(t, func(t *rapid.T) {
				text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(statements), 0, 6).Draw(t, "statements"), "\n")
				for strings.Contains(text, "%") {
					text = strings.Replace(text, "%", rapid.SampledFrom(optionWords).Draw(t, "word"), 1)
				}
				text = expandPlaceholders(text)
				edited, problems := setTwoCores(text)
				if problems.HasError() {
					t.Fatalf("%s\n%s", text, formatProblems(problems))
				}
				originalCores, expected := runScript(t, shell, dir, text)
				if cores, others := runScript(t, shell, dir, edited); cores != "2" || !slices.Equal(others, expected) {
					t.Fatalf("%s\ngave %q cores and %q, expected 2 and %q", edited, cores, others, expected)
				}
				if predicted := mustReadEnv(t, text).GetDefaultCores(); predicted.State == Known && predicted.Text != originalCores {
					t.Fatalf("%s\nhas %s cores, but GetDefaultCores returned %s", text, originalCores, predicted.Text)
				}
				if again, _ := setTwoCores(edited); again != edited {
					t.Fatalf("a second pass made\n%s\nof\n%s", again, edited)
				}
			})
		})
	}
}

func FuzzSparkEnv(f *testing.F) {
	for _, statement := range slices.Concat(posixStatements, bashStatements) {
		f.Add(expandPlaceholders(strings.ReplaceAll(statement, "%", `"$@ CORES=8"`)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		edited, problems := setTwoCores(text)
		if problems.HasError() {
			return
		}
		if again, _ := setTwoCores(edited); again != edited || !strings.Contains(edited, "2") {
			t.Fatalf("%q became %q, then %q", text, edited, again)
		}
	})
}
