package spark

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// jvmFaultKind says under which conditions a jvmFault prevents the JVM from starting.
type jvmFaultKind int

const (
	// fatalFault always prevents the start.
	fatalFault jvmFaultKind = iota
	// suspiciousFault never prevents the start, but the options probably do not have the intended effect.
	suspiciousFault
	// unrecognizedFault prevents the start unless -XX:+IgnoreUnrecognizedVMOptions is in effect.
	unrecognizedFault
	// lockedFault prevents the start unless other options that precede these unlock the flag.
	lockedFault
	// java8Fault prevents the start of HotSpot 8, but perhaps not that of IBM's JVM.
	java8Fault
)

// jvmFault is a problem of a list of JVM arguments. An argument may be a secret, so detail identifies it by position.
type jvmFault struct {
	kind         jvmFaultKind
	detail       string
	unlockOption string // Set for a lockedFault.
}

const (
	ignoreUnrecognizedFlag = "IgnoreUnrecognizedVMOptions"
	// maxFaultCount bounds the number of diagnostics for one value, and the time for their suggestions.
	maxFaultCount = 5

	// optionsWithOperand take the next argument as their value.
	optionsWithOperand = "-cp -classpath -p --class-path --module-path --upgrade-module-path --add-modules --limit-modules " +
		"--add-opens --add-exports --add-reads --patch-module --enable-native-access"
	otherLongOptions = "--enable-preview --illegal-access --illegal-native-access --sun-misc-unsafe-memory-access --finalization " +
		"--enable-final-field-mutation --illegal-final-field-mutation --show-version --show-module-resolution --disable-@files"
	// exitingOptions make the JVM exit or run another program.
	exitingOptions = "-version --version -fullversion -help --help -h -? -X -jar -m --module --list-modules --dry-run"
)

var (
	isStandardOption = newMatcher(`^-(server|client|j9|hotspot|d32|d64|showversion|noverify|verify\w*|verbose\w*|noclassgc|debug|` +
		`javaagent|agentlib|agentpath|splash|[ed]s?a|(en|dis)able(system)?assertions|(ms|mx|ss|oss)\d\w*)(:|$)`)
	// isOpenJ9SizeOption matches options of IBM's JVM, such as -Xmso256k, that start like HotSpot's size options.
	isOpenJ9SizeOption = newMatcher(`^-X(mso|mns|mnx|ssi|mxcl)\d`)
	isMistypedOption   = newMatcher(`^-X(?i:x|m[sxn]|ss)(\W|\d|$)|^-X[:+-]`)
	isJVMInteger       = newMatcher(`^-?(\d+|0[xX][\da-fA-F]+)[kKmMgGtT]?$`)
	isDecimalInteger   = newMatcher(`^\d{1,3}$`)
	matchesNextOption  = newMatcher(`[\s,;]-(D[\w.-]+=|XX:|Xm[sxn]\d|Xss\d)`)
)

// collectorsByFlag maps each flag that selects a garbage collector to the collector. Flags of one collector combine.
var collectorsByFlag = map[string]string{
	"UseSerialGC": "Serial", "UseParallelGC": "Parallel", "UseParallelOldGC": "Parallel", "UseConcMarkSweepGC": "CMS",
	"UseParNewGC": "CMS", "UseG1GC": "G1", "UseZGC": "Z", "UseShenandoahGC": "Shenandoah", "UseEpsilonGC": "Epsilon",
}

// jvmArguments is the result of checking a list of arguments as the HotSpot JVM does.
type jvmArguments struct {
	// version is the Spark version, which limits the Java version.
	version Version
	// allowsShellReferences is set if a shell may expand $NAME before the JVM starts.
	allowsShellReferences bool

	position        int // Of the current argument, from 1.
	enabledFlags    map[string]bool
	initialHeapSize string
	maxHeapSize     string
	faults          []jvmFault
}

func (a *jvmArguments) checkArguments(arguments []string) {
	a.enabledFlags = map[string]bool{}
	for i := 0; i < len(arguments) && len(a.faults) < maxFaultCount; i++ {
		a.position = i + 1
		argument := arguments[i]
		isReference := containsReference(argument) || a.allowsShellReferences && strings.ContainsAny(argument, "$`")
		switch {
		case containsWord(optionsWithOperand, argument):
			a.checkLongOption(argument)
			i++
			if i == len(arguments) || strings.HasPrefix(arguments[i], "-") {
				a.addFault(fatalFault, "("+argument+") has no value. Add the value after it.")
			}
		case isReference || strings.HasPrefix(argument, "@"):
			continue // The text that replaces it is unknown.
		case !strings.HasPrefix(argument, "-"):
			a.addFault(fatalFault, "does not start with a hyphen, so the JVM would use it as the main class and fail. "+describeOperandFix(argument))
			return // The JVM passes the remaining arguments to that class.
		default:
			a.checkOption(argument)
		}
	}
	if first, second := a.findCollectorConflict(); first != "" {
		a.faults = append(a.faults, newCollectorFault(first, second))
	}
}

// containsNextOption reports whether a further option follows a separator within text.
// The search for a hyphen skips the slower pattern for most texts.
func containsNextOption(text string) bool {
	return strings.LastIndexByte(text, '-') > 0 && matchesNextOption(text)
}

func describeOperandFix(argument string) string {
	switch {
	case argument == "":
		return "Remove the empty quotation marks."
	case argument[0] == '#':
		return "Remove the comment, because Spark reads it as part of the value."
	case argument == `\`:
		return "Remove the backslash, which continues a line only in a file."
	case strings.IndexAny(argument, "\u2010\u2011\u2012\u2013\u2014\u2212") == 0:
		return `Replace its typographic dash with "-".`
	case strings.IndexAny(argument, typographicQuotes) == 0:
		return "Remove its typographic quotation marks."
	case argument[0] == '$':
		return "Replace the variable with its value, because no shell expands it here."
	}
	return `Add the "-", or, if it belongs to the previous option, remove the space or put that option in quotation marks.`
}

func (a *jvmArguments) addFault(kind jvmFaultKind, predicate string) {
	a.faults = append(a.faults, jvmFault{kind: kind, detail: "Argument " + strconv.Itoa(a.position) + " " + predicate})
}

func (a *jvmArguments) checkOption(option string) {
	isSizeOption := len(option) >= len("-Xms") && containsWord("-Xms -Xmx -Xmn -Xss", option[:len("-Xms")])
	switch {
	case strings.HasPrefix(option, "-D"):
		a.checkSystemProperty(option)
	case strings.HasPrefix(option, "-XX:"):
		a.checkFlag(strings.TrimPrefix(option, "-XX:"))
	case containsWord(exitingOptions, option):
		a.addFault(fatalFault, "("+option+") makes the JVM exit without running Spark. Remove it.")
	case isOpenJ9SizeOption(option) || !isSizeOption && isStandardOption(option):
		return
	case isSizeOption:
		a.checkSizeOption(option[:len("-Xms")], option[len("-Xms"):])
	case strings.HasPrefix(option, "--"):
		a.checkLongOption(option)
	case !strings.HasPrefix(option, "-X") || isMistypedOption(option):
		a.addFault(unrecognizedFault, "is not a JVM option. Options are case-sensitive: write -Dname=value, -XX:+Flag, -XX:Flag=value or -Xms2g.")
	}
}

func (a *jvmArguments) checkSystemProperty(option string) {
	// The value of -Dchild.options="-Xms1g -Dx=1" is itself a list of options.
	_, value, _ := strings.Cut(option, "=")
	if !strings.HasPrefix(value, "-") && containsNextOption(option) {
		a.addFault(suspiciousFault, "contains several options, and the JVM reads all but the first as part of that property's value. "+separateOptionsFix)
	}
}

const separateOptionsFix = "Separate the options with spaces, and remove any quotation marks that enclose more than one."

func (a *jvmArguments) checkLongOption(option string) {
	name, _, _ := strings.Cut(option, "=")
	switch {
	case name == "-cp" || name == "-classpath":
		return
	case !containsWord(optionsWithOperand, name) && !containsWord(otherLongOptions, name):
		a.addFault(unrecognizedFault, "is not a JVM option. Write -D, -X and -XX options with one hyphen, and give options of spark-submit as settings.")
	case a.requiresJava8():
		a.addFault(unrecognizedFault, "("+name+") requires Java 9, and Spark "+a.version.String()+" runs on Java 8. Remove it.")
	}
}

func (a *jvmArguments) requiresJava8() bool { return a.version.IsKnown() && !a.version.IsAtLeast(3, 0) }

// checkSizeOption checks -Xms, -Xmx, -Xmn or -Xss.
func (a *jvmArguments) checkSizeOption(name, size string) {
	byteCount, isValid := parseJVMSize(size)
	isTooSmall := name == "-Xss" && byteCount < 32*KiB || name != "-Xss" && name != "-Xmn" && byteCount < MiB
	switch {
	case containsNextOption(size):
		a.addFault(fatalFault, "contains several options. "+separateOptionsFix)
	case !isValid:
		a.addFault(fatalFault, "("+name+") has a size that the JVM rejects. "+suggestJVMSize(name, size))
	case isTooSmall && byteCount > 0:
		a.addFault(fatalFault, "("+name+size+") is below the JVM's minimum. A number without a unit is in bytes, so add or raise the unit: k, m or g.")
	case name == "-Xms":
		a.initialHeapSize = size
	case name == "-Xmx":
		a.maxHeapSize = size
	}
}

// parseJVMSize parses a non-negative integer with an optional unit k, m, g or t.
func parseJVMSize(text string) (byteCount int64, isValid bool) {
	if !isJVMInteger(text) {
		return 0, false
	}
	if strings.HasPrefix(toLower(text), "0x") {
		digits := strings.TrimRight(text, "kKmMgGtT")
		count, err := strconv.ParseInt(digits, 0, 64)
		if err != nil {
			return 0, false
		}
		text = strconv.FormatInt(count, 10) + text[len(digits):]
	}
	byteCount, err := ParseSize(text, 1)
	return byteCount, err == nil
}

// suggestJVMSize returns the fix for the invalid size that follows prefix.
func suggestJVMSize(prefix, size string) string {
	size = strings.Trim(size, "=:,; ")
	amount, err := sizeScale.parseQuantity(size, 1, false)
	if cause, isParseError := errors.AsType[parseError](err); isParseError && cause.suggestion != "" {
		size = cause.suggestion
		amount, err = sizeScale.parseQuantity(size, 1, false)
	}
	byteCount, fits := int64(0), false
	if err == nil {
		byteCount, fits = amount.convertToUnit(1)
	}
	if !fits || byteCount < MiB && prefix != "-Xss" || byteCount < 256*KiB {
		return "Write a whole number and an optional unit k, m, g or t directly after " + prefix + "."
	}
	return "Use " + prefix + formatJVMSize(size, amount) + "."
}

// checkFlag checks the text after -XX:.
func (a *jvmArguments) checkFlag(text string) {
	sign := ""
	if strings.IndexAny(text, "+-") == 0 {
		sign, text = text[:1], text[1:]
	}
	assignment := strings.TrimLeftFunc(text, func(r rune) bool { return r < 0x80 && (isAlphanumeric(byte(r)) || r == '_') })
	name := text[:len(text)-len(assignment)]
	value, hasValue := strings.CutPrefix(strings.TrimLeft(assignment, ":+"), "=")
	flag, isKnown := getJVMFlags()[name]
	isMalformed := name == "" || assignment != "" && !hasValue
	// The flight recorder parses its own options, which may follow a colon or be absent.
	isRecorderOption := sign == "" && containsWord("StartFlightRecording FlightRecorderOptions", name)
	switch {
	case isRecorderOption && (assignment == "" || assignment[0] == ':'):
		return
	case flag.valueType != "string" && isKnown && containsNextOption(assignment) && !hasValue:
		a.addFault(unrecognizedFault, "contains several options. "+separateOptionsFix)
	case isMalformed:
		a.addFault(unrecognizedFault, "is not a valid -XX option. Write -XX:+Flag, -XX:-Flag or -XX:Flag=value, without spaces or punctuation around it.")
	case !isKnown:
		if suggestion := findMisspelledName(name, listJVMFlagNames()); suggestion != "" {
			a.addFault(unrecognizedFault, "is not a JVM flag. Did you mean "+suggestion+"?")
		}
	default:
		a.checkKnownFlag(name, flag, sign, value, hasValue)
	}
}

func (a *jvmArguments) checkKnownFlag(name string, flag jvmFlag, sign, value string, hasValue bool) {
	// A JVM that lacks the flag treats any spelling of it as unrecognized.
	kind := fatalFault
	if !flag.isInJava17 {
		kind = unrecognizedFault
	}
	label := "(" + name + ") "
	_, doubleErr := strconv.ParseFloat(value, 64)
	isBoolean := flag.valueType == "bool"
	switch {
	case !flag.isInJava17 && a.version.IsAtLeast(4, 0):
		a.addFault(unrecognizedFault, label+"does not exist in Java 17, which Spark "+a.version.String()+" requires. Remove it.")
	case isBoolean && (sign == "" || hasValue):
		a.addFault(kind, label+"is a boolean flag. Write -XX:+"+name+" or -XX:-"+name+".")
	case !isBoolean && (sign != "" || !hasValue):
		a.addFault(kind, label+"is not a boolean flag. Write -XX:"+name+"= and its value.")
	case !isBoolean && flag.valueType != "string" && containsNextOption(value):
		a.addFault(kind, "contains several options. "+separateOptionsFix)
	case flag.valueType == "integer" && !isJVMInteger(value):
		a.addFault(kind, label+"has a value that the JVM rejects. "+describeIntegerFix(name, value))
	case flag.valueType == "double" && doubleErr != nil && !isJVMInteger(value):
		a.addFault(kind, label+"has a value that the JVM rejects. Write a number with a decimal point and no unit.")
	case flag.unlockOption != "" && !a.enabledFlags[flag.unlockOption]:
		a.addFault(lockedFault, label+"is locked. Add -XX:+"+flag.unlockOption+" before it.")
		a.faults[len(a.faults)-1].unlockOption = flag.unlockOption
	case flag.valueType == "double" && a.requiresJava8() && isDecimalInteger(value):
		a.addFault(java8Fault, label+"has no decimal point, which OpenJDK 8 requires to start. Write -XX:"+name+"="+value+".0.")
	case isBoolean:
		a.enabledFlags[name] = sign == "+"
	case name == "InitialHeapSize":
		a.initialHeapSize = value
	case name == "MaxHeapSize":
		a.maxHeapSize = value
	}
}

func describeIntegerFix(name, value string) string {
	if strings.HasSuffix(name, "ThreadStackSize") {
		return "Write a whole number of KiB without a unit."
	}
	if strings.HasSuffix(name, "Size") {
		return suggestJVMSize("-XX:"+name+"=", value)
	}
	return "Write a whole number without a unit."
}

// findCollectorConflict returns two enabled flags that select different garbage collectors, or "".
func (a *jvmArguments) findCollectorConflict() (first, second string) {
	var flags []string
	for flag := range collectorsByFlag {
		if a.enabledFlags[flag] {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	for _, flag := range flags {
		if collectorsByFlag[flag] != collectorsByFlag[flags[0]] {
			return flags[0], flag
		}
	}
	return "", ""
}

func newCollectorFault(first, second string) jvmFault {
	kind := fatalFault
	if !getJVMFlags()[first].isInJava17 || !getJVMFlags()[second].isInJava17 {
		kind = unrecognizedFault
	}
	return jvmFault{kind: kind, detail: "-XX:+" + first + " and -XX:+" + second + " select different garbage collectors. Remove one of them."}
}
