package spark

import (
	"slices"
	"strings"
)

const (
	// secretWords mark a secret at any position in a word, as in PGPASSWORD.
	secretWords = "secret password passwd passphrase token credential accesskey accountkey apikey privatekey"
	// secretKeyQualifiers mark a secret when "key" follows them.
	secretKeyQualifiers = "access account api private encryption auth shared signing license"
	// metadataWords mark a key as metadata about a secret: password.file, token.renewal.interval.
	metadataWords = "file files filename filenames path paths dir location enabled enable disabled required " +
		"provider providers class impl interval timeout ratio wait length regex pattern name names envkeys type " +
		"endpoint url uri count days ttl lifetime size renewal renew renewer mechanism algorithm duration " +
		"expiry expiration ms seconds retries limit policy mode fallback binding"
)

// publicKeyParts belong to keys that look secret but contain only booleans, paths or the names of secrets.
var publicKeyParts = []string{
	"spark.security.credentials.", "spark.yarn.security.", "spark.kerberos.renewal.credentials",
	"spark.kubernetes.driver.secret", "spark.kubernetes.executor.secret", "spark.kubernetes.kerberos.",
	"spark.kubernetes.container.image.pullSecrets", "GOOGLE_APPLICATION_CREDENTIALS", "metastore.token.signature",
}

// IsSecret reports whether key names a secret, or value contains a password or token.
// A boolean and a reference to a variable are not secrets. No shell reads a property, so its only reference is ${...}.
func IsSecret(key, value string) bool {
	if !IsSecretKey(key) {
		_, found := findNextSecret(value, 0)
		return found
	}
	value = trimSpace(value)
	if isProperty(key) && !strings.HasPrefix(value, "${") {
		return !isBooleanText(value)
	}
	return !isBooleanOrReference(value)
}

// IsSecretKey reports whether a key's name marks its value as secret.
func IsSecretKey(key string) bool {
	if !mayNameSecret(key) {
		return false
	}
	isPath := strings.HasPrefix(key, "spark.ssl.") && strings.HasSuffix(key, ".privateKey")
	if isPath || slices.ContainsFunc(publicKeyParts, func(part string) bool { return strings.Contains(key, part) }) {
		return false
	}
	words := splitWords(key)
	for i := range words {
		rest, isMatch := matchSecretWord(words, i)
		if !isMatch {
			continue
		}
		following := words[i+1:]
		if rest != "" {
			following = append([]string{rest}, following...)
		}
		isMetadata := len(following) > 0 &&
			(containsWord(metadataWords, following[0]) || containsWord(metadataWords, following[len(following)-1]))
		if !isMetadata {
			return true
		}
	}
	return false
}

// mayNameSecret excludes nearly every key without allocating.
func mayNameSecret(key string) bool {
	for i := 0; i+3 <= len(key); i++ {
		switch string([]byte{key[i] | 0x20, key[i+1] | 0x20, key[i+2] | 0x20}) {
		case "sec", "pas", "pwd", "tok", "cre", "key", "sas":
			return true
		}
	}
	return false
}

// matchSecretWord reports whether words[i] marks a secret, and returns the text after the match within that word.
func matchSecretWord(words []string, i int) (rest string, isMatch bool) {
	word, previous := words[i], ""
	if i > 0 {
		previous = words[i-1]
	}
	switch word {
	case "key":
		return "", containsWord(secretKeyQualifiers, previous)
	case "pwd":
		return "", previous != "env" // The variable PWD is a directory.
	case "pass":
		return "", i == len(words)-1 && !containsWord("single first second one two", previous)
	case "sas":
		return "", previous == "azure"
	}
	for secretWord := range strings.SplitSeq(secretWords, " ") {
		_, after, found := strings.Cut(word, secretWord)
		if found && (secretWord != "token" || !countsTextTokens(words, after)) {
			return strings.TrimPrefix(after, "s"), true
		}
	}
	return "", false
}

// countsTextTokens distinguishes machine learning's TOKENIZERS_PARALLELISM and MAX_NEW_TOKENS from access tokens.
func countsTextTokens(words []string, afterToken string) bool {
	return strings.HasPrefix(afterToken, "iz") || strings.HasPrefix(afterToken, "is") ||
		afterToken == "s" && slices.ContainsFunc(words, func(word string) bool { return containsWord("max min num", word) })
}

// splitWords splits a name at punctuation, digits and camel case, into lower case.
func splitWords(name string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return r > 'z' || !isLetter(byte(r)) }) {
		start := 0
		for i := 1; i < len(field); i++ {
			// PassWord is one word, however it is capitalised.
			if isUpper(field[i]) && !isUpper(field[i-1]) && !splitsSecretWord(field, i) {
				words = append(words, strings.ToLower(field[start:i]))
				start = i
			}
		}
		words = append(words, strings.ToLower(field[start:]))
	}
	return words
}

func splitsSecretWord(field string, index int) bool {
	for secretWord := range strings.SplitSeq(secretWords, " ") {
		for start := max(0, index-len(secretWord)+1); start < index && start+len(secretWord) <= len(field); start++ {
			if strings.EqualFold(field[start:start+len(secretWord)], secretWord) {
				return true
			}
		}
	}
	return false
}
