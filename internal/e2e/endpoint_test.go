package e2e

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// useEndpoint serves cluster at a new address, and points the provider at it.
func (f *fixture) useEndpoint(cluster *simulator.Simulator) {
	f.t.Helper()
	server, err := simulator.StartServer(cluster, 0, "")
	requireNoError(f.t, err)
	f.t.Cleanup(server.Close)
	f.setEnv(server.ListEnvVars()...)
}

func TestAccEndpointOfAnotherClusterIsRejected(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t)
		f.writeConfig(kind.formatResource(f.prepareGroup(kind), formatMemory("4g")))
		f.runApply()
		id := f.requireGroup(groupName).ID

		otherCluster := simulator.New(simulator.Options{Delays: defaultDelays})
		// Every simulator assigns the same sequence of ids, so the first is discarded.
		otherCluster.AddGroup(simulator.Group{Name: "discarded"})
		otherCluster.DeleteGroup("discarded")
		if kind == sparkConfig {
			otherCluster.AddGroup(simulator.Group{Name: groupName, Saved: consoleSettings})
		}
		f.useEndpoint(otherCluster)
		for _, flags := range [][]string{nil, {"-refresh-only"}, {"-destroy"}} {
			f.assertContains(f.runFailingApply(flags...), f.server.URL)
			f.assertContains(f.readFile(stateFile), id)
		}
		if writes := otherCluster.ListWrites(""); len(writes) > 0 {
			t.Errorf("the other cluster received the writes %v", writes)
		}

		// A new address of the original cluster is accepted.
		f.useEndpoint(f.Simulator)
		f.assertEmptyPlan()
	})
}
