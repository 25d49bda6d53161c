package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// The states of an application. A stop terminates applications in every state except ApplicationFinished.
const (
	ApplicationSubmitted = "SUBMITTED"
	ApplicationWaiting   = "WAITING"
	ApplicationRunning   = "RUNNING"
	ApplicationFinished  = "FINISHED"
)

// Application is a Spark application.
type Application struct {
	Name string
	// State is ApplicationRunning if it is empty.
	State     string
	StartTime time.Time
	// Duration is zero for an application that runs until its group stops.
	Duration                time.Duration
	ExecutorCount, GPUSlots int
}

// SubmitApplication starts an application that runs for duration or, if that is zero, until the group stops.
func (s *Simulator) SubmitApplication(groupName, applicationName string, duration time.Duration) bool {
	return s.AddApplication(groupName, Application{Name: applicationName, Duration: duration})
}

// AddApplication adds an application in any state. It reports whether the group exists.
func (s *Simulator) AddApplication(groupName string, application Application) bool {
	if application.StartTime.IsZero() {
		application.StartTime = time.Now()
	}
	return s.EditGroup(groupName, func(g *Group) { g.Applications = append(g.Applications, application) })
}

func (s *Simulator) listApplications(g *group, r apiRequest) response {
	filter := r.URL.Query().Get("state")
	if s.options.Dialect.HasVariant(FilterRunningOnly) && filter != ApplicationRunning {
		return s.rejectRequest("The value of the state parameter is not valid.")
	}
	isFiltered := filter != "" && !s.options.Dialect.HasVariant(FilterIgnored)
	records := []jsonObject{}
	for i, application := range g.Applications {
		state := cmp.Or(application.State, ApplicationRunning)
		if isFiltered && state != filter {
			continue
		}
		executors := []map[string]string{}
		for index := range application.ExecutorCount {
			executors = append(executors, map[string]string{"id": fmt.Sprintf("%d-%s", index, g.ID)})
		}
		records = append(records, jsonObject{
			"applicationid":   mustMarshal(fmt.Sprintf("app-%04d", i+1)),
			"applicationname": mustMarshal(application.Name),
			"driver":          mustMarshal(map[string]string{"id": fmt.Sprintf("driver-%04d", i+1), "state": state}),
			"apprunduration":  mustMarshal(time.Since(application.StartTime).Minutes()),
			"gpuslots":        mustMarshal(application.GPUSlots),
			"executors":       mustMarshal(executors),
		})
	}
	return newJSONResponse(http.StatusOK, records)
}
