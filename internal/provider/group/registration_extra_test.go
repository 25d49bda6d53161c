package group

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// extraSectionErrors maps documents to a part of their error, or to "" for none.
var extraSectionErrors = map[string]string{
	"":                                       "",
	"\ufeff{\r\n \"dependentpkgs\": []}\r\n": "",
	`{"d": [{"name": "TZ", "value": "UTC"}, {"name": "DB_PASSWORD", "value": ""}], "password": null}`: "",

	`["hunter2"]`:             "not a JSON object",
	`{"d": hunter2}`:          "not a JSON object",
	`{} {}`:                   "not a JSON object",
	`{"SparkParameters": {}}`: "other attributes",
	`{"d":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}": "levels deep",

	`{"d": {"password": "hunter2"}}`:                       "secret",
	`{"d": {"password": ["hunter2"]}}`:                     "secret",
	`{"d": {"password": {"value": "hunter2"}}}`:            "secret",
	`{"d": {"password": "hunter2", "password": ""}}`:       "secret",
	`{"d": {"password": "hunter2"}, "d": {}}`:              "secret",
	`{"d": [{"Value": "hunter2", "Name": "DB_PASSWORD"}]}`: "secret",
	`{"d": {"env": ["DB_PASSWORD=hunter2"]}}`:              "secret",
	`{"d": {"url": "https://user:hunter2@host/"}}`:         "secret",
}

func TestExtraSectionErrorsDoNotQuoteInput(t *testing.T) {
	assertError := func(text, expected string) {
		err := validateExtraSections(types.StringValue(text))
		if (err == nil) != (expected == "") || (err != nil && (!strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2"))) {
			t.Errorf("%.80q gives %v, expected %q", text, err, expected)
		}
	}
	for text, expected := range extraSectionErrors {
		assertError(text, expected)
	}
	assertError(`{"d": "`+strings.Repeat("x", maxExtraBytes)+`"}`, "limit of 1 MiB")
}

func computeExtraDigest(text string) string {
	model := registrationModel{ExtraJSON: types.StringValue(text)}
	return flattenRegistration(model.buildRegistration())["extra_registration_json"]
}

func TestExtraSectionsAreComparedSemantically(t *testing.T) {
	const document = `{"a": {"x": "é", "y": [1, 2]}, "b": null}`
	for other, same := range map[string]bool{
		"\ufeff{\"b\":null,\r\n\"a\":{\"y\":[1,2],\"x\":\"\\u00e9\"}}": true,
		`{"a": {"x": "é", "y": [2, 1]}, "b": null}`:                    false,
		`{"a": {"x": "e", "y": [1, 2]}, "b": null}`:                    false,
		`{"b": {"x": "é", "y": [1, 2]}, "a": null}`:                    false,
		`{"a": {"x": "é", "y": [1, 2]}}`:                               false,
	} {
		if (computeExtraDigest(other) == computeExtraDigest(document)) != same {
			t.Errorf("%q counts as the same as %q: %t, expected %t", other, document, !same, same)
		}
	}
}

func FuzzExtraSections(f *testing.F) {
	for text := range extraSectionErrors {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = getExtraJSON(types.StringValue(text))
		if text == "" || validateExtraSections(types.StringValue(text)) != nil {
			return
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(text), "", " "); err != nil {
			t.Fatalf("%q was accepted: %v", text, err)
		}
		if err := validateExtraSections(types.StringValue(indented.String())); err != nil || computeExtraDigest(indented.String()) != computeExtraDigest(text) {
			t.Errorf("indenting %q changes its meaning: %v", text, err)
		}
	})
}
