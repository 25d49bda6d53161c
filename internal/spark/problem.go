// Package spark validates the settings of Spark and Spark on EGO: keys, value grammars, cross-key rules and secrets.
package spark

// Severity determines whether a problem fails the plan.
type Severity int

// The two severities.
const (
	Warning Severity = iota
	Error
)

// Problem is one diagnostic about one key. Its text never quotes a value that could be a secret.
type Problem struct {
	Key      string
	Severity Severity
	Summary  string
	Detail   string
}
