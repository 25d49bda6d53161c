package conffile

// ValueState indicates whether the text of a file determines a value. The strings are stored in Terraform's private state.
type ValueState string

const (
	// Unset means that the file does not set the value.
	Unset ValueState = "unset"
	// Known means that the file sets the value to Value.Text.
	Known ValueState = "known"
	// Unresolved means that the value depends on something outside the text, such as a condition or a command's output.
	Unresolved ValueState = "unresolved"
)

// Value is what a file assigns to a key, a variable or an option.
type Value struct {
	State ValueState `json:"state"`
	// Text is the value if State is Known, and the level's expression for an Unresolved log level.
	Text string `json:"text,omitempty"`
}

// Snapshot contains earlier values, as the getters returned them.
//
// Restoring an Unset value removes the key, variable or option. Restoring an Unresolved value removes
// the override that an edit added, so that the file's own expression applies again.
type Snapshot struct {
	SparkConf, SparkEnv    map[string]Value
	DefaultCores, LogLevel *Value
}
