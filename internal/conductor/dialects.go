package conductor

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// This file decodes responses under every dialect: no public source specifies the location or the JSON type of a group's details.

type wireDetails struct {
	Settings     map[string]wireValue `json:"sparkparameters"`
	Parameters   map[string]wireValue `json:"parameters"`
	SparkVersion wireValue            `json:"sparkversion"`
	ConsumerPath wireValue            `json:"consumerpath"`
	Anaconda     Anaconda             `json:"anacondalinkparameters"`
	Notebooks    []struct {
		Anaconda NotebookAnaconda `json:"anacondadetails"`
	} `json:"notebooks"`
}

func (w *wireDetails) listCondaEnvironments() []Anaconda {
	environments := []Anaconda{w.Anaconda}
	for _, notebook := range w.Notebooks {
		environments = append(environments, Anaconda{InstanceID: notebook.Anaconda.InstanceID, Environment: notebook.Anaconda.Environment})
	}
	return slices.DeleteFunc(environments, func(environment Anaconda) bool { return environment.Environment == "" })
}

type wireID struct {
	UUID string `json:"uuid"`
}

type wireGroup struct {
	ID      wireID               `json:"id"`
	Name    string               `json:"name"`
	State   string               `json:"state"`
	Outputs map[string]wireValue `json:"outputs"`
	wireDetails
	Nested struct {
		SparkHome string `json:"sparkhomedir"`
		wireDetails
	} `json:"sparkinstancegroup"`
}

func selectLargerMap(a, b map[string]wireValue) map[string]wireValue {
	if a == nil || len(b) > len(a) {
		return b
	}
	return a
}

// decodeRecords decodes an array of objects, and keeps those that pass isValid. It is an error if there are only others.
// A member of an unexpected type is left unset, so that it affects only its own record.
func decodeRecords[T any](body []byte, isValid func(*T) bool) ([]T, error) {
	var records []T
	err := decodeArrayInto(&records)(body)
	_, isTypeError := errors.AsType[*json.UnmarshalTypeError](err)
	if err != nil && (!isTypeError || records == nil) {
		return nil, err
	}
	recordCount := len(records)
	records = slices.DeleteFunc(records, func(record T) bool { return !isValid(&record) })
	if len(records) == 0 && recordCount > 0 {
		return nil, errors.New("no element of the response is a valid record")
	}
	return records, nil
}

func decodeGroups(body []byte) ([]*Group, error) {
	records, err := decodeRecords(body, func(record *wireGroup) bool { return record.ID.UUID != "" })
	if err != nil {
		return nil, err
	}
	groups := make([]*Group, len(records))
	for i := range records {
		groups[i] = records[i].toGroup()
	}
	return groups, nil
}

func (w *wireGroup) toGroup() *Group {
	group := &Group{
		ID:           w.ID.UUID,
		Name:         norm.NFC.String(w.Name),
		State:        parseState(w.State),
		SparkVersion: cmp.Or(w.SparkVersion.text, w.Nested.SparkVersion.text),
		ConsumerPath: cmp.Or(w.ConsumerPath.text, w.Nested.ConsumerPath.text),
		SparkHome:    norm.NFC.String(w.Nested.SparkHome),
		Outputs:      map[string]string{},
	}
	group.Settings, group.originalSettings = flattenValues(selectLargerMap(w.Settings, w.Nested.Settings))
	group.CondaEnvironments = slices.Concat(w.listCondaEnvironments(), w.Nested.listCondaEnvironments())
	group.Parameters, _ = flattenValues(selectLargerMap(w.Parameters, w.Nested.Parameters))
	for key, output := range w.Outputs {
		if output.text == "" {
			continue
		}
		if isMasterURLWithoutPort(key, output.text) {
			group.HasIncompleteOutputs = true
		} else {
			group.Outputs[key] = output.text
		}
	}
	return group
}

var trailingPortPattern = regexp.MustCompile(`:[0-9]+(/|$)`)

// isMasterURLWithoutPort reports whether an output is the address of a master that has not yet bound its port.
func isMasterURLWithoutPort(key, value string) bool {
	if !strings.Contains(key, "_master_") || !strings.Contains(key, "_url") {
		return false
	}
	for address := range strings.SplitSeq(value, ",") {
		if !trailingPortPattern.MatchString(strings.TrimSpace(address)) {
			return true
		}
	}
	return false
}

// isUnknownObjectMessage distinguishes Conductor's 404 from the application server's 404 for a wrong path, which has the same prefix.
func isUnknownObjectMessage(message string) bool {
	isWrongPath := strings.Contains(message, "SRVE0") || strings.Contains(message, "FileNotFoundException")
	return strings.HasPrefix(message, "Error 404:") && !isWrongPath
}

// IsSameConsumer reports whether returned is the consumer that was configured, perhaps expanded with groupName.
func IsSameConsumer(groupName, configured, returned string) bool {
	configured = strings.TrimRight(configured, "/")
	returned = strings.TrimRight(returned, "/")
	isExpandedBareName := !strings.HasPrefix(configured, "/") && strings.HasSuffix(returned, "/"+groupName+"-"+configured)
	return configured == returned || returned == configured+"/"+groupName || isExpandedBareName
}

// IsSameChildConsumer is IsSameConsumer for a consumer parameter, whose path can also be relative to the group's consumerPath.
func IsSameChildConsumer(groupName, consumerPath, configured, returned string) bool {
	if IsSameConsumer(groupName, configured, returned) {
		return true
	}
	parent, hasSuffix := strings.CutSuffix(strings.TrimRight(returned, "/"), strings.TrimRight(configured, "/"))
	isSameParent := IsSameConsumer(groupName, parent, consumerPath) || IsSameConsumer(groupName, consumerPath, parent)
	return strings.HasPrefix(configured, "/") && hasSuffix && isSameParent
}
