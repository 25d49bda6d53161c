package settings

import (
	"regexp"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// RedactedPlaceholder replaces a secret wherever a value must be stored or shown. It is part of the state format.
const RedactedPlaceholder = "(a secret, not shown)"

const (
	sparkRedaction = "*********(redacted)"
	maskWords      = `hidden|redacted|masked|encrypted|protected|sensitive|omitted|filtered|obfuscated|withheld|scrubbed`
	// minRedactedLength keeps values such as "true" and "UTC" from being removed from every server message.
	minRedactedLength = 6
)

var (
	// placeholderPattern matches a mask that can be a whole value or replace the password inside one.
	placeholderPattern = regexp.MustCompile(`(?i)(?:[<\[(]|__|\*{2,}) ?(?:` + maskWords + `|secret|password) ?(?:[>\])]|__|\*{2,})|[<\[(]?[*•●]{3,}[>\])]?`)
	// secretPlaceholderPattern matches values that are masks only under the key of a secret.
	secretPlaceholderPattern = regexp.MustCompile(`(?i)^(?:` + maskWords + `|\*+|x{3,}|#{3,}|\?{3,}|\.{3,}|-{3,}|<[a-z _-]+>|\[[a-z _-]+\])$`)
	ciphertextPattern        = regexp.MustCompile(`(?i)\{(?:aes|xor|3?des|enc|cipher|crypt)[\w:-]*\}[\w+/=-]+|\bENC[(\[][^)\]]+[)\]]`)
	secretCiphertextPattern  = regexp.MustCompile(`^\{[A-Za-z][\w:-]*\}\S+$`)
)

// IsMask reports whether value is, or contains, a placeholder or ciphertext that a server returns instead of a secret.
func IsMask(key, value string) bool {
	if IsPlaceholder(key, value) {
		return true
	}
	if !strings.ContainsAny(value, "{([") {
		return false
	}
	return replacesSecret(ciphertextPattern, key, value) || (spark.IsSecretKey(key) && secretCiphertextPattern.MatchString(value))
}

// IsPlaceholder is IsMask without ciphertext, which a user can legitimately configure.
func IsPlaceholder(key, value string) bool {
	isRedacted := value == RedactedPlaceholder || strings.EqualFold(value, "redacted") || strings.Contains(value, sparkRedaction)
	if isRedacted || (spark.IsSecretKey(key) && secretPlaceholderPattern.MatchString(value)) {
		return true
	}
	return strings.ContainsAny(value, "<[({*_•●") && replacesSecret(placeholderPattern, key, value)
}

// replacesSecret reports whether pattern matches all of value, or a part of a value that contains a secret.
func replacesSecret(pattern *regexp.Regexp, key, value string) bool {
	match := pattern.FindString(value)
	if match == "" {
		return false
	}
	return match == value || spark.IsSecret(key, pattern.ReplaceAllLiteralString(value, "xxxxxx"))
}

// IsHidden reports whether value must stay out of state and messages even under a key that is named or declared public.
func IsHidden(key, value string) bool {
	return value != "" && (spark.IsSecret(key, value) || IsMask(key, value))
}

// FilterSecrets returns the entries that are set and not hidden, or nil if values is nil.
func FilterSecrets(values Map) Map {
	publicValues, _ := Policy{IsPublicKey: func(string) bool { return true }}.SplitSettings(values)
	return publicValues
}

// ListSecretValues returns the values to redact from server messages: the secrets, and other values that could be one.
func ListSecretValues(live Map) []string {
	var values []string
	for key, value := range live {
		couldBeSecret := len(value) >= minRedactedLength && !spark.IsPublic(key, value)
		if (couldBeSecret || IsHidden(key, value)) && !IsMask(key, value) {
			values = append(values, value)
		}
	}
	return values
}
