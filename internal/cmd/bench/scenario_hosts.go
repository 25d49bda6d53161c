//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-spectrumconductor/internal/realssh"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

// terraformParallelism is the default of -parallelism.
const terraformParallelism = 10

var hostFiles = map[string]string{
	"spark-env.sh": strings.Repeat("# - SPARK_LOCAL_IP, to set the IP address that Spark binds to on this node\n", 60) +
		"export JAVA_HOME=/opt/java\nexport SPARK_MASTER_OPTS=\"-Dspark.worker.timeout=120 -Dspark.deploy.defaultCores=2\"\n",
	"spark-defaults.conf": strings.Repeat("# spark.master  spark://master:7077\n", 30) + "spark.executor.memory 6g\nspark.speculation true\n",
}

func init() {
	registerScenario(scenario{name: "hosts", run: benchmarkHosts})
}

func benchmarkHosts(r *runner) {
	directory := requireValue(os.MkdirTemp(r.dir, "host"))
	sshd := requireValue(realssh.StartServer(r.ctx, directory))
	defer sshd.Stop()
	printTableHeader(
		fmt.Sprintf("A drift check of configuration directories on OpenSSH's sshd, beside its sftp fetching the same files with up to %d connections.", terraformParallelism),
		"Directories", "Empty plan", "Plan of a provider that does nothing", "Time added", "sftp", "Added / sftp")
	for _, directoryCount := range []int{1, r.scaleSize(50)} {
		confDirectories := createConfDirectories(directory, directoryCount)
		providerWorkspace := r.newAppliedWorkspace(sshd, tfcli.RequiredProviders, confDirectories, `resource "spectrumconductor_standalone_config" "conf%d" {
host = "127.0.0.1"
conf_directory = %q
default_cores = 2
executor_memory = "6g"
spark_conf = { "spark.speculation" = "true" }
}
`)
		noopHeader := fmt.Sprintf("terraform {\nrequired_providers {\nnoop = { source = %q }\n}\n}\n", formatSourceAddress(noop.providerName))
		reference := r.newAppliedWorkspace(sshd, noopHeader, confDirectories, `resource "noop_config" "conf%d" {
instance_group = %q
spark_conf = { cores = "2", "spark.executor.memory" = "6g", "spark.speculation" = "true" }
}
`)
		medians := r.measureMedians(
			func() time.Duration { return r.timeCommand(providerWorkspace, "plan", "-detailed-exitcode") },
			func() time.Duration { return r.timeCommand(reference, "plan", "-detailed-exitcode") },
			func() time.Duration { return r.timeSFTP(sshd, confDirectories) },
		)
		added := medians[0] - medians[1]
		printRow(strconv.Itoa(directoryCount), formatSeconds(medians[0]), formatSeconds(medians[1]), formatSeconds(added), formatSeconds(medians[2]), formatRatio(added, medians[2]))
	}
}

func createConfDirectories(parent string, count int) []string {
	var directories []string
	for index := range count {
		directory := filepath.Join(parent, fmt.Sprint("conf", index))
		abortOnError(os.MkdirAll(directory, 0o755))
		for name, text := range hostFiles {
			abortOnError(os.WriteFile(filepath.Join(directory, name), []byte(text), 0o644))
		}
		directories = append(directories, directory)
	}
	return directories
}

// newAppliedWorkspace applies one resource for each directory. resourceFormat takes an index and the directory.
func (r *runner) newAppliedWorkspace(sshd *realssh.Server, header string, directories []string, resourceFormat string) *tfcli.Workspace {
	var config strings.Builder
	config.WriteString(header)
	for index, directory := range directories {
		fmt.Fprintf(&config, resourceFormat, index, directory)
	}
	workspace := r.newWorkspace(defaultMirror, config.String())
	workspace.Env = append(workspace.Env, sshd.ListEnvVars()...)
	r.timeCommand(workspace, "apply", "-auto-approve")
	return workspace
}

// timeSFTP divides the directories among concurrent sftp processes, each of which keeps its connection for all of its files.
func (r *runner) timeSFTP(sshd *realssh.Server, directories []string) time.Duration {
	outputDirectory := requireValue(os.MkdirTemp(r.dir, "sftp"))
	batches := make([]string, min(terraformParallelism, len(directories)))
	for index, directory := range directories {
		for name := range hostFiles {
			batches[index%len(batches)] += fmt.Sprintf("get %q %q\n", filepath.Join(directory, name), filepath.Join(outputDirectory, fmt.Sprint(index, name)))
		}
	}
	startTime := time.Now()
	var processes errgroup.Group
	for _, batch := range batches {
		command := exec.CommandContext(r.ctx, filepath.Join(sshd.BinDirectory, "sftp"), "-q", "-b", "-", "-F", "none", "-S", filepath.Join(sshd.BinDirectory, "ssh"),
			"-P", strconv.Itoa(sshd.Port), "-i", sshd.PrivateKeyFile, "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none",
			"-o", "UserKnownHostsFile="+sshd.KnownHostsFile, "-o", "GlobalKnownHostsFile=none", sshd.Username+"@127.0.0.1")
		command.Stdin, command.Stderr = strings.NewReader(batch), os.Stderr
		processes.Go(command.Run)
	}
	abortOnError(processes.Wait())
	return time.Since(startTime)
}
