package spark

import "strings"

const (
	redacted   = "(redacted)"
	whitespace = " \t\r\n"
	// maxNameLength bounds each backward scan, which keeps a scan linear.
	maxNameLength = 256
)

// span is the position of a secret within a text.
type span struct{ start, end int }

// RedactSecrets replaces the secrets in free text, such as a server's error message.
func RedactSecrets(text string) string {
	var result strings.Builder
	offset := 0
	for {
		secret, found := findNextSecret(text, offset)
		if !found {
			return result.String() + text[offset:]
		}
		result.WriteString(text[offset:secret.start])
		result.WriteString(redacted)
		offset = secret.end
	}
}

// findNextSecret finds the first secret that is introduced at or after from.
func findNextSecret(text string, from int) (span, bool) {
	for i := from; i < len(text); i++ {
		var secret span
		switch text[i] {
		case '=':
			secret = findAssignedSecret(text, i)
		case ':':
			secret = findURLPassword(text, i)
			if secret.end == 0 {
				secret = findLabelledSecret(text, i)
			}
		case ' ':
			secret = findSecretAfterKeyword(text, i)
		}
		if secret.end > secret.start {
			return secret, true
		}
	}
	return span{}, false
}

// findNameBefore returns the name that ends at end, and the character before it.
func findNameBefore(text string, end int) (name string, before byte) {
	start := end
	for ; start > 0 && end-start < maxNameLength; start-- {
		if c := text[start-1]; !isLetter(c) && !isDigit(c) && c != '.' && c != '_' && c != '-' {
			return text[start:end], c
		}
	}
	return text[start:end], 0
}

// findAssignedSecret finds the value in -Dx.password=value, ;password=value; and &sig=value.
func findAssignedSecret(text string, equals int) span {
	name, before := findNameBefore(text, len(strings.TrimRight(text[:equals], ` "'`)))
	inQuery := before == '?' || before == '&'
	isSignature := inQuery && (strings.EqualFold(name, "sig") || strings.HasSuffix(name, "Signature"))
	if !isSignature && !IsSecretKey(strings.TrimPrefix(name, "-D")) {
		return span{}
	}
	start, terminators := equals+1, whitespace
	switch {
	case inQuery:
		terminators += "&"
	case before == ';' || before == ':':
		terminators = ";\r\n" // A JDBC property may contain spaces.
	case before == '"' || before == '\'':
		if text[equals-1] != before {
			terminators = string(before) // The whole assignment is quoted.
		}
	}
	if text[equals-1] == ' ' || !strings.HasPrefix(strings.TrimLeft(text[start:], " "), "-") {
		start = len(text) - len(strings.TrimLeft(text[start:], " "))
	}
	return findValueSpan(text, start, terminators)
}

// findLabelledSecret finds the value in "password":"value" and password: value.
func findLabelledSecret(text string, colon int) span {
	nameEnd := len(strings.TrimRight(text[:colon], ` "'\`))
	start := len(text) - len(strings.TrimLeft(text[colon+1:], " "))
	name, before := findNameBefore(text, nameEnd)
	isAddress := nameEnd == colon && start == colon+1 &&
		(before == '/' || before == '@' || !strings.HasSuffix(toLower(name), "password"))
	if isAddress || !IsSecretKey(name) {
		return span{}
	}
	secret := findValueSpan(text, start, whitespace)
	// "Invalid token: expired" is a sentence.
	isSentence := nameEnd == colon && secret.start == start && containsWord("token credential credentials", toLower(name)) &&
		secret.end-start < 16 && !strings.ContainsAny(text[start:secret.end], "0123456789")
	if isSentence {
		return span{}
	}
	return secret
}

// findSecretAfterKeyword finds the value in --password value and Bearer value, and the body of a PEM private key.
func findSecretAfterKeyword(text string, space int) span {
	word, _ := findNameBefore(text, space)
	start := space + 1
	switch {
	case word == "PRIVATE" && strings.HasPrefix(text[start:], "KEY-----") && !strings.Contains(text[max(0, space-24):space], "END "):
		start += len("KEY-----")
		body, _, _ := strings.Cut(text[start:], "-----END")
		return span{start, start + len(body)}
	case strings.HasPrefix(word, "--") && !strings.HasPrefix(text[start:], "-") && IsSecretKey(word):
		return findValueSpan(text, start, whitespace)
	case word == "Bearer" || word == "Basic" || word == "PlatformToken":
		secret := findValueSpan(text, start, whitespace+`"'`)
		// "Basic authentication" is prose; an encoded credential has digits or inner capitals.
		if secret.end-secret.start >= 8 && strings.ContainsFunc(text[secret.start+1:secret.end], func(r rune) bool {
			return r <= 'Z' && (isUpper(byte(r)) || isDigit(byte(r)))
		}) {
			return secret
		}
	}
	return span{}
}

// findURLPassword finds the password in scheme://user:password@host and Oracle's thin:user/password@host.
func findURLPassword(text string, colon int) span {
	start, separator := colon+len("://"), ":"
	if strings.HasSuffix(text[:colon], "oracle:thin") {
		start, separator = colon+1, "/"
	} else if !strings.HasPrefix(text[colon:], "://") {
		return span{}
	}
	atIndex := -1
	for i := start; i < len(text) && text[i] > ' ' && !hasURLPrefix(text[i:]); i++ {
		if text[i] == '@' {
			atIndex = i
		} else if atIndex >= 0 && strings.IndexByte("/?;", text[i]) >= 0 {
			break
		}
	}
	if atIndex < 0 {
		return span{}
	}
	user, password, found := strings.Cut(text[start:atIndex], separator)
	afterPort := strings.TrimLeft(password, "0123456789")
	isPort := afterPort != password && afterPort != "" && strings.IndexByte("/;,?", afterPort[0]) >= 0
	if !found || isPort || strings.ContainsAny(user, "/[;?") || isReference(password) {
		return span{}
	}
	return span{atIndex - len(password), atIndex}
}

func hasURLPrefix(text string) bool {
	return strings.HasPrefix(text, "://") || strings.HasPrefix(text, "oracle:thin:")
}

// findValueSpan returns the value that starts at start: a quoted one whole, any other up to one of terminators.
func findValueSpan(text string, start int, terminators string) span {
	quoted := false
	for _, quotes := range [][2]string{{`\"`, `\"`}, {`"`, `"`}, {`'`, `'`}, {`{`, `}`}} {
		if strings.HasPrefix(text[start:], quotes[0]) {
			start, terminators, quoted = start+len(quotes[0]), quotes[1], true
			break
		}
	}
	end := start
	for ; end < len(text); end++ {
		if quoted && strings.HasPrefix(text[end:], terminators) || !quoted && strings.IndexByte(terminators, text[end]) >= 0 {
			break
		}
		if text[end] == '\\' && end+1 < len(text) {
			end++
		}
	}
	value := text[start:end]
	if isBooleanOrReference(value) {
		return span{start, start}
	}
	return span{start, end}
}

func isBooleanOrReference(value string) bool { return isReference(value) || isBooleanText(value) }

func isBooleanText(value string) bool {
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// isReferenceSyntax excludes a default value, as in ${NAME:-value}, and names such as $ECRET1 that resemble a password.
var isReferenceSyntax = newMatcher(`^\$(\{\w[\w.-]*(:\w[\w.-]*)?\}|[A-Z][A-Z_]*|[A-Z][A-Z\d]*_[A-Z\d_]*|\((cat |< ?)[\w/.~${}-]+\))$`)

// isReference reports whether value only refers to a secret: $NAME, ${NAME}, ${env:NAME} or $(cat FILE).
func isReference(value string) bool {
	return strings.HasPrefix(value, "$") && len(value) <= maxNameLength && isReferenceSyntax(value)
}
