package simulator

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// What a secret is returned as under SecretsMasked, SecretsPlaceholder, SecretsCiphertext and SecretsSparkRedacted.
const (
	Mask             = "********"
	PlaceholderMask  = "<hidden>"
	CiphertextPrefix = "{aes}"
	SparkMask        = "*********(redacted)"
)

// UnsetKey is a setting that the server lists as unset under UnsetNull and UnsetNoValue, and for a group without settings.
const UnsetKey = "SPARK_EGO_STAGING_DIR"

var (
	secretKeyPattern = regexp.MustCompile(`(?i)(passw(or)?d|secret|credential)$`)
	// sparkRedactionPattern is the default of spark.redaction.regex, which Spark applies to keys and to values.
	sparkRedactionPattern = regexp.MustCompile(`(?i)secret|password|token`)
	nativeValuePattern    = regexp.MustCompile(`^(true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?)$`)
	integerPattern        = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,14})$`)

	jsonNull = json.RawMessage("null")
)

type jsonObject = map[string]json.RawMessage

// mustMarshal is for values that always have a JSON form.
func mustMarshal[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (d Dialect) encodeSettings(settings map[string]string) json.RawMessage {
	encoded := make(jsonObject, len(settings)+1)
	unsetValue := d.encodeUnsetValue()
	if unsetValue != nil {
		encoded[UnsetKey] = unsetValue
	} else if len(settings) == 0 {
		// An empty map is the response of SettingsEmpty, which means that the settings cannot be read.
		encoded[UnsetKey] = d.encodeValue("")
	}
	masksSecrets := d.MasksSecrets()
	isNormalized := d.HasVariant(AddsRespelled)
	for key, value := range settings {
		switch {
		case value == "" && unsetValue != nil:
			encoded[key] = unsetValue
		case value != "" && masksSecrets && d.isSecret(key, value):
			encoded[key] = d.encodeSecret(value)
		case isNormalized:
			encoded[key] = d.encodeValue(normalizeValue(key, value))
		default:
			encoded[key] = d.encodeValue(value)
		}
	}
	return mustMarshal(encoded)
}

// encodeUnsetValue returns nil if the dialect has no special form for an unset key.
func (d Dialect) encodeUnsetValue() json.RawMessage {
	switch {
	case d.HasVariant(UnsetNull):
		return jsonNull
	case d.HasVariant(UnsetNoValue):
		return json.RawMessage(`{"description":"Not set."}`)
	}
	return nil
}

func (d Dialect) isSecret(key, value string) bool {
	isRedactedBySpark := d.HasVariant(SecretsSparkRedacted) && sparkRedactionPattern.MatchString(key+"="+value)
	return isRedactedBySpark || secretKeyPattern.MatchString(key)
}

func (d Dialect) encodeSecret(value string) json.RawMessage {
	switch {
	case d.HasVariant(SecretsNull):
		return jsonNull
	case d.HasVariant(SecretsEmpty):
		return d.encodeValue("")
	case d.HasVariant(SecretsPlaceholder):
		return d.encodeValue(PlaceholderMask)
	case d.HasVariant(SecretsSparkRedacted):
		return d.encodeValue(SparkMask)
	case d.HasVariant(SecretsCiphertext):
		ciphertext := []byte(value)
		for i := range ciphertext {
			ciphertext[i] ^= 0xa5
		}
		return d.encodeValue(CiphertextPrefix + base64.StdEncoding.EncodeToString(ciphertext))
	}
	return d.encodeValue(Mask)
}

func (d Dialect) encodeValue(value string) json.RawMessage {
	encoded := d.encodeBareValue(value)
	if d.HasVariant(ValuesWrapped) {
		return mustMarshal(jsonObject{"value": encoded})
	}
	return encoded
}

func (d Dialect) encodeBareValue(value string) json.RawMessage {
	switch {
	case strings.Contains(value, ",") && d.HasVariant(ListsArray):
		return mustMarshal(strings.Split(value, ","))
	case d.HasVariant(ValuesNative) && nativeValuePattern.MatchString(value):
		return json.RawMessage(value)
	case d.HasVariant(ValuesFloat) && value != "-0" && integerPattern.MatchString(value):
		return json.RawMessage(value + ".0")
	}
	return mustMarshal(value)
}

// normalizeValue writes gigabytes as megabytes, minutes as seconds and Spark's booleans in lower case.
func normalizeValue(key, value string) string {
	lower := strings.ToLower(value)
	if strings.HasSuffix(key, ".enabled") && (lower == "true" || lower == "false") {
		return lower
	}
	digits := strings.TrimRight(lower, "abcdefghijklmnopqrstuvwxyz")
	number, err := strconv.Atoi(digits)
	switch unit := lower[len(digits):]; {
	case err == nil && unit == "g" && strings.HasSuffix(key, ".memory"):
		return fmt.Sprint(number*1024, "m")
	case err == nil && unit == "min" && strings.HasSuffix(key, ".timeout"):
		return fmt.Sprint(number*60, "s")
	}
	return value
}

// decodeValues converts the values of a request to strings. It accepts the JSON types that the dialect returns, except null.
func (d Dialect) decodeValues(values jsonObject) (map[string]string, error) {
	if values == nil {
		return nil, errors.New("the object is missing")
	}
	decoded := make(map[string]string, len(values))
	for key, value := range values {
		text, err := d.decodeValue(value)
		if err != nil {
			return nil, fmt.Errorf("the value of %s is not valid: %w", key, err)
		}
		decoded[key] = text
	}
	return decoded, nil
}

func (d Dialect) decodeValue(data json.RawMessage) (text string, err error) {
	switch {
	case data[0] == '"':
		err = json.Unmarshal(data, &text)
		return text, err
	case data[0] == '[' && d.HasVariant(ListsArray):
		var elements []string
		err = json.Unmarshal(data, &elements)
		return strings.Join(elements, ","), err
	case data[0] == '[' || data[0] == '{' || data[0] == 'n':
		return "", errors.New("expected a string, a number or a boolean")
	case d.HasVariant(ValuesFloat):
		return strings.TrimSuffix(string(data), ".0"), nil
	}
	return string(data), nil
}
