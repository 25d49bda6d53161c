// Package redact removes known secrets from text that another system produced.
package redact

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// Placeholder replaces each secret in redacted text.
	Placeholder = "(hidden)"
	// MinSecretRunes is the length of the shortest secret that Placeholder replaces.
	// A shorter one can match ordinary words, whose remaining letters would reveal it.
	MinSecretRunes = 6
	// HiddenMessage replaces the whole of a text that contains a secret of fewer than MinSecretRunes runes.
	HiddenMessage = "(hidden: the text contains a secret that is too short to redact)"
)

// Redactor is a set of secrets. The zero value is an empty set. It is safe for concurrent use.
type Redactor struct {
	mu      sync.Mutex
	secrets map[string]bool
}

// AddSecrets makes every later call of Redact remove secrets, in their escaped forms too. It ignores blank strings.
func (r *Redactor) AddSecrets(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.secrets == nil {
		r.secrets = map[string]bool{}
	}
	for _, secret := range secrets {
		trimmed := strings.TrimSpace(secret)
		if trimmed == "" {
			continue
		}
		for _, form := range []string{secret, trimmed, norm.NFD.String(trimmed), base64.StdEncoding.EncodeToString([]byte(secret))} {
			r.secrets[form] = true
		}
	}
}

// Redact returns text with Placeholder in place of each secret, or HiddenMessage if it contains a short secret.
func (r *Redactor) Redact(text string) string {
	r.mu.Lock()
	secrets := slices.Collect(maps.Keys(r.secrets))
	r.mu.Unlock()

	// All matches are marked before any is replaced, because secrets can overlap.
	isSecretByte := make([]bool, len(text))
	for _, decoded := range listDecodings(text) {
		for _, secret := range secrets {
			isFound := markMatches(decoded, secret, isSecretByte)
			if isFound && utf8.RuneCountInString(secret) < MinSecretRunes {
				return HiddenMessage
			}
		}
	}
	var output strings.Builder
	for i, isSecret := range isSecretByte {
		if !isSecret {
			output.WriteByte(text[i])
		} else if i == 0 || !isSecretByte[i-1] {
			output.WriteString(Placeholder)
		}
	}
	return output.String()
}

// markMatches sets isSecretByte for the bytes of the original text that decode to secret, and reports whether there are any.
func markMatches(decoded decodedText, secret string, isSecretByte []bool) (isFound bool) {
	markedEnd := 0
	for start := 0; ; start++ {
		index := strings.Index(decoded.text[start:], secret)
		if index < 0 {
			return isFound
		}
		isFound = true
		start += index
		end := decoded.sourceOffsets[start+len(secret)]
		for i := max(markedEnd, decoded.sourceOffsets[start]); i < end; i++ {
			isSecretByte[i] = true
		}
		markedEnd = end
	}
}

// FormatSingleLine returns text as one printable line of at most maxRunes runes, followed by "..." if it was truncated.
// Call it after Redact, which does not recognize a truncated secret.
func FormatSingleLine(text string, maxRunes int) string {
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(fields, " "))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return string(runes)
}
