package standalone

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

// destroyHint follows advice to use unchecked_keys, which a destroy takes from state.
const destroyHint = " A destroy uses the unchecked_keys of the last apply."

// Review contains the results of checking a planned change against the host.
type Review struct {
	// Problems contains the findings of the rules, which see the files as they will be.
	Problems conffile.Problems
	// Values contains the live value of each key of the change, and ChangedKeys lists, sorted, those that differ.
	Values      settings.Map
	ChangedKeys []string
	// HasMarker is true if an interrupted apply left a restart unfinished.
	HasMarker bool
	// IsRestartPending is also true if the files already contain default cores that the master does not run with.
	IsRestartPending bool
	// WorldReadableFiles lists the files that will receive a secret, and that every user can read.
	WorldReadableFiles []string
	// Status is the master's, if it was read. MasterError is the reason why it could not be.
	Status      MasterStatus
	MasterError error
}

// ReviewChange checks change against the files and the workers. request contains the configured values. It writes nothing.
func (s *Service) ReviewChange(ctx context.Context, change settings.Change, request conffile.Request) (Review, error) {
	desired := change.GetDesiredValues()
	current, err := s.readSnapshot(ctx, slices.Collect(maps.Keys(desired)))
	if err != nil {
		return Review{}, err
	}
	s.addExistingTexts(ctx, &request, current)
	review := Review{HasMarker: current.hasMarker, IsRestartPending: current.hasMarker, Problems: s.checkRules(change, request)}
	if review.Problems.HasError() {
		return review, nil
	}
	planned, err := current.computeEdit(change)
	if err != nil {
		return Review{}, err
	}
	review.Values, review.ChangedKeys = planned.currentValues, slices.Sorted(maps.Keys(planned.changedValues))
	for _, name := range slices.Sorted(maps.Keys(planned.newTexts)) {
		file := current.files[name]
		if _, err := s.encodeText(file, planned.newTexts[name]); err != nil {
			return Review{}, err
		}
		receivesSecret := slices.ContainsFunc(review.ChangedKeys, func(key string) bool { return change.Secrets[key] != "" && s.GetFileName(key) == name })
		if receivesSecret && file.Mode&0o004 != 0 {
			review.WorldReadableFiles = append(review.WorldReadableFiles, file.Path)
		}
	}

	if s.Restart != nil && s.Restart.Master != nil {
		review.Status, review.MasterError = s.Restart.Master.ReadStatus(ctx)
		if review.MasterError == nil && !review.Status.IsRunning {
			review.MasterError = fmt.Errorf("restart.master_ui_url (%s) refuses connections", s.Restart.Master.url)
		}
		review.IsRestartPending = review.IsRestartPending || s.hasOutdatedCores(ctx, planned)
		review.Problems.Settings = append(review.Problems.Settings, s.checkMasterAddress(review.Status, planned.changedValues, request.UncheckedKeys)...)
		review.Problems.Settings = append(review.Problems.Settings, checkWorkerCapacity(review.Status, planned, change.Secrets, request)...)
	}
	return review, nil
}

// addExistingTexts gives request the files of current, and Spark's two files, which can also override a Log4j file beside them.
func (s *Service) addExistingTexts(ctx context.Context, request *conffile.Request, current *snapshot) {
	for _, file := range current.files {
		s.addExistingText(request, file)
	}
	for _, name := range []string{DefaultsFile, EnvFile} {
		if _, isEdited := current.files[name]; isEdited {
			continue
		}
		// A file that the change does not edit only informs the rules, so it may be unreadable.
		file, err := s.readTextFile(ctx, name)
		if err == nil {
			_, err = s.parseFile(file)
		}
		if err == nil {
			s.addExistingText(request, file)
		}
	}
}

func (s *Service) checkRules(change settings.Change, request conffile.Request) conffile.Problems {
	unvalidated := settings.Map{}
	desired := change.GetDesiredValues()
	for _, key := range slices.Concat(change.RemovedKeys, change.RestoredKeys) {
		unvalidated[key] = desired[key]
	}
	for key, value := range change.Secrets {
		if IsVariable(key) {
			unvalidated[key] = value
		}
	}
	request.Restore, request.RestartsMaster = toConfSnapshot(unvalidated), s.Restart != nil
	_, problems := conffile.RenderFiles(request)
	// A Log4j service does not manage Spark's files, so their own defects are not reported.
	problems.Inputs = slices.DeleteFunc(problems.Inputs, func(problem spark.Problem) bool {
		return s.Log4jFile != "" && (problem.Key == conffile.InputSparkEnv || problem.Key == conffile.InputSparkDefaults)
	})
	return problems
}

// checkWorkerCapacity rejects a change that results in an executor size on which every application would wait for ever.
func checkWorkerCapacity(status MasterStatus, planned edit, secrets settings.Map, request conffile.Request) []spark.Problem {
	var maxCores, maxMemoryMiB int64
	for _, worker := range status.Workers {
		if worker.State == statusAlive {
			maxCores, maxMemoryMiB = max(maxCores, worker.Cores), max(maxMemoryMiB, worker.MemoryMiB)
		}
	}
	isChanged := func(key string) bool {
		_, exists := planned.changedValues[key]
		return exists
	}
	// The message would reveal the value of a secret.
	isExempt := func(key string) bool {
		return secrets[key] != "" || slices.Contains(request.UncheckedKeys, key) || slices.Contains(request.UnknownKeys, key)
	}
	var problems []spark.Problem
	checkLimit := func(required conffile.Requirement, variable string, limit int64, unit string) {
		index := slices.IndexFunc(required.Sources, isChanged)
		// The rules compare the size with a variable that changes too.
		if limit == 0 || required.Amount <= limit || index < 0 || isChanged(variable) || slices.ContainsFunc(required.Sources, isExempt) {
			return
		}
		key := required.Sources[index]
		problems = append(problems, spark.Problem{Key: key, Severity: spark.Error, Summary: "No worker can host an executor with this " + key,
			Detail: fmt.Sprintf("%[1]s is %[2]d%[3]s, and the largest alive worker has %[4]d%[3]s, so every application would wait for ever. "+
				"Use at most %[4]d%[3]s, or raise %[5]s. If a larger worker will join, add %[6]s to unchecked_keys."+destroyHint,
				required.Origin, required.Amount, unit, limit, variable, key)})
	}
	memoryMiB, cores := conffile.ReadExecutorSize(planned.getNewText(EnvFile, request.ExistingSparkEnv), planned.getNewText(DefaultsFile, request.ExistingSparkDefaults))
	checkLimit(memoryMiB, "SPARK_WORKER_MEMORY", maxMemoryMiB, "m")
	checkLimit(cores, "SPARK_WORKER_CORES", maxCores, "")
	return problems
}

// checkMasterAddress finds a change that moves the master, whose restart could then never be verified.
// Only the RPC port is certain to do so: a proxy can hide the UI's port, and a host has several names.
func (s *Service) checkMasterAddress(status MasterStatus, changedValues settings.Map, uncheckedKeys []string) []spark.Problem {
	masterURL, err := url.Parse(status.URL)
	if err != nil || !status.IsRunning {
		return nil
	}
	var problems []spark.Problem
	checkValue := func(key, currentValue string, severity spark.Severity) {
		value := changedValues[key]
		if value == "" || value == currentValue || slices.Contains(uncheckedKeys, key) {
			return
		}
		problems = append(problems, spark.Problem{Key: key, Severity: severity, Summary: key + " would move the master",
			Detail: fmt.Sprintf("A restart is rolled back unless the master returns as %s with its UI at %s. To move the master, apply this change "+
				"without restart, and restart it manually. If the master stays where it is, add the key to unchecked_keys.", status.URL, s.Restart.Master.url) + destroyHint})
	}
	checkValue("SPARK_MASTER_PORT", masterURL.Port(), spark.Error)
	checkValue("SPARK_MASTER_HOST", masterURL.Hostname(), spark.Warning)
	checkValue("SPARK_MASTER_WEBUI_PORT", s.Restart.Master.url.Port(), spark.Warning)
	checkValue("spark.master.ui.port", s.Restart.Master.url.Port(), spark.Warning)
	return problems
}
