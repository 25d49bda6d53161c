package realspark

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ListEnvVars returns the environment for Spark's programs: this installation, on loopback, without the user's Spark variables.
func (s Spark) ListEnvVars() []string {
	scala := map[byte]string{'2': "2.11", '3': "2.12", '4': "2.13"}[s.Version[0]]
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + os.Getenv("HOME"),
		"LC_ALL=C.UTF-8",
		"JAVA_HOME=" + s.JavaHome,
		"SPARK_HOME=" + s.Home,
		"SPARK_SCALA_VERSION=" + scala,
		"SPARK_LOCAL_IP=127.0.0.1",
		"SPARK_LOCAL_HOSTNAME=localhost",
	}
}

// ListJavaOptions returns the options that keep Spark on loopback and open the Java 17 modules that it accesses.
func (s Spark) ListJavaOptions() []string {
	options := []string{"-Dspark.driver.host=127.0.0.1", "-Dspark.driver.bindAddress=127.0.0.1", "-Dspark.ui.enabled=false"}
	if strings.HasPrefix(s.Version, "2.") {
		return options
	}
	for name := range strings.FieldsSeq("java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio " +
		"java.util java.util.concurrent java.util.concurrent.atomic sun.nio.ch sun.security.action sun.util.calendar") {
		options = append(options, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return options
}

// Probe is a Java program compiled against one Spark release.
type Probe struct {
	spark Spark
	dir   string
	class string
}

// CompileProbe compiles source, which declares the named class outside any package, into dir.
func (s Spark) CompileProbe(ctx context.Context, dir, class, source string) (Probe, error) {
	probe := Probe{spark: s, dir: dir, class: class}
	file := filepath.Join(dir, class+".java")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		return Probe{}, err
	}
	javac := filepath.Join(s.JavaHome, "bin", "javac")
	_, err := CaptureOutput(exec.CommandContext(ctx, javac, "-proc:none", "-encoding", "UTF-8", "-cp", probe.getClassPath(), "-d", dir, file))
	return probe, err
}

// BuildCommand returns the command that runs the probe in its directory, with further options for the JVM.
func (p Probe) BuildCommand(ctx context.Context, javaOptions []string, args ...string) *exec.Cmd {
	arguments := append(p.spark.ListJavaOptions(), javaOptions...)
	arguments = append(arguments, "-Djava.io.tmpdir="+p.dir, "-cp", p.getClassPath(), p.class)
	command := exec.CommandContext(ctx, p.spark.Java, append(arguments, args...)...)
	command.Dir = p.dir
	command.Env = p.spark.ListEnvVars()
	return command
}

func (p Probe) getClassPath() string {
	return p.dir + string(os.PathListSeparator) + filepath.Join(p.spark.Home, "jars", "*")
}

// CaptureOutput runs a command and returns its standard output. An error ends with the tail of its standard error.
func CaptureOutput(command *exec.Cmd) (string, error) {
	const maxStderrBytes = 4000
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), err, stderr.Bytes()[max(0, stderr.Len()-maxStderrBytes):])
	}
	return string(stdout), err
}
