package conductor_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// callConcurrently makes 500 concurrent calls, and requires the error kind from each.
func callConcurrently(t *testing.T, client *conductor.Client, kind conductor.ErrorKind, parts ...string) {
	t.Helper()
	errs := make([]error, 500)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { _, errs[i] = client.GetVersion(t.Context()) })
	}
	callers.Wait()
	for _, err := range errs {
		requireKind(t, err, kind, parts...)
		if t.Failed() {
			return
		}
	}
}

func TestWrongCredentialsWith500CallersMakeOneRequest(t *testing.T) {
	for variable, config := range map[string]conductor.Config{
		"SPECTRUMCONDUCTOR_PASSWORD": {Username: simulator.Username, Password: "mistyped"},
		"SPECTRUMCONDUCTOR_TOKEN":    {Token: "mistyped"},
	} {
		runWithSimulator(t, config, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
			callConcurrently(t, client, conductor.Unauthorized, variable)
			time.Sleep(time.Hour)
			callConcurrently(t, client, conductor.Unauthorized)
			if calls := len(cluster.ListCalls()); calls != 1 {
				t.Errorf("%d requests", calls)
			}
		})
	}
}

func TestUnreachableServerIsNotTriedByEveryCaller(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		cluster.InjectFaults(func(simulator.Call) simulator.Fault { return simulator.RefuseConnection })
		callConcurrently(t, client, conductor.Unreachable, "Cannot connect to first.test", "failover_endpoints")
		if calls := len(cluster.ListCalls()); calls != 4*2 {
			t.Errorf("%d requests, expected four to each host", calls)
		}
		cluster.InjectFaults(nil)
		time.Sleep(time.Minute)
		callConcurrently(t, client, 0)
	})
}

func TestExpiredLogonIsRenewedOnceForAllCallers(t *testing.T) {
	runWithSimulator(t, tokenConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		callConcurrently(t, client, 0)
		injectFaultOnce(cluster, simulator.OpVersion, simulator.ExpireLogon)
		callConcurrently(t, client, 0)
		if logons := cluster.CountCalls(simulator.OpLogon); logons != 2 {
			t.Errorf("%d logons", logons)
		}
	})
}

func TestWriteWhoseLogonFailedHadNoEffect(t *testing.T) {
	runWithSimulator(t, tokenConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
		injectFaultOnce(cluster, simulator.OpLogon, simulator.DropResponse)
		if err := client.StartGroup(t.Context(), id); !conductor.HadNoEffect(err) || cluster.ListWrites("") != nil {
			t.Errorf("got %v after the writes %v", err, cluster.ListWrites(""))
		}
	})
}

func TestViewerKeepsReadingAfterARejectedWrite(t *testing.T) {
	viewer := conductor.Config{Username: simulator.Viewer, Password: simulator.Password}
	runWithSimulator(t, viewer, func(t *testing.T, client *conductor.Client, _ *simulator.Simulator, id string) {
		for range 2 {
			requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)
			requireKind(t, client.StartGroup(t.Context(), id), conductor.Forbidden, "Instance Groups Configure", "EGO Services Control")
		}
	})
}

func TestCredentialsThatHaveWorkedSurviveATemporaryRejection(t *testing.T) {
	for name, config := range map[string]conductor.Config{"password": passwordConfig, "token": tokenConfig} {
		t.Run(name, func(t *testing.T) {
			runWithSimulator(t, config, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
				callConcurrently(t, client, 0)
				for _, rejectionPeriod := range []time.Duration{time.Millisecond, 20 * time.Second, 20 * time.Second} {
					rejectCredentialsUntil(cluster, time.Now().Add(rejectionPeriod))
					callConcurrently(t, client, 0)
				}
				rejectCredentialsUntil(cluster, time.Now().Add(time.Second))
				requireKind(t, client.StartGroup(t.Context(), id), 0)
			})
		})
	}
}

func rejectCredentialsUntil(cluster *simulator.Simulator, end time.Time) {
	cluster.InjectFaults(func(simulator.Call) simulator.Fault {
		if time.Now().Before(end) {
			return simulator.RejectCredentials
		}
		return simulator.NoFault
	})
}

func TestRevokedCredentialsGetThreeSpacedRetriesInTotal(t *testing.T) {
	for op, config := range map[simulator.Op]conductor.Config{simulator.OpVersion: passwordConfig, simulator.OpLogon: tokenConfig} {
		t.Run(string(op), func(t *testing.T) {
			runWithSimulator(t, config, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
				callConcurrently(t, client, 0)
				startTime := time.Now()
				rejectCredentialsUntil(cluster, startTime.Add(24*time.Hour))
				callConcurrently(t, client, conductor.Unauthorized, "worked earlier")
				time.Sleep(time.Hour)
				callConcurrently(t, client, conductor.Unauthorized)
				var retryTimes []time.Duration
				for _, call := range cluster.ListCalls() {
					if call.Op == op && call.At.After(startTime) {
						retryTimes = append(retryTimes, call.At.Sub(startTime))
					}
				}
				if !slices.Equal(retryTimes, []time.Duration{time.Second, 6 * time.Second, 26 * time.Second}) {
					t.Errorf("retried at %v", retryTimes)
				}
				if logonCount := cluster.CountCalls(simulator.OpLogon); logonCount > 5 {
					t.Errorf("%d logons", logonCount)
				}
			})
		})
	}
}

func TestExpiredSessionInAnyFormGetsOneNewLogon(t *testing.T) {
	for _, variant := range []simulator.Variant{simulator.Expiry401, simulator.Expiry403, simulator.Expiry302, simulator.ExpirySignInPage} {
		t.Run(string(variant), func(t *testing.T) {
			cluster := simulator.New(simulator.Options{Dialect: simulator.Dialect{variant}})
			id := cluster.AddGroup(simulator.Group{Name: "etl", State: simulator.StateReady})
			client := newInProcessClient(t, tokenConfig, cluster)
			requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)
			injectFaultOnce(cluster, simulator.OpStart, simulator.ExpireLogon)
			requireKind(t, client.StartGroup(t.Context(), id), 0)
			if state, logonCount := cluster.GetGroup("etl").State, cluster.CountCalls(simulator.OpLogon); state != simulator.StateStarted || logonCount != 2 {
				t.Errorf("the group is %s after %d logons", state, logonCount)
			}
		})
	}
}

func TestForbiddenCallDoesNotBlockOtherCalls(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, _ string) {
		injectFaultOnce(cluster, simulator.OpPorts, simulator.Forbid)
		for range 3 {
			requireKind(t, getError(client.ListUsedPorts(t.Context())), conductor.Forbidden)
		}
		callConcurrently(t, client, 0)
		if count := cluster.CountCalls(simulator.OpPorts); count != 1 {
			t.Errorf("%d requests while the 403 could mean a wrong password", count)
		}
	})
}

func TestCancellationEndsTheWaitForARetry(t *testing.T) {
	runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
		callConcurrently(t, client, 0)
		rejectCredentialsUntil(cluster, time.Now().Add(3*time.Second))
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		if err := client.StartGroup(ctx, id); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		requireKind(t, client.StartGroup(t.Context(), id), 0)
	})
}
