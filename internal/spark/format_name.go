package spark

import (
	"slices"
	"strconv"
	"strings"
)

const sparkPackagePrefix = "org.apache.spark."

var (
	isClassName      = newMatcher(`^[\pL_$][\pL\pN_$]*(\.[\pL_$][\pL\pN_$]*)*$`)
	isArrayClassName = newMatcher(`^\[+([ZBCSIJFD]|L[\pL\pN_$.]+;)$`)

	isPlainMavenCoordinate = newMatcher(`^[\w.-]+(:[\w.*+-]+){1,2}$`)
	isHiveVersion          = newMatcher(`^\d+(\.\d+){0,2}(-[\w.-]+)?$`)
)

// validateClassName checks the syntax of name and compares it with target.choices, Spark's own classes for the key.
// Any other class may be on the application's class path, and IBM's builds add classes to Spark's packages.
func validateClassName(name string, target formatTarget) error {
	if slices.Contains(target.choices, name) {
		return nil
	}
	if class := findIntendedClass(name, target.choices); class != "" {
		return newParseError("Spark has no class of this name; it requires the fully qualified name, which is case-sensitive", "use "+strconv.Quote(class))
	}
	hasFileExtension := strings.HasSuffix(name, ".class") || strings.HasSuffix(name, ".jar")
	if hasFileExtension || !isClassName(name) && !isArrayClassName(name) && name != "tungsten-sort" {
		return newParseError("the value is not a class name"+describeUnexpectedCharacters(name), "write the package and the class, separated by dots")
	}
	return nil
}

// findIntendedClass returns the class that name abbreviates or misspells, or "".
func findIntendedClass(name string, classes []string) string {
	lowerName := toLower(name)
	for _, class := range classes {
		simpleName := toLower(class[strings.LastIndex(class, ".")+1:])
		isAbbreviation := lowerName == simpleName || lowerName+"serializer" == simpleName
		isInWrongPackage := strings.HasSuffix(lowerName, "."+simpleName) &&
			(strings.HasPrefix(lowerName, "spark.") || strings.HasPrefix(lowerName, sparkPackagePrefix) && !strings.Contains(lowerName, "ego"))
		if isAbbreviation || isInWrongPackage {
			return class
		}
	}
	return findMisspelledName(name, classes)
}

func validateKeyword(item string, target formatTarget) error {
	if slices.Contains(target.choices, toLower(item)) {
		return nil
	}
	return newParseError("Spark does not support this value", "use "+joinChoices(target.choices))
}

func validateMavenCoordinate(coordinate string, _ formatTarget) error {
	const fix = "write groupId:artifactId:version, and separate coordinates with commas"
	if strings.HasSuffix(coordinate, ".jar") {
		return newParseError("the value is a file, not a Maven coordinate", "move it to spark.jars")
	}
	if !hasMavenParts(coordinate, 3) {
		return newParseError("a Maven coordinate must have exactly three parts and no spaces", fix)
	}
	return nil
}

func validateMavenExclusion(exclusion string, _ formatTarget) error {
	if !hasMavenParts(exclusion, 2) {
		return newParseError("an exclusion must have exactly two parts and no spaces", "write groupId:artifactId, without a version")
	}
	return nil
}

// hasMavenParts splits coordinate as Spark does, which accepts "/" for ":".
func hasMavenParts(coordinate string, expectedCount int) bool {
	parts := strings.Split(strings.TrimRight(strings.ReplaceAll(coordinate, "/", ":"), ":"), ":")
	return len(parts) == expectedCount && !slices.Contains(parts, "") && !strings.ContainsAny(coordinate, whitespace)
}

func validateHiveVersion(version string, _ formatTarget) error {
	if isHiveVersion(version) {
		return nil
	}
	return newParseError("the value is not a Hive version", "write the metastore's version, as in 2.3.9")
}

// validatePythonSize implements _parse_memory of PySpark, which accepts a fraction but only a one-letter unit.
func validatePythonSize(size string, _ formatTarget) error {
	number, unit := size[:len(size)-1], toLower(size[len(size)-1:])
	_, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err == nil && containsWord("k m g t", unit) {
		return nil
	}
	return newParseError("PySpark cannot parse the size", `write a number and one of the units k, m, g or t, such as "512m"`)
}

func validateRollingInterval(interval string, _ formatTarget) error {
	_, err := parseInteger(interval, 32)
	if err == nil || containsWord("daily hourly minutely", interval) {
		return nil
	}
	return newParseError("Spark disables log rolling for this interval", "use daily, hourly, minutely, or a number of seconds without a unit")
}
