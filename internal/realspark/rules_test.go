//go:build realspark

package realspark

import (
	"strings"
	"testing"
)

const withDynamicAllocation = "dynamicAllocation.enabled=true;shuffle.service.enabled=true;"

// ruleCases test both sides of the boundary of each rule that a context enforces. Keys are written without "spark.".
var ruleCases = []string{
	"executor.memory=450m", "executor.memory=460799k", "executor.memory=200m;memory.useLegacyMode=true",
	"task.cpus=4;executor.cores=4", "task.cpus=4;executor.cores=3", "task.cpus=4",
	withDynamicAllocation + "task.cpus=4", withDynamicAllocation + "task.cpus=4;executor.cores=3",
	"executor.extraJavaOptions=-Da=-Xmx", "executor.extraJavaOptions=-Dsparkle=1", "executor.extraJavaOptions=-Xms1g",
	"executor.defaultJavaOptions=-Xmx1g", "executor.defaultJavaOptions=-Dspark.a=1",
	"executor.heartbeatInterval=5min;network.timeout=300", "executor.heartbeatInterval=299999;network.timeout=300",
	"executor.heartbeatInterval=300s;network.timeout=300999ms", "network.timeout=59999ms", "network.timeout=45s;network.timeoutInterval=45000",
	"network.timeout=9223372036", "network.timeout=9223372037", "network.timeout=45s;storage.blockManagerSlaveTimeoutMs=60s",
	"storage.blockManagerHeartbeatTimeoutMs=59s",
	"memory.offHeap.enabled=true", "memory.offHeap.enabled=true;memory.offHeap.size=1m", "memory.offHeap.enabled=true;memory.offHeap.size=1048575",
	"memory.offHeap.size=-1",
	"dynamicAllocation.enabled=true", "dynamicAllocation.enabled=true;dynamicAllocation.shuffleTracking.enabled=true",
	"dynamicAllocation.enabled=true;dynamicAllocation.shuffleTracking.enabled=false;decommission.enabled=true;storage.decommission.shuffleBlocks.enabled=true",
	"dynamicAllocation.enabled=true;dynamicAllocation.shuffleTracking.enabled=false;storage.decommission.shuffleBlocks.enabled=true",
	withDynamicAllocation + "dynamicAllocation.minExecutors=3;dynamicAllocation.maxExecutors=3",
	withDynamicAllocation + "dynamicAllocation.minExecutors=4;dynamicAllocation.maxExecutors=3",
	withDynamicAllocation + "dynamicAllocation.maxExecutors=-1",
	withDynamicAllocation + "dynamicAllocation.executorAllocationRatio=1.01",
	withDynamicAllocation + "dynamicAllocation.executorAllocationRatio=0.01",
	withDynamicAllocation + "dynamicAllocation.schedulerBacklogTimeout=999ms",
	withDynamicAllocation + "dynamicAllocation.sustainedSchedulerBacklogTimeout=0",
	withDynamicAllocation + "dynamicAllocation.executorIdleTimeout=0",
	withDynamicAllocation + "dynamicAllocation.executorIdleTimeout=-1",
	withDynamicAllocation + "dynamicAllocation.cachedExecutorIdleTimeout=-1",
	"dynamicAllocation.maxExecutors=0",
	"memory.fraction=0", "memory.fraction=0.01", "memory.fraction=-0.1", "memory.storageFraction=1", "memory.storageFraction=0",
	"storage.unrollFraction=1.5", "shuffle.safetyFraction=-1", "storage.safetyFraction=2",
	"authenticate.enableSaslEncryption=true", "network.crypto.enabled=true;authenticate=false", "authenticate=true",
	"rpc.message.maxSize=2047", "rpc.message.maxSize=2048",
	"kryoserializer.buffer.max=2047m", "kryoserializer.buffer.max=2048m", "kryoserializer.buffer=2g",
	"scheduler.mode=fair", "scheduler.mode=NONE", "serializer=KryoSerializer", "submit.deployMode=Client",
	"task.resource.gpu.amount=2;executor.resource.gpu.amount=2", "task.resource.gpu.amount=2;executor.resource.gpu.amount=1",
	"task.resource.gpu.amount=0.5;executor.resource.gpu.amount=1", "task.resource.gpu.amount=0.5",
	"ui.port=65535", "driver.port=65536", "driver.port=80", "rpc.askTimeout=1.5s",
}

func TestRulesRejectExactlyWhatARealContextRejects(t *testing.T) {
	var cases []string
	for _, ruleCase := range ruleCases {
		cases = append(cases, "spark."+strings.ReplaceAll(ruleCase, ";", ";spark."))
	}
	for _, version := range Versions {
		t.Run(version, func(t *testing.T) {
			results := runJavaProbe(t, version, "Contexts", "", cases...)
			if len(results) != len(cases) {
				t.Fatalf("%d results for %d cases: %q", len(results), len(cases), results)
			}
			started := 0
			for i, entries := range cases {
				settings := map[string]string{}
				for entry := range strings.SplitSeq(entries, ";") {
					key, value, _ := strings.Cut(entry, "=")
					settings[key] = value
				}
				if results[i] == "started" {
					started++
				}
				if problems := listErrors(t, version, settings); (results[i] == "started") != (len(problems) == 0) {
					t.Errorf("%s\nSpark: %s\nprovider: %v", entries, results[i], problems)
				}
			}
			t.Logf("%d combinations, of which %d start", len(cases), started)
		})
	}
}
