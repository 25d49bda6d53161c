package eventlog

import (
	"context"
	"fmt"
	"io"
	"os"
)

type applicationResponse struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Attempts []struct {
		AttemptID    string `json:"attemptId"`
		StartTime    int64  `json:"startTimeEpoch"`
		IsCompleted  bool   `json:"completed"`
		SparkVersion string `json:"appSparkVersion"`
	} `json:"attempts"`
}

// MeasureHistory downloads logs from a history server. Its other resources need a replay, and have no cache for a default log.
func (c *Client) MeasureHistory(ctx context.Context, query Query) (*Measurement, error) {
	attempts := []attempt{{applicationID: query.ApplicationID, attemptID: query.AttemptID}}
	if query.ApplicationID == "" {
		applications, err := getJSON[[]applicationResponse](ctx, c, c.buildURL())
		if err != nil {
			return nil, err
		}
		attempts, err = query.selectAttempts(listAttempts(applications), c.baseURL.String())
		if err != nil {
			return nil, err
		}
	}
	return measureRuns(attempts, func(selected attempt) (*Measurement, error) {
		return c.measureDownload(ctx, selected, query)
	})
}

// listAttempts omits an attempt whose IDs cannot be path segments.
func listAttempts(applications []applicationResponse) []attempt {
	var attempts []attempt
	for _, application := range applications {
		for _, listed := range application.Attempts {
			isAttemptIDValid := listed.AttemptID == "" || IsValidID(listed.AttemptID)
			if IsValidID(application.ID) && isAttemptIDValid {
				attempts = append(attempts, attempt{
					applicationID:   application.ID,
					attemptID:       listed.AttemptID,
					applicationName: application.Name,
					startTime:       listed.StartTime,
					isCompleted:     listed.IsCompleted,
				})
			}
		}
	}
	return attempts
}

// measureDownload stores the archive in a private temporary file, because a zip's index is at its end.
func (c *Client) measureDownload(ctx context.Context, selected attempt, query Query) (*Measurement, error) {
	file, err := os.CreateTemp("", "spark-event-log-*.zip")
	if err != nil {
		return nil, fmt.Errorf("creating a temporary file for the download: %w", err)
	}
	// The log contains secrets. Unlinked, it does not survive a killed process; Windows cannot unlink an open file.
	if os.Remove(file.Name()) != nil {
		defer os.Remove(file.Name())
	}
	defer file.Close()

	address := c.buildURL(selected.applicationID, selected.attemptID, "logs")
	var sizeBytes int64
	err = c.readResource(ctx, address, func(body io.Reader) error {
		sizeBytes, err = io.Copy(file, io.LimitReader(body, maxLogBytes+1))
		if sizeBytes > maxLogBytes {
			return newSizeLimitError("the download", maxLogBytes)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Without an attempt ID, the archive contains every attempt, of which the latest is selected.
	return measureArchive(ctx, file, sizeBytes, address.String(), Query{MatchRDDName: query.MatchRDDName})
}
