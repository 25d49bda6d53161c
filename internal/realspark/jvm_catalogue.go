package realspark

import (
	"context"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// flagPattern matches a line of -XX:+PrintFlagsFinal and captures the type, the name and the rest.
var flagPattern = regexp.MustCompile(`(?m)^ *(\w+) (\w+) +:?=(.*)$`)

// jvmFlag is one row of jvm_flags.tsv.
type jvmFlag struct {
	valueType    string
	unlockOption string
	javaVersions []string
}

// BuildJVMFlagCatalogue returns the text of jvm_flags.tsv, read from the HotSpot JVMs that run the releases in Versions.
func BuildJVMFlagCatalogue(ctx context.Context) (string, error) {
	flags := map[string]*jvmFlag{}
	for _, version := range []string{Versions[0], Versions[len(Versions)-1]} {
		spark, err := InstallSpark(version)
		if err != nil {
			return "", err
		}
		output, err := CaptureOutput(exec.CommandContext(ctx, spark.Java,
			"-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal", "-version"))
		if err != nil {
			return "", err
		}
		for _, match := range flagPattern.FindAllStringSubmatch(output, -1) {
			name, unlockOption := match[2], getUnlockOption(match[2], match[3])
			if flags[name] == nil {
				flags[name] = &jvmFlag{valueType: normalizeFlagType(match[1]), unlockOption: unlockOption}
			}
			flag := flags[name]
			flag.javaVersions = append(flag.javaVersions, getJavaVersion(version))
			// A constraint is recorded only if it applies to every JVM.
			if flag.unlockOption != unlockOption {
				flag.unlockOption = ""
			}
			if flag.valueType != normalizeFlagType(match[1]) {
				flag.valueType = "string"
			}
		}
	}
	var text strings.Builder
	text.WriteString("# Generated from OpenJDK's HotSpot by make catalogue.\n# flag\ttype\tjava\tunlocked by\n")
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		flag := flags[name]
		cells := []string{name, flag.valueType, strings.Join(flag.javaVersions, " "), flag.unlockOption}
		text.WriteString(strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
	}
	return text.String(), nil
}

func getUnlockOption(name, description string) string {
	switch {
	case strings.HasPrefix(name, "Unlock"):
		return ""
	case strings.Contains(description, "experimental}"):
		return "UnlockExperimentalVMOptions"
	case strings.Contains(description, "diagnostic}"):
		return "UnlockDiagnosticVMOptions"
	}
	return ""
}

func normalizeFlagType(hotSpotType string) string {
	switch hotSpotType {
	case "bool", "double":
		return hotSpotType
	case "ccstr", "ccstrlist":
		return "string"
	}
	return "integer"
}

// BuildTimeZoneCatalogue returns the text of time_zones.tsv, read from the JVM that runs the newest release in Versions.
func BuildTimeZoneCatalogue(ctx context.Context) (string, error) {
	zones, err := captureProbeOutput(ctx, Versions[len(Versions)-1], "TimeZones")
	return "# Generated from OpenJDK by make catalogue: the region IDs and short IDs of java.time.ZoneId.\n" + zones, err
}
