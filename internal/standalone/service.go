// Package standalone applies settings to the files of standalone Spark on a host, and restarts its master.
package standalone

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/remote"
)

// The files of a Spark configuration directory.
const (
	DefaultsFile = "spark-defaults.conf"
	EnvFile      = "spark-env.sh"
)

// The keys of the two settings that are neither a property nor a variable.
const (
	// DefaultCoresKey is the option -Dspark.deploy.defaultCores in SPARK_MASTER_OPTS.
	DefaultCoresKey = "default_cores"
	// LogLevelKey is the level of Log4j's root logger.
	LogLevelKey = "log_level"
)

const defaultCoresProperty = "spark.deploy.defaultCores"

// Service is a set of configuration files on a host, and the process that reads them.
// Its settings are one flat map of properties, variables, DefaultCoresKey and LogLevelKey.
type Service struct {
	Host      *remote.Host
	Directory string
	// Log4jFile is the name of the only file of a Log4j service, and "" for Spark's own files.
	Log4jFile string
	// SparkVersion selects the format of a new Log4j file whose name does not. It may be nil.
	SparkVersion *string
	// Encodings overrides the encoding of a file, by name.
	Encodings map[string]remote.Encoding
	// IsInPlace overwrites the files instead of renaming a copy.
	IsInPlace bool
	// Restart is nil if the provider cannot restart the service.
	Restart *Restart
}

// Restart contains the user's commands, and the means to observe their effect.
type Restart struct {
	StopCommand, StartCommand, StartWorkersCommand string
	// Either Master or HealthCheckCommand is set.
	Master             *MasterUI
	HealthCheckCommand string
	// Timeout limits each command, and each wait for its effect.
	Timeout time.Duration
}

// IsVariable reports whether key is a variable of spark-env.sh.
func IsVariable(key string) bool {
	return !strings.Contains(key, ".") && key != DefaultCoresKey && key != LogLevelKey
}

// RequiresRestart reports whether the service reads key only when it starts.
func RequiresRestart(key string) bool {
	return !strings.Contains(key, ".") || conffile.IsMasterProperty(key)
}

// IsWorkerKey reports whether workers read key when they start, which a restart of the master does not always cause.
// That includes spark.worker.timeout, from which a worker derives its heartbeat interval.
func IsWorkerKey(key string) bool {
	return strings.HasPrefix(key, "spark.worker.") || strings.HasPrefix(key, "SPARK_WORKER_")
}

// GetFileName returns the name of the file that contains key.
func (s *Service) GetFileName(key string) string {
	switch {
	case s.Log4jFile != "":
		return s.Log4jFile
	case strings.Contains(key, "."):
		return DefaultsFile
	default:
		return EnvFile
	}
}

func (s *Service) listAllFileNames() []string {
	if s.Log4jFile != "" {
		return []string{s.Log4jFile}
	}
	return []string{DefaultsFile, EnvFile}
}

// GetName returns HOST:PORT:PATH, which identifies the service. The default port is omitted.
func (s *Service) GetName() string {
	host := strings.TrimSuffix(s.Host.Address, fmt.Sprint(":", remote.DefaultPort))
	return host + ":" + path.Join(s.Directory, s.Log4jFile)
}

// GetKind returns the noun for the service in messages.
func (s *Service) GetKind() string {
	if s.Log4jFile != "" {
		return "service"
	}
	return "Spark master"
}

// getEncodingAttribute returns the name of the attribute that sets Encodings.
func (s *Service) getEncodingAttribute() string {
	if s.Log4jFile != "" {
		return "encoding"
	}
	return "file_encodings"
}

// workPaths names the provider's own files on the host.
type workPaths struct {
	// prefix begins every path. It is in the home directory for a service that is written in place.
	prefix string
}

func (s *Service) resolveWorkPaths(ctx context.Context) (workPaths, error) {
	owner := "spark"
	if s.Log4jFile != "" {
		owner = s.Log4jFile
	}
	if !s.IsInPlace {
		return workPaths{path.Join(s.Directory, ".terraform-"+owner)}, nil
	}
	home, err := s.Host.ResolvePath(ctx, ".")
	if err != nil {
		return workPaths{}, fmt.Errorf("cannot find the home directory: %w", err)
	}
	digest := sha256.Sum256([]byte(s.Directory))
	return workPaths{path.Join(home, ".terraform-spectrumconductor", fmt.Sprintf("%x-%s", digest[:6], owner))}, nil
}

func (p workPaths) getLockPath() string   { return p.prefix + ".lock" }
func (p workPaths) getMarkerPath() string { return p.prefix + ".pending" }
func (p workPaths) getLogPath() string    { return p.prefix + ".log" }

func (p workPaths) getBackupPath(fileName string) string {
	return p.prefix + "." + fileName + ".backup"
}
