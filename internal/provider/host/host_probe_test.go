package host_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/provider/host"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// hostProbe answers the questions about z/OS that IBM's documentation leaves open. It stops and starts nothing,
// writes only to a new directory under scratchDirectory, and reports no content of a file.
type hostProbe struct {
	address, confDirectory, scratchDirectory string
	// log4jPath and masterURL are optional.
	log4jPath, masterURL string

	t      *testing.T
	pool   *remote.Pool
	host   *remote.Host
	report strings.Builder
}

// runProbe logs in with the SPECTRUMCONDUCTOR_SSH_* variables, and returns its report as a Markdown table.
func (p *hostProbe) runProbe(t *testing.T) string {
	p.t = t
	config, err := host.BuildRemoteConfig(types.ObjectNull(nil))
	p.requireNoError(err)
	p.pool, err = remote.NewPool(config)
	p.requireNoError(err)
	t.Cleanup(p.pool.Close)
	p.host, err = p.pool.GetHost(p.address)
	p.requireNoError(err)
	isZOS, err := p.host.IsZOS(t.Context())
	p.requireNoError(err)
	if !isZOS {
		t.Fatalf("%s does not run z/OS", p.address)
	}

	p.report.WriteString("| Question | Answer |\n|---|---|\n")
	// The answers so far are useful after a failure too.
	defer func() { t.Log("\n" + p.report.String()) }()
	p.addReportRow("Do the SSH algorithms of z/OS and Go overlap?", "yes")
	for _, filePath := range []string{path.Join(p.confDirectory, standalone.EnvFile), path.Join(p.confDirectory, standalone.DefaultsFile), p.log4jPath} {
		if filePath != "" {
			p.addReportRow("What are the tag and the encoding of "+path.Base(filePath)+"?", p.describeFile(filePath))
		}
	}
	p.addReportRow("Does a command without a login shell find WML's start_master?", p.formatSuccess("command -v start_master"))
	if p.masterURL != "" {
		p.probeMaster()
	}
	p.probeWrites()
	return p.report.String()
}

func (p *hostProbe) requireNoError(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *hostProbe) addReportRow(question, answer string) {
	fmt.Fprintf(&p.report, "| %s | %s |\n", question, answer)
}

func formatProbeResult(err error) string {
	if err != nil {
		return "no: " + err.Error()
	}
	return "yes"
}

func (p *hostProbe) formatSuccess(script string) string {
	_, err := p.host.RunScript(p.t.Context(), script)
	return formatProbeResult(err)
}

func (p *hostProbe) describeFile(filePath string) string {
	file, err := p.host.ReadFile(p.t.Context(), filePath)
	if err != nil {
		return err.Error()
	}
	encoding, err := file.SelectEncoding("")
	if err == nil {
		_, err = encoding.Decode(file.Content)
	}
	return fmt.Sprintf("code set %q, text flag %t; decodes as %s: %s", file.Tag.CodeSet, file.Tag.IsText, encoding, formatProbeResult(err))
}

func (p *hostProbe) probeMaster() {
	ctx := p.t.Context()
	direct, err := standalone.NewMasterUI(p.masterURL, "", p.pool.Dial)
	p.requireNoError(err)
	tunneled, err := standalone.NewMasterUI(p.masterURL, "", p.host.DialTunnel)
	p.requireNoError(err)
	readStatus := func(master *standalone.MasterUI) string {
		status, err := master.ReadStatus(ctx)
		if err == nil && !status.IsRunning {
			err = errors.New("connection refused")
		}
		return formatProbeResult(err)
	}
	p.addReportRow("Does the master's UI respond without a login?", readStatus(direct))
	p.addReportRow("Does it respond through an SSH tunnel?", readStatus(tunneled))

	service := &standalone.Service{Host: p.host, Directory: p.confDirectory, Restart: &standalone.Restart{Master: direct}}
	observation, err := standalone.NewManager(rollout.NewEngine(rollout.Options{})).Refresh(ctx, service, settings.Map{standalone.DefaultCoresKey: ""})
	answer := fmt.Sprintf("readable: %t; the master has %q, and spark-env.sh has %q",
		observation.EffectiveCores.IsReadable, observation.EffectiveCores.Value, observation.Values[standalone.DefaultCoresKey])
	if err != nil {
		answer = err.Error()
	}
	p.addReportRow("Does ps show the master's options, and do they come from SPARK_MASTER_OPTS?", answer)
}

// probeWrites applies the resource to files of its own, with both write methods.
func (p *hostProbe) probeWrites() {
	ctx := p.t.Context()
	directory := path.Join(p.scratchDirectory, fmt.Sprint("terraform-probe-", time.Now().UnixNano()))
	envPath, defaultsPath := path.Join(directory, standalone.EnvFile), path.Join(directory, standalone.DefaultsFile)
	p.requireNoError(p.host.CreatePrivateDirectory(ctx, directory))
	defer func() {
		p.requireNoError(p.host.RemoveFiles(context.WithoutCancel(ctx), envPath, defaultsPath))
		_, err := p.host.RunScript(context.WithoutCancel(ctx), "rmdir "+remote.Quote(directory))
		p.requireNoError(err)
	}()

	formatConfig := func(cores int, writeMethod string) string {
		return fmt.Sprintf(`resource "spectrumconductor_standalone_config" "probe" {
  host           = %q
  conf_directory = %q
  default_cores  = %d
  spark_conf     = { "spark.task.maxFailures" = "%[3]d" }
  file_encodings = { "spark-env.sh" = "IBM-1047", "spark-defaults.conf" = "ISO8859-1" }
  write_method   = %q
}`, p.address, directory, cores, writeMethod)
	}
	checkFiles := func(question string, cores int) resource.TestCheckFunc {
		return func(*terraform.State) error {
			err := errors.Join(
				p.checkFile(envPath, remote.IBM1047, fmt.Sprint("defaultCores=", cores)),
				p.checkFile(defaultsPath, remote.Latin1, fmt.Sprint(cores, "\n")))
			p.addReportRow(question, formatProbeResult(err))
			return err
		}
	}
	aclScript := "setfacl -m user:0:r-- " + remote.Quote(defaultsPath)
	var aclError error
	resource.Test(p.t, resource.TestCase{ProtoV6ProviderFactories: acctest.ProviderFactories, Steps: []resource.TestStep{
		{Config: formatConfig(2, "rename"), Check: checkFiles("Does a new file get its tag and its bytes?", 2)},
		{
			PreConfig: func() { _, aclError = p.host.RunScript(ctx, aclScript) },
			Config:    formatConfig(3, "rename"),
			Check:     checkFiles("Do they survive cp -p and mv?", 3),
		},
		{Config: formatConfig(4, "in_place"), Check: checkFiles("Do they survive a write in place?", 4)},
	}})

	aclAnswer := "unknown: setfacl failed"
	if aclError == nil {
		aclAnswer = p.formatSuccess("getfacl " + remote.Quote(defaultsPath) + " | grep '^user:[^:]'")
	}
	p.addReportRow("Does an access control list survive both?", aclAnswer)
	p.addReportRow("Does od accept -An -v -tx1?", p.formatSuccess("od -An -v -tx1 "+remote.Quote(defaultsPath)))
}

func (p *hostProbe) checkFile(filePath string, encoding remote.Encoding, expectedText string) error {
	file, err := p.host.ReadFile(p.t.Context(), filePath)
	if err != nil {
		return err
	}
	text, err := encoding.Decode(file.Content)
	if err != nil || file.Tag != (remote.Tag{CodeSet: string(encoding), IsText: true}) || !strings.Contains(text, expectedText) {
		return fmt.Errorf("%s has the tag %+v and the bytes %x", filePath, file.Tag, file.Content)
	}
	return nil
}

func TestAccHostProbeOnASimulatedHost(t *testing.T) {
	const confDirectory = "/spark/conf"
	server := sshtest.NewServer(t, sshtest.Options{IsZOS: true, ConvertsSFTP: true})
	env := sshtest.EncodeEBCDIC("export SPARK_MASTER_OPTS=-Dspark.deploy.defaultCores=2\n")
	server.SetFile(confDirectory+"/spark-env.sh", sshtest.NewFile(env))
	server.SetFile(confDirectory+"/spark-defaults.conf", sshtest.NewFile("spark.executor.memory 1g\n"))
	server.SetFile("/scratch", sshtest.NewDirectory())
	master := server.StartMaster(t, confDirectory, sshtest.MasterBehavior{})
	t.Setenv("SPECTRUMCONDUCTOR_SSH_USERNAME", sshtest.Username)
	t.Setenv("SPECTRUMCONDUCTOR_SSH_PRIVATE_KEY", server.PrivateKey)
	t.Setenv("SPECTRUMCONDUCTOR_SSH_HOST_KEYS", server.HostKey)

	probe := &hostProbe{address: server.Address, confDirectory: confDirectory, scratchDirectory: "/scratch", masterURL: master.URL}
	report := probe.runProbe(t)
	for _, expected := range []string{
		`spark-env.sh? | code set "", text flag false; decodes as IBM-1047: yes |`,
		`spark-defaults.conf? | code set "", text flag false; decodes as IBM-1047: no: line 1`,
		"start_master? | no", "without a login? | yes", "SSH tunnel? | no", `the master has "2", and spark-env.sh has "2"`,
		"cp -p and mv? | yes", "in place? | yes", "both? | unknown", "-tx1? | yes",
	} {
		if !strings.Contains(report, expected) {
			t.Errorf("the report lacks %q", expected)
		}
	}
	isUnchanged := server.GetContent(confDirectory+"/spark-env.sh") == env && master.GetStatus().StopCount == 0
	if names := server.ListDirectory("/scratch"); len(names) > 0 || !isUnchanged {
		t.Errorf("the probe changed the host, or left %q", names)
	}
}
