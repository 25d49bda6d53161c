package realcluster

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

//go:embed scenario.tf
var groupConfig string

const (
	groupAddress = "spectrumconductor_instance_group.test"
	stateFile    = "terraform.tfstate"
	importFile   = "import.tf"
)

// scenarioVariables are the input variables of both configurations. Terraform warns about one that is not declared.
type scenarioVariables struct {
	Group          map[string]string `json:"group"`
	AllowBlindSave bool              `json:"blind"`
	Onboarding     map[string]string `json:"onboarding,omitempty"`
	*groupVariables
}

type groupVariables struct {
	Memory        string `json:"memory"`
	IsProtected   bool   `json:"protected"`
	IsTuned       bool   `json:"tuned"`
	Secret        string `json:"secret"`
	SecretVersion *int   `json:"secret_version"`
}

// scenario runs the lifecycle of each resource with the CLI, and reads the result of each step from the server.
type scenario struct {
	*testRun
	workspace *tfcli.Workspace
	variables scenarioVariables
	groupName string
	// group is the group as last read.
	group *conductor.Group
}

type scenarioStep struct {
	name string
	run  func(context.Context) error
}

func newScenario(r *testRun, workspace *tfcli.Workspace) *scenario {
	workspace.Env = slices.Concat(workspace.Env, r.Env, []string{"TF_CLI_ARGS=-no-color"})
	return &scenario{testRun: r, workspace: workspace}
}

func (s *scenario) buildGroupVariables() map[string]string {
	return map[string]string{
		"name":           s.groupName,
		"spark_version":  s.SparkVersion,
		"execution_user": s.ExecutionUser,
		"deploy_home":    s.getDirectory(s.groupName),
		"consumer_path":  s.ConsumerPath,
		"resource_group": s.ResourceGroup,
	}
}

// needsBlindSave reports whether the probe could not read a secret. The group has no settings to lose except this run's own.
func (s *scenario) needsBlindSave() bool { return s.report.variants[pointSecrets] != "clear" }

func (s *scenario) runGroupSteps(ctx context.Context) error {
	s.groupName = s.prefix + lifecycleSuffix
	s.variables = scenarioVariables{
		Group:          s.buildGroupVariables(),
		AllowBlindSave: s.needsBlindSave(),
		groupVariables: &groupVariables{Memory: "1g", IsProtected: true, Secret: s.secret},
	}
	return s.runSteps(ctx, []scenarioStep{
		{"create and start a group, and list its applications", s.createGroup},
		{"plan nothing for an equivalent size", s.planEquivalentSize},
		{"reject an invalid value at plan", s.planInvalidValue},
		{"reject the destroy of a protected group", s.destroyProtectedGroup},
		{"import the group, then tune it and keep its other settings", s.importAndTune},
		{"find drift and repair it", s.repairDrift},
		{"save a secret and keep it out of state", s.saveSecret},
		{"destroy the group", s.destroyGroup},
	})
}

func (s *scenario) runSteps(ctx context.Context, steps []scenarioStep) error {
	for _, step := range steps {
		if err := s.runCheck(ctx, step.name, step.run); err != nil {
			return err
		}
	}
	return nil
}

// runCLI runs a command with the current variables, and checks its exit code and its output.
func (s *scenario) runCLI(ctx context.Context, command string, exitCode int, phrases ...string) error {
	values, err := json.Marshal(s.variables)
	if err != nil {
		return err
	}
	if err := s.workspace.WriteFile("terraform.tfvars.json", string(values)); err != nil {
		return err
	}
	result, err := s.workspace.RunCommand(ctx, strings.Fields(command)...)
	isMissing := func(phrase string) bool { return !strings.Contains(result.Output, phrase) }
	switch {
	case err != nil:
		return err
	case strings.Contains(result.Output, s.secret):
		return fmt.Errorf("%s printed the secret", command)
	case result.ExitCode != exitCode || slices.ContainsFunc(phrases, isMissing):
		return fmt.Errorf("%s should exit with %d and print %q, and exited with %d:\n%s", command, exitCode, phrases, result.ExitCode, result.Output)
	}
	return nil
}

// checkRunning checks that the group is started and, unless the server hides them, has the settings.
func (s *scenario) checkRunning(ctx context.Context, expected settings.Map) error {
	groups, err := s.client.ListGroupsByName(ctx, s.groupName)
	if err != nil {
		return err
	}
	if len(groups) != 1 {
		return fmt.Errorf("%d groups have the name", len(groups))
	}
	s.group = groups[0]
	s.report.recordState(s.group.State)
	if s.group.State != conductor.StateStarted {
		return fmt.Errorf("the group is %s", s.group.State)
	}
	for key, value := range expected {
		isReadable := s.group.Settings != nil && (key != secretKey || !s.needsBlindSave())
		if isReadable && !settings.EqualValues(key, s.group.Settings[key], value) {
			err = errors.Join(err, fmt.Errorf("%s does not have the expected value", key))
		}
	}
	return err
}

// applyAndCheck checks that afterwards the group runs with the changes and all its previous settings, and that the next plan is empty.
func (s *scenario) applyAndCheck(ctx context.Context, changes settings.Map, phrases ...string) error {
	expected := settings.Map{}
	if s.group != nil {
		maps.Copy(expected, settings.FilterSecrets(s.group.Settings))
	}
	maps.Copy(expected, changes)
	if err := s.applyToEmptyPlan(ctx, phrases...); err != nil {
		return err
	}
	return s.checkRunning(ctx, expected)
}

func (s *scenario) applyToEmptyPlan(ctx context.Context, phrases ...string) error {
	if err := s.runCLI(ctx, "apply -auto-approve", 0, phrases...); err != nil {
		return err
	}
	return s.runCLI(ctx, "plan -detailed-exitcode", 0)
}

func (s *scenario) initWorkspace(ctx context.Context, config string) error {
	if err := s.workspace.WriteFile("main.tf", tfcli.RequiredProviders+config); err != nil {
		return err
	}
	return s.runCLI(ctx, "init", 0)
}

func (s *scenario) createGroup(ctx context.Context) error {
	if err := s.initWorkspace(ctx, groupConfig); err != nil {
		return err
	}
	if err := s.applyAndCheck(ctx, settings.Map{memoryKey: "1g"}); err != nil {
		return err
	}
	return newProber(s.testRun).probeStateFilter(ctx, s.group.ID)
}

func (s *scenario) planEquivalentSize(ctx context.Context) error {
	s.variables.Memory = "1024m"
	return s.runCLI(ctx, "plan -detailed-exitcode", 0)
}

func (s *scenario) planInvalidValue(ctx context.Context) error {
	defer func(validMemory string) { s.variables.Memory = validMemory }(s.variables.Memory)
	s.variables.Memory = "5.55g"
	return s.runCLI(ctx, "plan", 1, "5684m")
}

func (s *scenario) destroyProtectedGroup(ctx context.Context) error {
	if err := s.runCLI(ctx, "destroy -auto-approve", 1, "deletion_protection"); err != nil {
		return err
	}
	return s.checkRunning(ctx, nil)
}

func (s *scenario) importAndTune(ctx context.Context) error {
	if err := s.runCLI(ctx, "state rm "+groupAddress, 0); err != nil {
		return err
	}
	block := fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", groupAddress, s.groupName)
	if err := s.workspace.WriteFile(importFile, block); err != nil {
		return err
	}
	s.variables.IsTuned = true
	return s.applyAndCheck(ctx, settings.Map{timeoutKey: "300s"}, "1 imported, 1 added", "0 destroyed")
}

// repairDrift stops the group outside Terraform and, if settings are readable, edits a setting.
func (s *scenario) repairDrift(ctx context.Context) error {
	if err := s.client.StopGroup(ctx, s.group.ID); err != nil {
		return err
	}
	if _, _, err := s.waitForGroup(ctx, s.group.ID, isReady); err != nil {
		return err
	}
	if s.group.Settings == nil {
		return s.applyAndCheck(ctx, nil)
	}
	edit := settings.Change{Values: settings.Map{memoryKey: "1500m"}}
	if err := s.client.SaveGroupSettings(ctx, s.group, edit.BuildPayload(s.group.Settings, false)); err != nil {
		return err
	}
	if _, _, err := s.waitForGroup(ctx, s.group.ID, isStopped); err != nil {
		return err
	}
	return s.applyAndCheck(ctx, nil, `"1500m"`)
}

func (s *scenario) saveSecret(ctx context.Context) error {
	s.variables.SecretVersion = new(1)
	s.variables.IsProtected = false
	if err := s.applyAndCheck(ctx, settings.Map{secretKey: s.secret}); err != nil {
		return err
	}
	state, err := os.ReadFile(filepath.Join(s.workspace.Dir, stateFile))
	if strings.Contains(string(state), s.secret) {
		return errors.New("the secret is in the state file")
	}
	return err
}

func (s *scenario) destroyGroup(ctx context.Context) error {
	if err := s.runCLI(ctx, "destroy -auto-approve", 0); err != nil {
		return err
	}
	remaining, err := s.client.GetGroupByID(ctx, s.group.ID)
	if remaining != nil {
		return fmt.Errorf("the group still exists, in state %s", remaining.State)
	}
	return err
}
