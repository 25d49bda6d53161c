package realcluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"terraform-provider-spectrumconductor/internal/conductor"
)

//go:embed onboarding.tf
var onboardingConfig string

// defaultEnvironmentFile has no dependencies, so that its creation needs no channel.
const defaultEnvironmentFile = "name: tfacc\ndependencies: []\n"

func (s *scenario) getInstanceName() string { return s.prefix + "anaconda" }

// runOnboardingSteps covers the calls for Anaconda instances, conda environments and, if Target has a NotebookUser, notebooks.
func (s *scenario) runOnboardingSteps(ctx context.Context) error {
	if s.AnacondaDistribution == "" {
		s.report.addCheck("Anaconda, conda environments and notebooks: "+variablePrefix+"TEST_ANACONDA_DISTRIBUTION is not set", "skipped")
		return nil
	}
	steps := []scenarioStep{{"create an Anaconda instance and a conda environment", s.createAnacondaObjects}}
	if s.NotebookUser == "" {
		s.report.addCheck("notebooks: "+variablePrefix+"TEST_NOTEBOOK_USER is not set", "skipped")
	} else {
		steps = append(steps, scenarioStep{"create a group with a user's notebook", s.createNotebook})
	}
	return s.runSteps(ctx, append(steps, scenarioStep{"destroy the Anaconda instance and what depends on it", s.destroyOnboardingObjects}))
}

// findInstance returns nil if the run's Anaconda instance does not exist.
func (s *scenario) findInstance(ctx context.Context) (*conductor.AnacondaInstance, error) {
	instances, err := s.client.ListAnacondaInstances(ctx)
	index := slices.IndexFunc(instances, func(instance conductor.AnacondaInstance) bool { return instance.Name == s.getInstanceName() })
	if index < 0 {
		return nil, err
	}
	return &instances[index], nil
}

func (s *scenario) createAnacondaObjects(ctx context.Context) error {
	// The cleanup removes what the group steps left in their state.
	for _, name := range []string{stateFile, importFile} {
		if err := os.RemoveAll(filepath.Join(s.workspace.Dir, name)); err != nil {
			return err
		}
	}
	s.groupName = s.prefix + teamSuffix
	s.variables = scenarioVariables{Group: s.buildGroupVariables(), AllowBlindSave: s.needsBlindSave(), Onboarding: map[string]string{
		"instance_name":    s.getInstanceName(),
		"instance_home":    s.getDirectory(s.getInstanceName()),
		"distribution_id":  s.AnacondaDistribution,
		"environment_yaml": s.EnvironmentFile,
		"notebook":         s.Notebook.Name,
		"notebook_version": s.Notebook.Version,
		"notebook_user":    "",
	}}
	if err := s.initWorkspace(ctx, onboardingConfig); err != nil {
		return err
	}
	if err := s.applyToEmptyPlan(ctx, "2 added"); err != nil {
		return err
	}
	instance, err := s.findInstance(ctx)
	if err != nil || instance == nil || instance.State != conductor.StateReady {
		return errors.Join(err, errors.New("the server does not list the instance as READY"))
	}
	return newProber(s.testRun).probeAnaconda(ctx, instance.ID)
}

func (s *scenario) createNotebook(ctx context.Context) error {
	s.variables.Onboarding["notebook_user"] = s.NotebookUser
	if err := s.applyToEmptyPlan(ctx, "2 added"); err != nil {
		return err
	}
	if err := s.checkRunning(ctx, nil); err != nil {
		return err
	}
	users, err := s.client.ListNotebookUsers(ctx, s.group.ID)
	if err == nil && len(users) != 1 {
		return fmt.Errorf("%d users have a notebook on the group, expected 1", len(users))
	}
	return err
}

func (s *scenario) destroyOnboardingObjects(ctx context.Context) error {
	if err := s.runCLI(ctx, "destroy -auto-approve", 0); err != nil {
		return err
	}
	instance, err := s.findInstance(ctx)
	if instance != nil {
		return fmt.Errorf("the Anaconda instance still exists, in state %s", instance.State)
	}
	return err
}
