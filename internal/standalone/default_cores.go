package standalone

import (
	"bytes"
	"context"
	"regexp"
	"strconv"
	"strings"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/settings"
)

// environmentPageMarker distinguishes /environment/ from the home page, which Spark 3 and earlier serve for an unknown path.
const environmentPageMarker = "aggregated-sparkProperties"

var (
	defaultCoresCell   = regexp.MustCompile(`>\s*spark\.deploy\.defaultCores\s*</td>\s*<td[^>]*>\s*([^<\s]*)`)
	defaultCoresOption = regexp.MustCompile(`^.* -Dspark\.deploy\.defaultCores=(\S*)`)
	masterProcess      = regexp.MustCompile(`^\s*(?:\S*/)?java( .*)? org\.apache\.spark\.deploy\.master\.Master(?: .*)? --webui-port[ =](\d+)`)
)

// EffectiveCores is the spark.deploy.defaultCores of a running master.
type EffectiveCores struct {
	IsReadable bool
	// Value is "" if the master has none.
	Value string
	// IsFromProcess is true if Value comes from the process arguments, which lack a value from spark-defaults.conf.
	IsFromProcess bool
}

// GetCount returns nil unless Value is a number.
func (c EffectiveCores) GetCount() *int64 { return ParseCoreCount(c.Value) }

// ParseCoreCount returns nil unless text is a number.
func ParseCoreCount(text string) *int64 {
	count, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return &count
}

// findMismatch returns the value that the settings in values give the master, if it runs with another.
func (c EffectiveCores) findMismatch(values settings.Map) (expected string, isMismatch bool) {
	option, hasOption := values[DefaultCoresKey]
	property := values[defaultCoresProperty]
	switch {
	case !c.IsReadable || option == UnresolvedValue:
		return "", false
	case option != "", hasOption && c.IsFromProcess:
		expected = option
	case property != "" && (c.Value != "" || !c.IsFromProcess):
		expected = property
	default:
		return "", false
	}
	return expected, !settings.EqualValues(defaultCoresProperty, expected, c.Value)
}

// findCoresMismatch is findMismatch with the options in spark-env.sh that values lacks.
// It reads that file only to confirm a mismatch, so that a refresh without drift does not.
func (s *Service) findCoresMismatch(ctx context.Context, cores EffectiveCores, values settings.Map) (expected string, isMismatch bool) {
	expected, isMismatch = cores.findMismatch(values)
	if !isMismatch || values[DefaultCoresKey] != "" {
		return expected, isMismatch
	}
	file, readError := s.readTextFile(ctx, EnvFile)
	env, parseError := conffile.ReadEnv(file.text)
	if readError != nil || parseError != nil {
		return expected, true
	}
	option := env.GetDaemonDefaultCores()
	if option.State == conffile.Known {
		return cores.findMismatch(settings.Map{DefaultCoresKey: option.Text})
	}
	// The plan cannot report that an unresolved option overrides the property, so that remains a mismatch.
	return expected, option.State == conffile.Unset || expected != ""
}

// listProcesses returns the arguments of every process. They can contain secrets, and must reach no message.
func listProcesses(ctx context.Context, host *remote.Host) (string, error) {
	return host.RunScript(ctx, "COLUMNS=32767 ps -A -o args=")
}

// readCurrentCores lists the processes again. The result is unreadable for a service without a master.
func (s *Service) readCurrentCores(ctx context.Context) EffectiveCores {
	if s.Restart == nil || s.Restart.Master == nil {
		return EffectiveCores{}
	}
	return s.Restart.Master.readEffectiveCores(ctx, func() (string, error) { return listProcesses(ctx, s.Host) })
}

// hasOutdatedCores reports whether the master needs a restart although planned changes no key that requires one,
// as it does after its files were edited manually.
func (s *Service) hasOutdatedCores(ctx context.Context, planned edit) bool {
	if planned.requiresRestart() {
		return false
	}
	_, isMismatch := s.findCoresMismatch(ctx, s.readCurrentCores(ctx), planned.currentValues)
	return isMismatch
}

// readEffectiveCores reads /environment/, and else the process arguments. A failure makes the result unreadable.
func (m *MasterUI) readEffectiveCores(ctx context.Context, getProcesses func() (string, error)) EffectiveCores {
	page, err := m.fetchPage(ctx, "environment/")
	if err != nil {
		return EffectiveCores{}
	}
	if bytes.Contains(page, []byte(environmentPageMarker)) {
		cores := EffectiveCores{IsReadable: true}
		if match := defaultCoresCell.FindSubmatch(page); match != nil {
			cores.Value = string(match[1])
		}
		return cores
	}
	processes, err := getProcesses()
	if err != nil {
		return EffectiveCores{}
	}
	return parseMasterProcess(processes, m.url.Port())
}

// parseMasterProcess requires exactly one master with uiPort. ps truncates the end of a line, which contains that port,
// so a line that matches has all of its options.
func parseMasterProcess(processes, uiPort string) EffectiveCores {
	var found []EffectiveCores
	for line := range strings.Lines(processes) {
		if !strings.Contains(line, "master.Master") || strings.Contains(line, "org.apache.spark.launcher.Main") {
			continue
		}
		match := masterProcess.FindStringSubmatch(line)
		if match == nil || match[2] != uiPort {
			continue
		}
		cores := EffectiveCores{IsReadable: true, IsFromProcess: true}
		if option := defaultCoresOption.FindStringSubmatch(match[1]); option != nil {
			cores.Value = option[1]
		}
		found = append(found, cores)
	}
	if len(found) != 1 {
		return EffectiveCores{}
	}
	return found[0]
}
