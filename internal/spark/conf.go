package spark

// The keys that have dedicated attributes.
const (
	ExecutorMemory            = "spark.executor.memory"
	CachedExecutorIdleTimeout = "SPARK_EGO_CACHED_EXECUTOR_IDLE_TIMEOUT"
	SharedContextPoolSize     = "SPARK_EGO_SHARED_CONTEXT_POOL_SIZE"
	SharedContextMaxJobs      = "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS"
	SharedRDDWaitTimeout      = "SPARK_EGO_SHARED_RDD_WAIT_TIMEOUT"
)

// Conf is the desired configuration.
type Conf struct {
	// Settings contains the keys that the user names. A value for which IsBlank is true means that the key must be unset.
	Settings map[string]string
	// UnknownKeys lists named keys whose value is not known yet or is write-only. Only their names are checked.
	UnknownKeys []string
	// UncheckedKeys lists keys for which only a secret is reported.
	UncheckedKeys []string
	// RestoredValues contains the keys that the change drops, with the value that each returns to, or "" if it is removed.
	// CheckConfOnGroup evaluates its rules on these values, but does not validate the keys or values themselves.
	RestoredValues map[string]string
	// Standalone is set for standalone Spark, as opposed to a Conductor instance group.
	Standalone bool
	// SharedBatch is set when the shared_batch attribute is used.
	SharedBatch bool
}

// Group is the live instance group that a Conf is applied to.
type Group struct {
	Version Version
	// Settings contains the group's current settings, which a Conf overrides. Nil means unknown.
	Settings map[string]string
	// Fallbacks contains the values of keys that neither the Conf nor Settings sets.
	Fallbacks map[string]Fallback
}

// Fallback is a value from a source of lower precedence, such as a variable in spark-env.sh.
type Fallback struct {
	Value string
	// Origin names the source in a diagnostic, as in "SPARK_EXECUTOR_CORES in spark-env.sh".
	Origin string
	// Unknown is set if the source sets the key to an unknown value. A rule that reads the key is then skipped.
	Unknown bool
}
