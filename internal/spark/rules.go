package spark

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	executorCores     = "spark.executor.cores"
	executorInstances = "spark.executor.instances"
	taskCPUs          = "spark.task.cpus"
	maxCores          = "spark.cores.max"

	networkTimeout    = "spark.network.timeout"
	heartbeatInterval = "spark.executor.heartbeatInterval"
	timeoutInterval   = "spark.network.timeoutInterval"
	heartbeatTimeout  = "spark.storage.blockManagerHeartbeatTimeoutMs"
	slaveTimeout      = "spark.storage.blockManagerSlaveTimeoutMs"

	dynamicAllocation = "spark.dynamicAllocation.enabled"
	minExecutors      = "spark.dynamicAllocation.minExecutors"
	maxExecutors      = "spark.dynamicAllocation.maxExecutors"
	shuffleTracking   = "spark.dynamicAllocation.shuffleTracking.enabled"
	shuffleService    = "spark.shuffle.service.enabled"

	authenticateKey = "spark.authenticate"
	sharedSecret    = "spark.authenticate.secret"

	startupFailureNote = " No application would start."
)

var sparkRules = slices.Concat(memoryRules, listJavaOptionRules(), []rule{
	{[]string{taskCPUs, executorCores, dynamicAllocation}, checkTaskCPUs},
	{[]string{maxCores, executorCores}, checkMaxCores},
	{[]string{executorInstances, dynamicAllocation}, checkExecutorInstances},
	{[]string{heartbeatInterval, networkTimeout}, checkHeartbeatInterval},
	{[]string{timeoutInterval, heartbeatTimeout, slaveTimeout, networkTimeout}, checkTimeoutInterval},
	{[]string{minExecutors, maxExecutors, dynamicAllocation}, checkExecutorLimits},
	{[]string{dynamicAllocation, shuffleService, shuffleTracking}, checkShuffleService},
	newDynamicAllocationRangeRule(minExecutors, "0.."),
	newDynamicAllocationRangeRule(maxExecutors, "1.."),
	newDynamicAllocationRangeRule("spark.dynamicAllocation.executorAllocationRatio", "5e-324..1"),
	newDynamicAllocationRangeRule("spark.dynamicAllocation.schedulerBacklogTimeout", "1.."),
	newDynamicAllocationRangeRule("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", "1.."),
	newDynamicAllocationRangeRule("spark.dynamicAllocation.executorIdleTimeout", "0.."),
	newDynamicAllocationRangeRule("spark.dynamicAllocation.cachedExecutorIdleTimeout", "0.."),
	newEncryptionRule("spark.network.crypto.enabled"),
	newEncryptionRule("spark.authenticate.enableSaslEncryption"),
})

var (
	standaloneRules = append(slices.Clip(sparkRules), rule{[]string{authenticateKey}, checkAuthenticationSecret})
	groupRules      = slices.Concat(sparkRules, conductorRules)
)

func listRules(conf Conf) []rule {
	rules := slices.Clip(groupRules)
	if conf.Standalone {
		rules = slices.Clip(standaloneRules)
	}
	return appendResourceRules(appendResourceRules(rules, conf.Settings), conf.RestoredValues)
}

// appendResourceRules appends a rule for each custom resource that settings requests.
func appendResourceRules(rules []rule, settings map[string]string) []rule {
	for key := range settings {
		for _, prefix := range []string{taskResource, executorResource} {
			if amount, found := strings.CutPrefix(key, prefix); found && strings.HasSuffix(amount, ".amount") {
				rules = append(rules, newTaskResourceRule(amount))
			}
		}
	}
	return rules
}

func checkTaskCPUs(c *ruleContext) *violation {
	const summary = "A task needs more cores than an executor has"
	const fix = " Raise " + executorCores + " or lower " + taskCPUs + "."
	cpus := c.getNumberOrNaN(taskCPUs)
	hasExecutorCores := c.isSet(executorCores)
	if !(cpus > c.getNumber(executorCores, 1)) {
		return nil
	}
	comparison := c.formatSetting(taskCPUs, "") + " is above " + c.formatSetting(executorCores, "1") + "."
	isCheckedByContext := hasExecutorCores && c.version.IsAtLeast(3, 0)
	isCheckedByDynamicAllocation := hasExecutorCores || c.isVersionBefore(Version{3, 0, 0})
	switch {
	case isCheckedByContext, isCheckedByDynamicAllocation && c.isEnabled(dynamicAllocation, false):
		return newError(summary, comparison+startupFailureNote+fix)
	case hasExecutorCores:
		return newWarning(summary, comparison+" Spark 3 rejects that, and Spark 2 may never run a task."+fix)
	}
	return nil
}

func checkMaxCores(c *ruleContext) *violation {
	if !(c.getNumberOrNaN(maxCores) < c.getNumberOrNaN(executorCores)) {
		return nil
	}
	const summary = "An executor needs more cores than an application may have"
	const fix = " Raise " + maxCores + " or lower " + executorCores + "."
	comparison := c.formatSetting(maxCores, "") + " is below " + c.formatSetting(executorCores, "")
	if !c.conf.Standalone {
		return newWarning(summary, comparison+", so wherever that limit applies, an application gets no executor."+fix)
	}
	return newError(summary, comparison+", so an application would wait forever for an executor."+fix)
}

func checkExecutorInstances(c *ruleContext) *violation {
	if c.getNumberOrNaN(executorInstances) != 0 || !c.isVersionBefore(Version{3, 0, 0}) && c.isEnabled(dynamicAllocation, false) {
		return nil
	}
	return newError("Invalid number for "+executorInstances, "spark-submit rejects 0, except under dynamic allocation from Spark 3.0. Use at least 1, or remove it.")
}

func checkHeartbeatInterval(c *ruleContext) *violation {
	if c.getNumber(heartbeatInterval, 10_000) < 1000*c.getNumber(networkTimeout, 120) {
		return nil
	}
	return newError("The heartbeat interval is not below the network timeout",
		c.formatSetting(heartbeatInterval, "10s")+" must be below "+c.formatSetting(networkTimeout, "120s")+"."+startupFailureNote+" Lower the first or raise the second.")
}

func checkTimeoutInterval(c *ruleContext) *violation {
	if !c.version.IsAtLeast(3, 0) {
		return nil
	}
	key, millisecondsPerUnit := networkTimeout, 1000.0
	if c.isSet(heartbeatTimeout) && c.version.IsAtLeast(3, 1) {
		key, millisecondsPerUnit = heartbeatTimeout, 1
	} else if c.isSet(slaveTimeout) {
		key, millisecondsPerUnit = slaveTimeout, 1
	}
	if c.getNumber(timeoutInterval, 60_000) <= millisecondsPerUnit*c.getNumber(key, 120) {
		return nil
	}
	return newError("The timeout is shorter than the interval that checks it", "From Spark 3.0, "+c.formatSetting(timeoutInterval, "60s")+
		" must not be above "+c.formatSetting(key, "120s")+"."+startupFailureNote+" Lower the first or raise the second.")
}

func checkExecutorLimits(c *ruleContext) *violation {
	maxCount := c.getNumberOrNaN(maxExecutors)
	if !(maxCount > 0 && c.getNumberOrNaN(minExecutors) > maxCount) || !c.isEnabled(dynamicAllocation, false) {
		return nil
	}
	return newError("Dynamic allocation's minimum is above its maximum",
		c.formatSetting(minExecutors, "")+" is above "+c.formatSetting(maxExecutors, "")+"."+startupFailureNote+" Lower the first or raise the second.")
}

// newDynamicAllocationRangeRule returns the rule for a range that Spark enforces only under dynamic allocation.
func newDynamicAllocationRangeRule(key, limits string) rule {
	ranges := parseRanges(limits)
	return rule{[]string{key, dynamicAllocation}, func(c *ruleContext) *violation {
		number := c.getNumberOrNaN(key)
		if math.IsNaN(number) || ranges.containsNumber(number) || !c.isEnabled(dynamicAllocation, false) {
			return nil
		}
		s := getCatalogue().settings[key]
		d := s.definitions[0]
		// Later registries enforce some of these themselves, and that is reported with the value.
		_, _, err := s.parseValue(c.getText(key), getCatalogue().findNearestReleases(c.version))
		if err != nil && c.isNamed(key) {
			return nil
		}
		return newError("Invalid "+d.getTypeName()+" for "+key, c.formatSetting(key, "")+" is out of range for dynamic allocation."+startupFailureNote+
			" Use "+ranges.formatLimits(d.getUnitSuffix())+".")
	}}
}

func checkShuffleService(c *ruleContext) *violation {
	if !c.isEnabled(dynamicAllocation, false) || c.isEnabled(shuffleService, false) {
		return nil
	}
	fix := " Set " + shuffleService + " to true."
	if !c.isVersionBefore(Version{3, 0, 0}) {
		// Tracking is on by default from 3.4. Decommissioning and a shuffle plugin can replace it.
		migratesBlocks := !c.isVersionBefore(Version{3, 1, 0}) && c.mayBeEnabled("spark.decommission.enabled") && c.mayBeEnabled("spark.storage.decommission.shuffleBlocks.enabled")
		hasPlugin := !c.isVersionBefore(Version{3, 5, 0}) && c.isSet("spark.shuffle.sort.io.plugin.class")
		if migratesBlocks || hasPlugin || c.isEnabled(shuffleTracking, !c.isVersionBefore(Version{3, 4, 0})) {
			return nil
		}
		fix = " Set " + shuffleService + " or " + shuffleTracking + " to true."
	}
	return newError("Dynamic allocation needs the shuffle service", "The shuffle files of each executor that it removes would be lost."+startupFailureNote+fix)
}

func newEncryptionRule(key string) rule {
	return rule{[]string{key, authenticateKey}, func(c *ruleContext) *violation {
		if !c.isEnabled(key, false) || c.isEnabled(authenticateKey, false) {
			return nil
		}
		return newError("Encryption needs authentication", key+" is true and "+authenticateKey+" is not."+startupFailureNote+" Set "+authenticateKey+" to true.")
	}}
}

func checkAuthenticationSecret(c *ruleContext) *violation {
	if !c.isEnabled(authenticateKey, false) || c.isSet(sharedSecret+".file") || c.getText(sharedSecret) != "" {
		return nil
	}
	return newError("Authentication needs a secret", "Standalone Spark starts no application without "+sharedSecret+
		". Set that outside Terraform, and list "+authenticateKey+" in unchecked_keys.")
}

const (
	taskResource     = "spark.task.resource."
	executorResource = "spark.executor.resource."
)

// newTaskResourceRule returns the rule for one resource's amount, such as "gpu.amount".
func newTaskResourceRule(amount string) rule {
	taskKey, executorKey := taskResource+amount, executorResource+amount
	return rule{[]string{taskKey, executorKey}, func(c *ruleContext) *violation {
		required, _ := parseDouble(c.getText(taskKey))
		if !c.version.IsAtLeast(3, 0) || !(required > 0) {
			return nil
		}
		text := c.getText(executorKey)
		if available, err := parseDouble(text); available >= required || err != nil && text != "" {
			return nil
		}
		return newError("A task needs a resource that executors lack", formatKey(taskKey)+" requests more than an executor has."+startupFailureNote+
			" Set "+formatKey(executorKey)+" to at least "+strconv.FormatFloat(math.Ceil(required), 'f', -1, 64)+".")
	}}
}
