package standalone

import (
	"context"
	"encoding/json/v2"
	"fmt"

	"terraform-provider-spectrumconductor/internal/remote"
)

// marker is a file on the host that exists from before the first write of a restart until the service runs again.
// It outlives a killed Terraform, which saves no state.
type marker struct {
	baseline
	// Files describes each file that the restart replaces, by name.
	Files map[string]fileHistory `json:"files"`
}

// fileHistory identifies the versions of one file.
type fileHistory struct {
	// Original is the checksum of the backup, or "" if the file did not exist.
	Original remote.Checksum `json:"original"`
	// Written lists the versions that differ from the original only by this provider's edits.
	Written []remote.Checksum `json:"written"`
}

// getChecksum returns "" for a file that does not exist.
func getChecksum(file remote.File) remote.Checksum {
	if !file.Exists {
		return ""
	}
	return remote.ComputeChecksum(file.Content)
}

func readMarker(ctx context.Context, host *remote.Host, paths workPaths) (*marker, error) {
	file, err := host.ReadFile(ctx, paths.getMarkerPath())
	if err != nil || !file.Exists {
		return nil, err
	}
	var result marker
	if json.Unmarshal(file.Content, &result) != nil {
		return nil, fmt.Errorf("%s records an unfinished restart, but it is corrupt. Make sure that the service is running, then delete that file", file.Path)
	}
	return &result, nil
}

func writeMarker(ctx context.Context, host *remote.Host, paths workPaths, content marker) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	// The checksums would let another user test guesses at a password in the files.
	return host.WriteTextFile(ctx, paths.getMarkerPath(), string(text)+"\n", 0o600)
}
