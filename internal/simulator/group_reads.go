package simulator

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// DefaultListLimit is how many groups an unfiltered list contains under ListCapped, unless Options.ListLimit is set.
const DefaultListLimit = 2

func (s *Simulator) listGroups(r apiRequest) response {
	query := r.URL.Query()
	id := query.Get("id")
	name := strings.ToLower(query.Get("name"))
	consumerPath := query.Get("consumerpath")

	groups := s.groups
	switch {
	case s.areListsEmpty():
		groups = nil
	case id != "" && s.byID[id] != nil:
		groups = []*group{s.byID[id]}
	case id != "" && s.options.Dialect.HasVariant(UnknownNotFound):
		return groupNotFoundResponse
	case id != "":
		groups = nil
	case name == "" && consumerPath == "" && s.options.Dialect.HasVariant(ListCapped):
		groups = groups[:min(len(groups), cmp.Or(s.options.ListLimit, DefaultListLimit))]
	}

	var fields []string
	if projection := query.Get("fields"); projection != "" {
		fields = strings.Split(projection, ",")
	}
	records := []jsonObject{}
	for _, g := range groups {
		// Names match by substring, as they may on a real server.
		if strings.Contains(strings.ToLower(g.Name), name) && isInConsumerTree(g.ConsumerPath, consumerPath) {
			records = append(records, s.renderGroup(g, fields))
		}
	}
	result := newJSONResponse(http.StatusOK, records)
	result.groupRecordCount = len(records)
	return result
}

func (s *Simulator) areListsEmpty() bool { return time.Now().Before(s.emptyListEnd) }

func isInConsumerTree(consumerPath, rootPath string) bool {
	return rootPath == "" || strings.HasPrefix(consumerPath+"/", strings.TrimSuffix(rootPath, "/")+"/")
}

func (s *Simulator) renderGroup(g *group, fields []string) jsonObject {
	isRequested := func(field string) bool { return fields == nil || slices.Contains(fields, field) }
	record := jsonObject{}
	if isRequested("id") {
		record["id"] = renderID(g.ID)
	}
	if isRequested("name") {
		record["name"] = mustMarshal(g.Name)
	}
	if isRequested("state") {
		record["state"] = renderState(g.getReportedState())
	}
	if isRequested("outputs") {
		record["outputs"] = mustMarshal(g.buildOutputs())
	}
	dialect := s.options.Dialect
	if isRequested("sparkinstancegroup") {
		nested := jsonObject{"sparkhomedir": mustMarshal(g.getDeployDirectory() + "/spark-" + g.SparkVersion)}
		if dialect.HasVariant(SettingsNested) {
			s.addDetails(g, nested)
		}
		record["sparkinstancegroup"] = mustMarshal(nested)
	}
	if fields == nil && dialect.HasVariant(SettingsEmpty) {
		record["sparkparameters"] = json.RawMessage("{}")
		record["parameters"] = json.RawMessage("{}")
	}
	if fields == nil && !dialect.HasVariant(SettingsNested) && !dialect.HidesSettings() {
		s.addDetails(g, record)
	}
	return record
}

func renderID(id string) json.RawMessage { return json.RawMessage(`{"uuid":"` + id + `"}`) }

func renderState(state string) json.RawMessage {
	if state == StateNull {
		return jsonNull
	}
	return mustMarshal(state)
}

func (s *Simulator) addDetails(g *group, record jsonObject) {
	dialect := s.options.Dialect
	parameters := make(jsonObject, len(g.Parameters))
	for key, value := range g.Parameters {
		if strings.HasSuffix(key, "_consumer_param") && dialect.HasVariant(AddsConsumers) {
			value = g.expandConsumer(value)
		}
		parameters[key] = dialect.encodeValue(value)
	}
	if unsetValue := dialect.encodeUnsetValue(); unsetValue != nil && parameters["impersonate"] == nil {
		parameters["impersonate"] = unsetValue
	}
	record["sparkparameters"] = dialect.encodeSettings(g.getReportedSettings())
	record["parameters"] = mustMarshal(parameters)
	maps.Copy(record, g.anacondaSections)
	record["sparkversion"] = mustMarshal(g.SparkVersion)
	record["consumerpath"] = mustMarshal(g.ConsumerPath)
}

// expandConsumer returns the path of the consumer that a bare name creates, or that a path below ConsumerPath refers to.
func (g *group) expandConsumer(consumer string) string {
	switch {
	case !strings.HasPrefix(consumer, "/"):
		return "/" + g.Name + "-" + consumer
	case isInConsumerTree(consumer, g.ConsumerPath):
		return consumer
	}
	return strings.TrimSuffix(g.ConsumerPath, "/") + consumer
}

func (g *group) buildOutputs() map[string]map[string]string {
	buildOutput := func(scheme, port string) map[string]string {
		if g.getReportedState() != StateStarted {
			return map[string]string{}
		}
		if time.Now().Before(g.missingPortEnd) {
			port = ""
		}
		return map[string]string{"value": scheme + "://master.example.com:" + port}
	}
	restPort := cmp.Or(g.Deployed["spark.master.rest.port"], "6066")
	outputs := map[string]map[string]string{
		"one_batch_master_url":                buildOutput("spark", cmp.Or(g.Deployed["SPARK_MASTER_PORT"], "7077")),
		"one_batch_master_rest_url":           buildOutput("spark", restPort),
		"batch_master_rest_urls":              buildOutput("spark", restPort),
		"one_batch_master_web_submission_url": buildOutput("http", cmp.Or(g.Deployed["SPARK_MASTER_WEBUI_PORT"], "8780")),
		"one_notebook_master_url":             {},
	}
	if len(g.NotebookTypes) > 0 {
		outputs["one_notebook_master_url"] = buildOutput("spark", "7078")
	}
	return outputs
}

func (s *Simulator) listUsedPorts(apiRequest) response {
	ports := map[string][]json.RawMessage{}
	for _, key := range PortKeys {
		ports[key] = []json.RawMessage{}
		for _, g := range s.groups {
			if port := g.Saved[key]; port != "" {
				ports[key] = append(ports[key], s.options.Dialect.encodeBareValue(port))
			}
		}
	}
	return newJSONResponse(http.StatusOK, []jsonObject{{"parametersinuse": mustMarshal(ports)}})
}
