//go:build unix

// Package realssh installs OpenSSH from conda-forge and runs its server on loopback, for tests and benchmarks.
// The server has its own keys and configuration, and reads none of the machine's.
package realssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/realspark"
)

const (
	openSSHVersion = "10.5"
	startTimeout   = time.Minute

	// The account that a server started by root runs as, inside its namespaces.
	namespaceUsername = "spark"
	namespaceUserID   = "4242"
)

const configFormat = `ListenAddress 127.0.0.1:%d
HostKey %q
AuthorizedKeysFile %q
Subsystem sftp %s
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
PerSourcePenalties no
MaxStartups 100
`

// Server is a running sshd.
type Server struct {
	Port     int
	Username string
	// PrivateKeyFile logs in, and KnownHostsFile contains the server's key.
	PrivateKeyFile, KnownHostsFile string
	// BinDirectory contains the OpenSSH programs, such as sftp.
	BinDirectory string

	process *exec.Cmd
}

// FindFreePort returns a loopback port on which nothing listens now.
func FindFreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// StartServer writes its files to directory, which must exist.
func StartServer(ctx context.Context, directory string) (*Server, error) {
	prefix, err := realspark.InstallPackage("openssh", openSSHVersion)
	if err != nil {
		return nil, err
	}
	server := &Server{
		BinDirectory:   filepath.Join(prefix, "bin"),
		PrivateKeyFile: filepath.Join(directory, "user_key"),
		KnownHostsFile: filepath.Join(directory, "known_hosts"),
	}
	server.Port, err = FindFreePort()
	if err != nil {
		return nil, err
	}
	configFile, err := server.writeConfig(ctx, directory, filepath.Join(prefix, "libexec", "sftp-server"))
	if err != nil {
		return nil, err
	}
	logFile, err := os.Create(filepath.Join(directory, "sshd.log"))
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	arguments, err := server.selectAccount(directory, filepath.Join(server.BinDirectory, "sshd"), "-D", "-e", "-f", configFile)
	if err != nil {
		return nil, err
	}
	server.process = exec.Command(arguments[0], arguments[1:]...)
	server.process.Stderr = logFile
	if err := server.process.Start(); err != nil {
		return nil, err
	}
	if err := waitUntilListening(ctx, logFile.Name()); err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

func (s *Server) writeConfig(ctx context.Context, directory, sftpServer string) (configFile string, err error) {
	hostKeyFile := filepath.Join(directory, "host_key")
	for _, keyFile := range []string{hostKeyFile, s.PrivateKeyFile} {
		output, err := exec.CommandContext(ctx, filepath.Join(s.BinDirectory, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", keyFile).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("ssh-keygen: %w\n%s", err, output)
		}
	}
	hostKey, err := os.ReadFile(hostKeyFile + ".pub")
	if err != nil {
		return "", err
	}
	configFile = filepath.Join(directory, "sshd_config")
	return configFile, errors.Join(
		os.WriteFile(s.KnownHostsFile, fmt.Appendf(nil, "[127.0.0.1]:%d %s", s.Port, hostKey), 0o600),
		os.WriteFile(configFile, fmt.Appendf(nil, configFormat, s.Port, hostKeyFile, s.PrivateKeyFile+".pub", sftpServer), 0o600),
	)
}

// selectAccount sets Username, and returns the command line that runs arguments as that user.
// As root, sshd would need a system account and /var/empty. Private namespaces show it an ordinary user instead.
func (s *Server) selectAccount(directory string, arguments ...string) ([]string, error) {
	if os.Getuid() != 0 {
		current, err := user.Current()
		if err != nil {
			return nil, err
		}
		s.Username = current.Username
		return arguments, nil
	}
	s.Username = namespaceUsername
	passwdFile := filepath.Join(directory, "passwd")
	entry := strings.Join([]string{namespaceUsername, "x", namespaceUserID, namespaceUserID, "", directory, "/bin/bash\n"}, ":")
	const script = `mount --bind "$0" /etc/passwd && exec unshare --map-user=` + namespaceUserID + " --map-group=" + namespaceUserID + ` "$@"`
	return append([]string{"unshare", "--mount", "sh", "-c", script, passwdFile}, arguments...), os.WriteFile(passwdFile, []byte(entry), 0o644)
}

func waitUntilListening(ctx context.Context, logFile string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		log, err := os.ReadFile(logFile)
		if err != nil || strings.Contains(string(log), "Server listening") {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("sshd did not start: %w\n%s", ctx.Err(), log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// ListEnvVars returns the provider's environment variables for this server.
func (s *Server) ListEnvVars() []string {
	return []string{
		"SPECTRUMCONDUCTOR_SSH_USERNAME=" + s.Username,
		"SPECTRUMCONDUCTOR_SSH_PORT=" + strconv.Itoa(s.Port),
		"SPECTRUMCONDUCTOR_SSH_PRIVATE_KEY_FILE=" + s.PrivateKeyFile,
		"SPECTRUMCONDUCTOR_SSH_KNOWN_HOSTS_FILE=" + s.KnownHostsFile,
	}
}

// Stop ends the listener. Each session ends with its client.
func (s *Server) Stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}
