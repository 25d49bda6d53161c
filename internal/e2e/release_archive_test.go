//go:build release

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// The TestRelease tests check what make dist and make install produce. Run them with make test-release.

const (
	projectName  = "terraform-provider-spectrumconductor"
	distDir      = repositoryDir + "/dist"
	manifestFile = repositoryDir + "/.github/terraform-registry-manifest.json"
)

var releasePlatforms = []string{
	"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "linux_ppc64le", "linux_s390x", "windows_amd64",
}

func TestReleaseZipsContainAStaticBinaryForTheirPlatform(t *testing.T) {
	version := readDistVersion(t)
	for _, platform := range releasePlatforms {
		t.Run(platform, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(platform, "_")
			name := projectName + "_v" + version
			if goos == "windows" {
				name += ".exe"
			}
			archive, err := zip.OpenReader(filepath.Join(distDir, formatZipName(version, platform)))
			requireNoError(t, err)
			defer archive.Close()
			binary, err := fs.ReadFile(archive, name)
			requireNoError(t, err)
			info, err := buildinfo.Read(bytes.NewReader(binary))
			requireNoError(t, err)

			for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0"} {
				if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
					t.Errorf("not built with %s=%s: %v", key, value, info.Settings)
				}
			}
		})
	}
}

func TestReleaseChecksumsCoverTheZipsAndTheManifest(t *testing.T) {
	version := readDistVersion(t)
	formatChecksumLine := func(path, name string) string {
		return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readFile(t, path))), name)
	}
	expected := []string{formatChecksumLine(manifestFile, projectName+"_"+version+"_manifest.json")}
	for _, platform := range releasePlatforms {
		name := formatZipName(version, platform)
		expected = append(expected, formatChecksumLine(filepath.Join(distDir, name), name))
	}
	slices.Sort(expected)
	actual := slices.Sorted(strings.Lines(readFile(t, filepath.Join(distDir, projectName+"_"+version+"_SHA256SUMS"))))
	if !slices.Equal(actual, expected) {
		t.Errorf("SHA256SUMS contains:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestReleaseManifestNamesProtocol6(t *testing.T) {
	var manifest struct {
		Metadata struct {
			ProtocolVersions []string `json:"protocol_versions"`
		}
	}
	requireNoError(t, json.Unmarshal([]byte(readFile(t, manifestFile)), &manifest))
	if actual := manifest.Metadata.ProtocolVersions; !slices.Equal(actual, []string{"6.0"}) {
		t.Errorf("protocol_versions = %v", actual)
	}
}

func readDistVersion(t *testing.T) string {
	t.Helper()
	var metadata struct{ Version string }
	requireNoError(t, json.Unmarshal([]byte(readFile(t, filepath.Join(distDir, "metadata.json"))), &metadata))
	return metadata.Version
}

func formatZipName(version, platform string) string {
	return projectName + "_" + version + "_" + platform + ".zip"
}
