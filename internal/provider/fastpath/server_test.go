package fastpath_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-spectrumconductor/internal/provider/fastpath"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	groupName     = "analytics"
	memoryMember  = `, "executor_memory": "2g"`
	secretMembers = `, "secret_spark_conf_wo": {"spark.authenticate.secret": "hunter2"}, "secret_spark_conf_wo_version": "1"`
)

var requiredMembers = map[string]string{
	"spectrumconductor_spark_config":   `"instance_group": "analytics"`,
	"spectrumconductor_instance_group": `"name": "analytics", "spark_version": "2.4.3", "execution_user": "ego", "deploy_home": "/opt/analytics"`,
}

type comparisonCase struct {
	// applied and planned are the optional JSON members of the configuration, at creation and in the compared plan.
	applied, planned string
	editCluster      func(*simulator.Simulator)
	editStored       func(*storedResource)
	needsFramework   bool
}

var comparisonCases = map[string]comparisonCase{
	"unchanged":             {applied: memoryMember, planned: memoryMember},
	"no-identity":           {applied: memoryMember, planned: memoryMember, editStored: func(r *storedResource) { r.identity = nil }},
	"changed-value":         {applied: memoryMember, planned: `, "executor_memory": "3g"`},
	"respelled-value":       {applied: memoryMember, planned: `, "executor_memory": "2048m"`},
	"invalid-value":         {planned: `, "executor_memory": "5.5g"`, needsFramework: true},
	"invalid-enum":          {planned: `, "when_busy": "never"`, needsFramework: true},
	"invalid-timeout":       {planned: `, "timeouts": {"update": "soon"}`, needsFramework: true},
	"fractional-integer":    {planned: `, "shared_batch": {"max_jobs": 1.5}`, needsFramework: true},
	"read-only-value":       {planned: `, "id": "x"`, needsFramework: true},
	"dropped-string":        {applied: `, "when_busy": "interrupt"`},
	"dropped-boolean":       {applied: `, "allow_blind_save": true`},
	"write-only-value":      {applied: secretMembers, planned: secretMembers, needsFramework: true},
	"rotated-secret":        {applied: secretMembers, planned: strings.Replace(secretMembers, `"1"`, `"2"`, 1), needsFramework: true},
	"dropped-value":         {applied: memoryMember},
	"error-on-an-attribute": {planned: `, "spark_conf": {"SPARK_MASTER_PORT": "8643"}`},
	"warning": {
		applied:        `, "spark_conf": {"spark.executor.instances": "4"}`,
		planned:        `, "spark_conf": {"spark.executor.instances": "4"}`,
		needsFramework: true,
	},
	"drift": {
		applied:        memoryMember,
		planned:        memoryMember,
		editCluster:    func(cluster *simulator.Simulator) { cluster.SetSetting(groupName, "spark.executor.memory", "1g") },
		needsFramework: true,
	},
	"stopped-group": {
		editCluster:    func(cluster *simulator.Simulator) { cluster.SetState(groupName, simulator.StateReady) },
		needsFramework: true,
	},
	"unknown-private-key": {
		editStored: func(r *storedResource) { r.private = []byte(`{"other":"dHJ1ZQ=="}`) },
	},
	"framework-private-key": {
		editStored:     func(r *storedResource) { r.private = []byte(`{".import_before_read":"dHJ1ZQ=="}`) },
		needsFramework: true,
	},
}

func TestResponsesEqualThoseOfTheFramework(t *testing.T) {
	for typeName := range requiredMembers {
		for name, testCase := range comparisonCases {
			t.Run(typeName+"/"+name, func(t *testing.T) {
				t.Parallel()
				compareResponses(t, typeName, testCase)
			})
		}
	}
}

func compareResponses(t *testing.T, typeName string, testCase comparisonCase) {
	// Visible transitions let the provider skip its settling period.
	const delay = 100 * time.Millisecond
	cluster := simulator.New(simulator.Options{Delays: simulator.Delays{Stop: delay, Deploy: 2 * delay, Start: delay}})
	if typeName == "spectrumconductor_spark_config" {
		cluster.AddGroup(simulator.Group{Name: groupName, Saved: map[string]string{"JAVA_HOME": "/opt/java"}})
	}
	httpServer := httptest.NewServer(cluster)
	defer httpServer.Close()
	stored := openSession(t, httpServer.URL, typeName, false).createResource(requiredMembers[typeName] + testCase.applied)
	if testCase.editCluster != nil {
		testCase.editCluster(cluster)
	}
	if testCase.editStored != nil {
		testCase.editStored(&stored)
	}

	members := requiredMembers[typeName] + testCase.planned
	expected := openSession(t, httpServer.URL, typeName, false).runPlan(stored, members)
	fastSession := openSession(t, httpServer.URL, typeName, true)
	actual := fastSession.runPlan(stored, members)
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the responses differ (-framework +fast path):\n%s", diff)
	}
	if usedFramework := fastSession.framework.callCount > 0; usedFramework != testCase.needsFramework {
		t.Errorf("the framework was called: %t, expected %t", usedFramework, testCase.needsFramework)
	}
}

// plainProvider has one resource that does not opt in, and whose methods all panic.
type plainProvider struct{ fastpath.Provider }

func (plainProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return struct{ resource.Resource }{} }}
}

type readOnlyServer struct {
	fastpath.Server
	response *tfprotov6.ReadResourceResponse
}

func (s readOnlyServer) ReadResource(context.Context, *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return s.response, nil
}

func TestResourceThatDoesNotOptInIsLeftToTheFramework(t *testing.T) {
	framework := readOnlyServer{response: &tfprotov6.ReadResourceResponse{}}
	server := fastpath.NewServer(t.Context(), framework, plainProvider{})
	actual := mustSucceed(server.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{TypeName: "plain"}))
	if actual != framework.response {
		t.Errorf("ReadResource returned %+v, expected the framework's response", actual)
	}
}
