package spark

import "testing"

func TestShellReferenceInALiteralVariableIsAWarning(t *testing.T) {
	for name, value := range map[string]string{"SPARK_WORKER_DIR": "$SPARK_HOME/work", "PATH": "/opt/bin:${PATH}", "CLASSPATH": "$(hadoop classpath)"} {
		t.Run(name, func(t *testing.T) {
			variables := buildConf(name + "=" + value)
			assertOneProblem(t, CheckVariables(variables, Group{}), Warning, name, "literal text")
			variables.UncheckedKeys = []string{name}
			assertNoProblems(t, CheckVariables(variables, Group{}))
		})
	}
	assertNoProblems(t, CheckVariables(buildConf("SPARK_MASTER_OPTS=-Dlistener=com.example.Outer$Inner", "NOTE=$HOME"), Group{}))
}
