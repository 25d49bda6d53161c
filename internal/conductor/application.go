package conductor

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const applicationRunning = "RUNNING"

var (
	// queuedStates are in lifecycle order, so that an application that advances between two requests is in the second response.
	queuedStates   = []string{"SUBMITTED", "WAITING"}
	terminalStates = []string{"FINISHED", "FAILED", "KILLED"}
)

// Application is a running or queued Spark application.
type Application struct {
	// ID is empty until the driver has registered the application.
	ID, Name string
	// State is the state of the driver or, for an application without one, the state by which it was found.
	State                   string
	DriverID                string
	DurationMinutes         float64
	ExecutorCount, GPUSlots int
}

// filterSupport records how the server responds to one value of the state filter.
type filterSupport struct {
	isAccepted, isRejected atomic.Bool
}

// ListApplications returns the running and queued applications, which a stop of the group would terminate.
// It makes one request for each state, except for the states that the server has rejected as a filter.
func (c *Client) ListApplications(ctx context.Context, groupID string) ([]Application, error) {
	return c.queryAllStates(ctx, groupID, 1)
}

// PreviewApplications is ListApplications with concurrent requests. It can miss an application that starts at that moment,
// so it suits a plan's warning and not the check before a stop.
func (c *Client) PreviewApplications(ctx context.Context, groupID string) ([]Application, error) {
	return c.queryAllStates(ctx, groupID, len(queuedStates)+1)
}

func (c *Client) queryAllStates(ctx context.Context, groupID string, concurrency int) ([]Application, error) {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(concurrency)
	results := make([][]Application, len(queuedStates)+1)
	for i, state := range queuedStates {
		requests.Go(func() (err error) {
			results[i], err = c.queryQueuedApplications(ctx, groupID, state, &c.queuedFilters[i])
			return err
		})
	}
	requests.Go(func() (err error) {
		results[len(queuedStates)], err = c.queryApplications(ctx, groupID, applicationRunning, maxAttempts)
		return err
	})
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	return selectLiveApplications(slices.Concat(results...)), nil
}

// selectLiveApplications keeps the last record of each application, and drops those that have ended.
// A server that ignores the filter returns every application for every state.
func selectLiveApplications(applications []Application) []Application {
	live := []Application{}
	isListed := map[string]bool{}
	for _, application := range slices.Backward(applications) {
		key := cmp.Or(application.DriverID, application.ID)
		isDuplicate := key != "" && isListed[key]
		isListed[key] = true
		if !isDuplicate && !slices.Contains(terminalStates, application.State) {
			live = append(live, application)
		}
	}
	slices.Reverse(live)
	return live
}

// queryQueuedApplications returns no applications if the server rejects state as a filter.
// A rejection can have status 500, so it counts only if the same request fails again directly after another one succeeded.
func (c *Client) queryQueuedApplications(ctx context.Context, groupID, state string, support *filterSupport) ([]Application, error) {
	if support.isAccepted.Load() {
		return c.queryApplications(ctx, groupID, state, maxAttempts)
	}
	if support.isRejected.Load() {
		return nil, nil
	}
	applications, err := c.queryApplications(ctx, groupID, state, 1)
	if err != nil {
		if _, err := c.queryApplications(ctx, groupID, applicationRunning, maxAttempts); err != nil {
			return nil, err
		}
		applications, err = c.queryApplications(ctx, groupID, state, 2)
	}
	if isFilterRejection(err) {
		support.isRejected.Store(true)
		return nil, nil
	}
	if err == nil {
		support.isAccepted.Store(true)
	}
	return applications, err
}

func isFilterRejection(err error) bool {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok || apiErr.isUnprocessed {
		return false
	}
	isServerRejection := apiErr.Kind == ServerError && apiErr.Status == http.StatusInternalServerError
	return isServerRejection || (apiErr.Kind == ClientError && apiErr.Status >= http.StatusBadRequest)
}

type wireApplication struct {
	ID     wireValue `json:"applicationid"`
	Name   wireValue `json:"applicationname"`
	Driver struct {
		ID    wireValue `json:"id"`
		State wireValue `json:"state"`
	} `json:"driver"`
	DurationMinutes wireValue   `json:"apprunduration"`
	GPUSlots        wireValue   `json:"gpuslots"`
	Executors       []wireValue `json:"executors"`
}

func (c *Client) queryApplications(ctx context.Context, groupID, state string, attemptLimit uint) ([]Application, error) {
	var records []wireApplication
	err := c.executeRequest(ctx, request{
		method:       http.MethodGet,
		path:         buildGroupPath(groupID, "/applications"),
		query:        url.Values{"state": {state}},
		decode:       decodeArrayInto(&records),
		attemptLimit: attemptLimit,
	})
	if err != nil {
		return nil, err
	}
	applications := make([]Application, len(records))
	for i, record := range records {
		// A figure that the server omits is zero.
		durationMinutes, _ := strconv.ParseFloat(record.DurationMinutes.text, 64)
		gpuSlots, _ := strconv.Atoi(record.GPUSlots.text)
		applications[i] = Application{
			ID:              record.ID.text,
			Name:            cmp.Or(record.Name.text, record.ID.text, record.Driver.ID.text),
			State:           cmp.Or(strings.ToUpper(record.Driver.State.text), state),
			DriverID:        record.Driver.ID.text,
			DurationMinutes: durationMinutes,
			ExecutorCount:   len(record.Executors),
			GPUSlots:        gpuSlots,
		}
	}
	return applications, nil
}

// DescribeApplication returns the name of application as one line that contains no secret.
func (c *Client) DescribeApplication(application Application) string {
	return c.sanitizeMessage(application.Name)
}
