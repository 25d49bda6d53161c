// Package realspark installs real Spark from conda-forge and runs Java probes on it, on loopback only.
// Its tests, behind the build tag realspark, compare the provider's knowledge with what Spark does.
package realspark

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Versions lists the Spark releases that the catalogue and the tests are measured on.
var Versions = []string{"2.4.6", "3.0.3", "3.5.5", "4.1.2"}

// Spark is one installed release with a Java that runs it.
type Spark struct {
	Version string
	// Home is SPARK_HOME, which contains bin and jars.
	Home string
	// JavaHome is JAVA_HOME: Java 8 for Spark 2, and Java 17 for later releases.
	JavaHome string
	// Java is the path of the java program.
	Java string
}

// InstallSpark returns a Spark release, which micromamba first installs in the user's cache directory if it is not there.
func InstallSpark(version string) (Spark, error) {
	jdk, err := InstallPackage("openjdk", getJavaVersion(version))
	if err != nil {
		return Spark{}, err
	}
	// Only the jars and scripts are used, so Python is left out.
	pyspark, err := InstallPackage("pyspark", version, "--no-deps")
	if err != nil {
		return Spark{}, err
	}
	java, err := filepath.EvalSymlinks(filepath.Join(jdk, "bin", "java"))
	if err != nil {
		return Spark{}, err
	}
	return Spark{
		Version:  version,
		Home:     filepath.Join(pyspark, "pyspark"),
		JavaHome: filepath.Dir(filepath.Dir(java)),
		Java:     java,
	}, nil
}

func getJavaVersion(sparkVersion string) string {
	if strings.HasPrefix(sparkVersion, "2.") {
		return "8"
	}
	return "17"
}

// InstallPackage returns the prefix of a conda-forge package, which micromamba first installs in the user's cache
// directory if it is not there. options are further arguments of micromamba create.
func InstallPackage(name, version string, options ...string) (prefix string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix = filepath.Join(cache, "terraform-provider-spectrumconductor", name+"-"+version)
	// An interrupted installation leaves the directory but not this file.
	complete := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return prefix, nil
	}
	args := append([]string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, options...)
	output, err := exec.CommandContext(context.Background(), "micromamba", append(args, name+"="+version)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("installing %s %s with micromamba, which must be on the PATH: %w\n%s", name, version, err, output)
	}
	return prefix, os.WriteFile(complete, nil, 0o600)
}
