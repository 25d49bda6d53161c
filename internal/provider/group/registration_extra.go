package group

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	maxExtraBytes = 1 << 20
	maxExtraDepth = 32
	// maxKeyBytes bounds the end of a key that is tested once for each element of its array.
	maxKeyBytes = 256
)

func getExtraJSON(value types.String) string {
	return strings.TrimPrefix(attrvalue.GetTrimmedString(value), "\ufeff")
}

// parseExtraSections reads extra_registration_json. Its errors quote none of the text.
func parseExtraSections(value types.String) (sections map[string]json.RawMessage, err error) {
	text := getExtraJSON(value)
	switch {
	case text == "":
		return nil, nil
	case len(text) > maxExtraBytes:
		return nil, errors.New("it is over the limit of 1 MiB")
	case json.Unmarshal([]byte(text), &sections) != nil:
		return nil, errors.New(`it is not a JSON object: write it like jsonencode({ dockerparameters = { ... } })`)
	}
	return sections, nil
}

// inspectSection rejects a secret in a section, and returns a digest that ignores its spacing and the order of its keys.
func inspectSection(name string, section []byte) (sum string, err error) {
	decoder := json.NewDecoder(bytes.NewReader(section))
	decoder.UseNumber()
	sum, _, err = inspectValue(decoder, name, 0)
	return sum, err
}

// inspectValue reads tokens, so that it also sees a member that a later one of the same name would hide.
func inspectValue(decoder *json.Decoder, key string, depth int) (sum, scalar string, err error) {
	token, err := decoder.Token()
	opener, isNested := token.(json.Delim)
	switch {
	case err != nil || token == nil:
		return "", "", err
	case depth > maxExtraDepth:
		return "", "", fmt.Errorf("it is nested more than %d levels deep", maxExtraDepth)
	case !isNested:
		scalar = fmt.Sprint(token)
		return scalar, scalar, rejectSecret(key, scalar)
	}

	// A member called value is labeled by a sibling called name or key, and by the object's own key.
	var members, values []string
	labels := []string{key}
	for decoder.More() {
		name, memberKey := strconv.Itoa(len(members)), key
		if opener == '{' {
			if token, err = decoder.Token(); err != nil {
				return "", "", err
			}
			name = fmt.Sprint(token)
			memberKey = name[max(0, len(name)-maxKeyBytes):]
		}
		if sum, scalar, err = inspectValue(decoder, memberKey, depth+1); err != nil {
			return "", "", err
		}
		members = append(members, formatDigestLine(name, sum))
		name = strings.ToLower(name)
		if name == "name" || name == "key" {
			labels = append(labels, scalar)
		} else if name == "value" && scalar != "" {
			values = append(values, scalar)
		}
	}
	for _, label := range labels {
		if len(values) > 0 && spark.IsSecretKey(label) {
			return "", "", newSecretError(label)
		}
	}
	_, err = decoder.Token()
	return computeDigest(append(members, opener.String())...), "", err
}

func rejectSecret(key, value string) error {
	if value != "" && spark.IsSecret(key, value) {
		return newSecretError(key)
	}
	return nil
}

func newSecretError(key string) error {
	return fmt.Errorf("it contains a secret under %q. %s", key, registrationSecretAdvice)
}

func validateExtraSections(value types.String) error {
	sections, err := parseExtraSections(value)
	if err != nil || sections == nil {
		return err
	}
	for name := range sections {
		if slices.Contains(conductor.RegistrationSections, strings.ToLower(name)) {
			return fmt.Errorf("the section %q comes from this resource's other attributes: use those", name)
		}
	}
	_, err = inspectSection("", []byte(getExtraJSON(value)))
	return err
}
