package spark

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// textFormat is the grammar of a setting that Spark's registry types only as text or as a list.
type textFormat struct {
	// isList is set if the value consists of comma-separated items.
	isList bool
	// allowsAnyText is set if quotation marks and comments could be intended, so that they get only a warning.
	allowsAnyText bool
	// validate, if set, returns a parseError for an invalid item. It must not quote the item, which could be a secret.
	validate func(item string, target formatTarget) error
	// isPublic, if set, reports whether an item has a form that cannot carry a credential.
	isPublic func(item string) bool
}

// formatTarget is what a grammar depends on besides the value.
type formatTarget struct {
	// version may be unknown. Then a value is valid if any release accepts it.
	version      Version
	isStandalone bool
	// choices contains the third column of formats.tsv.
	choices []string
}

// textFormats contains the formats that formats.tsv assigns to keys.
var textFormats = map[string]*textFormat{
	"path":             {isList: true, validate: validatePath, isPublic: isPlainPath},
	"classpath":        {validate: validateClassPath, isPublic: isPlainPath},
	"absolute-path":    {validate: newPatternValidator(`^[/~]`, "the path must be absolute", `start it with "/"`), isPublic: isPlainPath},
	"directory-prefix": {validate: newPatternValidator(`/$`, "the path must end with a separator", `append "/"`), isPublic: isPlainPath},
	"url":              {isList: true},
	"host":             {validate: validateURIHost, isPublic: isHostAddress},
	"address":          {validate: validateHostAddress, isPublic: isHostAddress},
	"zookeeper":        {validate: validateZooKeeperAddress},
	"master":           {validate: validateMasterURL},
	"maven":            {isList: true, validate: validateMavenCoordinate, isPublic: isPlainMavenCoordinate},
	"maven-exclusion":  {isList: true, validate: validateMavenExclusion, isPublic: isPlainMavenCoordinate},
	"time-zone":        {validate: validateTimeZone, isPublic: func(item string) bool { return validateTimeZone(item, formatTarget{}) == nil }},
	"regex":            {allowsAnyText: true, validate: validateJavaRegex},
	"class":            {validate: validateClassName, isPublic: isClassName},
	"classes":          {isList: true, validate: validateClassName, isPublic: isClassName},
	"keywords":         {isList: true, validate: validateKeyword, isPublic: isIdentifier},
	"identifier":       {isPublic: isIdentifier},
	"label":            {allowsAnyText: true},
	"id-pattern":       {validate: newPatternValidator(`^\S+$`, "the pattern contains whitespace", "remove it")},
	"hive-version":     {validate: validateHiveVersion, isPublic: isIdentifier},
	"python-size":      {validate: validatePythonSize, isPublic: isNumericLiteral},
	"rolling-interval": {validate: validateRollingInterval, isPublic: isIdentifier},
}

var isIdentifier = newMatcher(`^[\w.-]{1,64}$`)

// splitItems returns the non-empty items of value.
func (f *textFormat) splitItems(value string) []string {
	if !f.isList {
		return []string{value}
	}
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = trimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// validateFormat returns the first error of value under the format of s.
func (r *report) validateFormat(key, value string, s *catalogueEntry, version Version) error {
	isShellText := !r.conf.Standalone && !isProperty(key) && strings.ContainsAny(value, "$`\"'#\\")
	// Conductor's deployment may expand a variable in a property too.
	isSubstitutedLater := containsReference(value) || !r.conf.Standalone && strings.Contains(value, "${")
	if s.format == nil || s.format.validate == nil || isShellText || isSubstitutedLater {
		return nil
	}
	target := formatTarget{version: version, isStandalone: r.conf.Standalone, choices: s.choices}
	for index, item := range s.format.splitItems(value) {
		cause, isInvalid := errors.AsType[parseError](s.format.validate(item, target))
		if !isInvalid {
			continue
		}
		if s.format.isList && strings.Contains(value, ",") {
			cause.reason = "in item " + strconv.Itoa(index+1) + ", " + cause.reason
		}
		return cause
	}
	return nil
}

const typographicQuotes = "\u2018\u2019\u201c\u201d"

var (
	containsComment       = newMatcher(`[ \t]#`)
	containsSpacedComment = newMatcher(`[ \t]#+[ \t]+\S`)
)

// checkQuotesAndComments reports shell syntax that Spark reads as part of a text value. s may be nil.
func (r *report) checkQuotesAndComments(key, value string, s *catalogueEntry) (isReported bool) {
	if !isProperty(key) {
		return false // A shell removes them from a variable.
	}
	format := textFormats["label"]
	if s != nil && s.format != nil {
		format = s.format
	}
	isLabel := s != nil && s.format == textFormats["label"]
	hasComment := strings.Contains(value, "#") && !isLabel &&
		(containsSpacedComment(value) || !format.allowsAnyText && containsComment(value))
	var cause parseError
	switch {
	case isQuoted(value) || format.isList && slices.ContainsFunc(format.splitItems(value), isQuoted):
		cause = newParseError("Spark reads the quotation marks as part of the value", "remove them")
	case hasComment:
		cause = newParseError(`Spark reads the "#" and the comment after it as part of the value`, "remove them")
	default:
		return false
	}
	cause.fix += ", or " + uncheckedKeysHint + " if they are intended"
	cause.isWarning = format.allowsAnyText
	r.addProblem(key, cause.getSeverity(), "Quotation marks or a comment in "+formatKey(key), cause.formatDetail())
	return true
}

// isQuoted reports whether one pair of quotation marks encloses all of a non-empty text.
func isQuoted(text string) bool {
	opening, openingSize := utf8.DecodeRuneInString(text)
	closing, closingSize := utf8.DecodeLastRuneInString(text)
	isASCIIPair := opening == closing && (opening == '"' || opening == '\'')
	isTypographicPair := strings.ContainsRune(typographicQuotes, opening) && strings.ContainsRune(typographicQuotes, closing)
	if !isASCIIPair && !isTypographicPair || len(text) <= openingSize+closingSize {
		return false
	}
	return !strings.ContainsRune(text[openingSize:len(text)-closingSize], closing)
}

// newPatternValidator returns a validator that requires an item to match pattern.
func newPatternValidator(pattern, reason, fix string) func(string, formatTarget) error {
	isValid := newMatcher(pattern)
	return func(item string, _ formatTarget) error {
		if isValid(item) {
			return nil
		}
		return newParseError(reason, fix)
	}
}

// compileLazily defers compilation to first use, because Terraform starts the provider several times for each command.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// newMatcher returns a predicate that reports whether its argument matches pattern.
func newMatcher(pattern string) func(string) bool {
	getPattern := compileLazily(pattern)
	return func(text string) bool { return getPattern().MatchString(text) }
}
