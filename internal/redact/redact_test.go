package redact_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/redact"
)

// TestMain seeds the property tests; -rapid.seed=0 makes them random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func redactText(text string, secrets ...string) string {
	var redactor redact.Redactor
	redactor.AddSecrets(secrets...)
	return redactor.Redact(text)
}

func TestEscapedSecretIsRedacted(t *testing.T) {
	for name, test := range map[string]struct{ secret, escaped string }{
		"unescaped":            {`pa"ss<&>wörd`, `pa"ss<&>wörd`},
		"JSON with slashes":    {`pa/ss"word`, `pa\/ss\"word`},
		"JSON in ASCII":        {`pässwörd😀`, `p\u00E4ssw\u00F6rd\uD83D\uDE00`},
		"JSON twice":           {`pa"ss\word`, `pa\\\"ss\\\\word`},
		"Java properties":      {`pa:ss=wo rd`, `pa\:ss\=wo\ rd`},
		"UTF-8 bytes":          {`pässword`, `p\xc3\xa4ssword`},
		"HTML":                 {`pa"ss<&>wörd`, `pa&quot;ss&#60;&amp;&#x3e;w&ouml;rd`},
		"lowercase percent":    {`pa/ss wörd`, `pa%2fss+w%c3%b6rd`},
		"percent twice":        {`pa/ss+word`, `pa%252Fss%252Bword`},
		"shell":                {`pa'ss'word`, `pa'\''ss'"'"'word`},
		"escapes in a secret":  {`pa%41"&lt;ss`, `pa%41\"&lt;ss`},
		"base64":               {`password!`, `cGFzc3dvcmQh`},
		"decomposed Unicode":   {"pass\u00e9word", "passe\u0301word"},
		"surrounding newlines": {"password\r\n", "password"},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := redactText(`50% of "`+test.escaped+`" \ failed`, test.secret); actual != `50% of "(hidden)" \ failed` {
				t.Errorf("got %s", actual)
			}
		})
	}
}

func TestShortSecretHidesTheWholeMessage(t *testing.T) {
	// Replacing each "e" would reveal the secret.
	for _, text := range []string{"the value is rejected", `\u0065`} {
		if actual := redactText(text, "e"); actual != redact.HiddenMessage {
			t.Errorf("%q became %q", text, actual)
		}
	}
	if actual := redactText("no such group", "e", "", " "); actual != "no such group" {
		t.Errorf("a message without the secret became %q", actual)
	}
}

func TestOverlappingSecretsAreRedactedTogether(t *testing.T) {
	if actual := redactText("<abcdefghij> <ababababab>", "abcdefg", "defghij", "ababab"); actual != "<(hidden)> <(hidden)>" {
		t.Errorf("got %q", actual)
	}
}

func TestSecretIsRedactedUnderAnyNestingOfEscapes(t *testing.T) {
	trimQuotes := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	escapers := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString,
		func(text string) string { return trimQuotes(strconv.QuoteToASCII(text)) },
		func(text string) string {
			quoted, _ := json.Marshal(text)
			return trimQuotes(string(quoted))
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := "HEAD" + rapid.String().Draw(t, "secret") + "TAIL"
		text := secret
		for _, index := range rapid.SliceOfN(rapid.IntRange(0, len(escapers)-1), 0, 3).Draw(t, "escapers") {
			text = escapers[index](text)
		}
		if actual := redactText("before "+text+" after", secret); actual != "before (hidden) after" {
			t.Fatalf("%q became %q", text, actual)
		}
	})
}

func FuzzRedact(f *testing.F) {
	f.Add(`\u12 \ud83d %zz &#99999999; '\'' \`, "password")
	f.Fuzz(func(t *testing.T, text, suffix string) {
		secret := "SECRET-" + suffix
		if actual := redactText(text+secret+text, secret); strings.Contains(actual, secret) {
			t.Errorf("%q contains %q", actual, secret)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	var redactor redact.Redactor
	for i := range 1000 {
		redactor.AddSecrets(fmt.Sprint("password-", i))
	}
	text := strings.Repeat(`{\"key\":\"a%20b+c&amp;d\"},`, 2000)
	for b.Loop() {
		redactor.Redact(text)
	}
}
