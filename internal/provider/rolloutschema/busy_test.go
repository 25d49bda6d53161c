package rolloutschema

import (
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

var idleTimeouts = map[string]time.Duration{
	"": 10 * time.Minute, "0": 0, "90s": 90 * time.Second, "1.5h": 90 * time.Minute, "250ms": 250 * time.Millisecond, " 1H 30M\r\n": 90 * time.Minute,
	"6 hours": 6 * time.Hour, "2min": 2 * time.Minute, "10 mins": 10 * time.Minute, "10 Minutes": 10 * time.Minute, "1min 30s": 90 * time.Second,
}

func TestIdleTimeoutAcceptsCommonSpellings(t *testing.T) {
	for text, expected := range idleTimeouts {
		if got, err := ParseDuration(types.StringValue(text)); got != expected || err != nil {
			t.Errorf("%q gives %s, %v; expected %s", text, got, err, expected)
		}
	}
	for _, text := range []string{"10", "-1m", "1 30m", "1,5h", "m", "forever", "9999999h"} {
		if got, err := ParseDuration(types.StringValue(text)); err == nil {
			t.Errorf("%q gives %s, expected an error", text, got)
		}
	}
}

func FuzzIdleTimeout(f *testing.F) {
	for text := range idleTimeouts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDuration(types.StringValue(text))
		if plain, plainErr := time.ParseDuration(text); plainErr == nil && plain >= 0 && (got != plain || err != nil) {
			t.Errorf("%q gives %s, %v; Go reads %s", text, got, err, plain)
		}
		if again, againErr := ParseDuration(types.StringValue(" " + strings.ToLower(text) + "\r\n")); again != got || (err == nil) != (againErr == nil) || got < 0 {
			t.Errorf("%q gives %s, %v, but padded %s, %v", text, got, err, again, againErr)
		}
	})
}
