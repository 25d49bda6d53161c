package onboarding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// Notebook identifies one user's notebook on a group.
type Notebook struct {
	GroupID, Username string
	Type              conductor.NotebookType
	// ServiceName distinguishes a user's notebooks of different types. If it is empty, any notebook of the user matches.
	ServiceName string
	// EarlierServiceNames are the notebooks that the user had before CreateNotebook, which never match.
	EarlierServiceNames []string
}

// FormatID returns the import identifier of the notebook.
func (n Notebook) FormatID() string {
	return n.GroupID + "/" + n.Username + "/" + n.Type.Name + "/" + n.Type.Version
}

func (n Notebook) matchesRecord(record conductor.UserNotebook) bool {
	isEarlier := slices.Contains(n.EarlierServiceNames, record.ServiceName)
	return record.Username == n.Username && !isEarlier && (n.ServiceName == "" || record.ServiceName == n.ServiceName)
}

func (m *Manager) getNotebookList(groupID string) *sharedList[conductor.UserNotebook] {
	return m.notebooks.getOrCreate(groupID, func() *sharedList[conductor.UserNotebook] {
		return newSharedList(func(ctx context.Context) ([]conductor.UserNotebook, error) {
			records, err := m.client.ListUserNotebooks(ctx, groupID)
			// A group that does not exist has no notebooks.
			if conductor.GetErrorKind(err) == conductor.NotFound {
				return nil, nil
			}
			return records, err
		})
	})
}

func (m *Manager) listMatchingRecords(ctx context.Context, notebook Notebook) ([]conductor.UserNotebook, error) {
	records, err := m.getNotebookList(notebook.GroupID).listCurrentItems(ctx)
	return filterItems(records, notebook.matchesRecord), err
}

// RefreshNotebook reports whether the notebook exists, and sets its ServiceName if the user has exactly one notebook.
// The notebooks of a group that is not started are assumed to exist, because the server may not list them.
func (m *Manager) RefreshNotebook(ctx context.Context, notebook *Notebook) (exists bool, err error) {
	list := m.getNotebookList(notebook.GroupID)
	snapshot := list.getSnapshot(ctx, noMinimumTime)
	found := filterItems(snapshot.items, notebook.matchesRecord)
	if len(found) == 0 {
		group, err := m.groups.GetGroupByID(ctx, notebook.GroupID)
		if err != nil || group == nil {
			return false, err
		}
		if group.State != conductor.StateStarted {
			return true, nil
		}
		if found, err = list.findItems(ctx, noMinimumTime, notebook.matchesRecord); err != nil {
			return false, err
		}
	}
	if len(found) == 1 {
		notebook.ServiceName = found[0].ServiceName
	}
	return len(found) > 0, nil
}

func (m *Manager) lockUser(ctx context.Context, notebook Notebook) (unlock func(), err error) {
	lock := m.userLocks.getOrCreate(notebook.GroupID+"/"+notebook.Username, func() *semaphore.Weighted { return semaphore.NewWeighted(1) })
	return func() { lock.Release(1) }, rollout.AcquireSemaphore(ctx, lock)
}

// FindUnfinishedNotebook reports whether a creation that failed in an earlier run has created the notebook, and sets its ServiceName.
func (m *Manager) FindUnfinishedNotebook(ctx context.Context, notebook *Notebook) (bool, error) {
	found, err := m.getNotebookList(notebook.GroupID).findItems(ctx, time.Now(), notebook.matchesRecord)
	if len(found) == 1 {
		notebook.ServiceName = found[0].ServiceName
	}
	return len(found) > 0, err
}

// CreateNotebook creates the notebook and sets its ServiceName.
// After an error, mayExist reports whether this call can have created it, and EarlierServiceNames identifies it later.
func (m *Manager) CreateNotebook(ctx context.Context, notebook *Notebook) (mayExist bool, err error) {
	unlock, err := m.lockUser(ctx, *notebook)
	if err != nil {
		return false, err
	}
	defer unlock()
	existing, err := m.listMatchingRecords(ctx, *notebook)
	if err != nil {
		return false, err
	}
	for _, record := range existing {
		notebook.EarlierServiceNames = append(notebook.EarlierServiceNames, record.ServiceName)
	}
	var created []conductor.UserNotebook
	isCreated := func(ctx context.Context) (bool, error) {
		var err error
		created, err = m.listMatchingRecords(ctx, *notebook)
		return len(created) > 0, err
	}
	err = confirmWrite(ctx, m.client.CreateUserNotebook(ctx, notebook.GroupID, notebook.Username, notebook.Type), isCreated)
	mayExist = err == nil || mayHaveExecuted(err)
	if err == nil {
		err = waitForNewRecord(ctx, isCreated, len(existing) > 0)
	}
	if err != nil {
		isIgnoredDuplicate := len(existing) > 0 && errors.Is(err, errNotebookNotListed)
		return mayExist && !isIgnoredDuplicate, addCreationAdvice(err, *notebook, len(existing) > 0)
	}
	if len(created) == 1 {
		notebook.ServiceName = created[0].ServiceName
	}
	return true, nil
}

var errNotebookNotListed = errors.New("Conductor accepted the request, but lists no new notebook for the user")

// waitForNewRecord waits for an accepted creation. If canBeDuplicate is true, the server may have ignored the request.
func waitForNewRecord(ctx context.Context, isCreated func(context.Context) (bool, error), canBeDuplicate bool) error {
	limit := rollout.OutageTimeout
	if canBeDuplicate {
		limit = settlingPeriod
	}
	deadline := time.Now().Add(limit)
	return waitUntil(ctx, "the notebook to be listed", func(ctx context.Context) (bool, error) {
		isLastCheck := time.Now().After(deadline)
		isDone, err := isCreated(ctx)
		if err == nil && !isDone && isLastCheck {
			return false, errNotebookNotListed
		}
		return isDone, err
	})
}

func addCreationAdvice(err error, notebook Notebook, hasOtherNotebooks bool) error {
	kind := conductor.GetErrorKind(err)
	canBeRejection := kind == conductor.ClientError || kind == conductor.ServerError || kind == conductor.NotFound || kind == 0
	switch {
	case !canBeRejection:
		return err
	case hasOtherNotebooks:
		return fmt.Errorf("%w\n\nThe user already has a notebook on the group. If it is of this type, import it with the id %q", err, notebook.FormatID())
	}
	return fmt.Errorf("%w\n\nThe user must exist, and the group must be started and have this notebook and version in its notebooks", err)
}

// DeleteNotebook removes the notebook. A notebook that does not exist is no error.
func (m *Manager) DeleteNotebook(ctx context.Context, notebook Notebook) error {
	unlock, err := m.lockUser(ctx, notebook)
	if err != nil {
		return err
	}
	defer unlock()
	// The list does not decide whether to send the request, because it may omit the notebooks of a stopped group.
	existing, err := m.listMatchingRecords(ctx, notebook)
	if err != nil && !conductor.HadNoEffect(err) {
		return err
	}
	isRemoved := func(ctx context.Context) (bool, error) {
		records, err := m.listMatchingRecords(ctx, notebook)
		return err == nil && len(records) < max(1, len(existing)), err
	}
	writeErr := m.client.DeleteUserNotebook(ctx, notebook.GroupID, notebook.Username, notebook.Type)
	if writeErr == nil {
		return waitUntil(ctx, "the removal", isRemoved)
	}
	if len(existing) > 0 && confirmWrite(ctx, writeErr, isRemoved) != nil {
		return writeErr
	}
	if isAbsent, err := m.isNotebookAbsent(ctx, notebook, len(existing)); err != nil || !isAbsent {
		return writeErr
	}
	return nil
}

// isNotebookAbsent confirms that the group was removed, or that it is started and lists fewer matching notebooks than previousCount or none.
func (m *Manager) isNotebookAbsent(ctx context.Context, notebook Notebook, previousCount int) (bool, error) {
	found, err := m.getNotebookList(notebook.GroupID).findItems(ctx, time.Now(), notebook.matchesRecord)
	if err != nil || len(found) > 0 {
		return len(found) < previousCount, err
	}
	group, err := m.client.GetGroupByID(ctx, notebook.GroupID)
	return group == nil || group.State == conductor.StateStarted, err
}
