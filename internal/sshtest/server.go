// Package sshtest is an in-process SSH server for tests, with an in-memory file system and a simulated Spark master.
// It can behave as z/OS UNIX is documented to, and can inject a fault at any operation. It starts no process.
package sshtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
)

// The credentials that every Server accepts, besides its own PrivateKey.
const (
	Username = "spark"
	Password = "ssh-Pa55-for-tests"
)

// defaultMaxSessions is OpenSSH's default.
const defaultMaxSessions = 10

// Options selects the behavior of a Server.
type Options struct {
	// Network defaults to LoopbackNetwork.
	Network Network
	// IsZOS adds file tags and chtag, makes cksum print tabs, and prohibits TCP forwarding.
	IsZOS bool
	// ConvertsSFTP converts files that are tagged as ASCII text to and from EBCDIC, as _BPXK_AUTOCVT=ON is reported to.
	ConvertsSFTP bool
	// ProfileOutput precedes the output of every command.
	ProfileOutput string
	// IsPasswordExpired accepts the login and then runs no command, as z/OS does.
	IsPasswordExpired bool
	MaxSessions       int
}

// Server is one SSH host.
type Server struct {
	*FileSystem
	// Address is 127.0.0.1:PORT.
	Address string
	// HostKey is the server's Ed25519 key in authorized_keys format. It also has an ECDSA key, which Go prefers.
	HostKey string
	// PrivateKey is a PEM key that the server accepts.
	PrivateKey string
	// LoginCount and RejectedLoginCount count authentications.
	LoginCount, RejectedLoginCount atomic.Int64
	// RejectsLogins makes the valid credentials fail too.
	RejectsLogins atomic.Bool

	options Options
	ctx     context.Context

	mutex       sync.Mutex
	connections []net.Conn
	programs    map[string]Program
	processes   map[*SparkMaster]string
	operations  []Operation
	selectFault func(Operation) Fault
}

// NewServer starts a server that stops at the end of the test.
func NewServer(t testing.TB, options Options) *Server {
	t.Helper()
	if options.Network == nil {
		options.Network = LoopbackNetwork{}
	}
	if options.MaxSessions == 0 {
		options.MaxSessions = defaultMaxSessions
	}
	listener, err := options.Network.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	server := &Server{
		FileSystem: &FileSystem{files: map[string]File{}},
		Address:    listener.Addr().String(),
		options:    options,
		ctx:        ctx,
		processes:  map[*SparkMaster]string{},
	}
	server.programs = server.listUtilities()
	server.SetFile(HomeDirectory, NewDirectory())
	config, err := server.generateConfig()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		listener.Close()
		server.DropConnections()
	})
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			go server.serveConnection(socket, config)
		}
	}()
	return server
}

// GenerateKey returns a new Ed25519 key, in PEM and in authorized_keys format.
func GenerateKey() (privateKey, publicKey string) {
	// Nothing here fails for an Ed25519 key.
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	block, _ := ssh.MarshalPrivateKey(key, "")
	signer, _ := ssh.NewSignerFromKey(key)
	return string(pem.EncodeToMemory(block)), formatPublicKey(signer.PublicKey())
}

func formatPublicKey(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (s *Server) generateConfig() (*ssh.ServerConfig, error) {
	var authorizedKey, privateHostKey string
	s.PrivateKey, authorizedKey = GenerateKey()
	privateHostKey, s.HostKey = GenerateKey()
	authenticateUser := func(connection ssh.ConnMetadata, isValid bool) (*ssh.Permissions, error) {
		if !isValid || connection.User() != Username || s.RejectsLogins.Load() {
			s.RejectedLoginCount.Add(1)
			return nil, errors.New("rejected")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{
		PasswordCallback: func(connection ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return authenticateUser(connection, string(password) == Password)
		},
		PublicKeyCallback: func(connection ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return authenticateUser(connection, formatPublicKey(key) == authorizedKey)
		},
	}
	ed25519Signer, err := ssh.ParsePrivateKey([]byte(privateHostKey))
	if err != nil {
		return nil, err
	}
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	ecdsaSigner, err := ssh.NewSignerFromKey(ecdsaKey)
	if err != nil {
		return nil, err
	}
	config.AddHostKey(ed25519Signer)
	config.AddHostKey(ecdsaSigner)
	return config, nil
}

// DropConnections closes every open connection, as a network failure would.
func (s *Server) DropConnections() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, socket := range s.connections {
		socket.Close()
	}
	s.connections = nil
}

func (s *Server) serveConnection(socket net.Conn, config *ssh.ServerConfig) {
	defer socket.Close()
	s.mutex.Lock()
	s.connections = append(s.connections, socket)
	s.mutex.Unlock()
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	s.LoginCount.Add(1)
	go ssh.DiscardRequests(requests)
	var sessionCount atomic.Int64
	for request := range channels {
		switch {
		case request.ChannelType() == "direct-tcpip":
			go s.serveTunnel(request)
		case sessionCount.Load() >= int64(s.options.MaxSessions):
			_ = request.Reject(ssh.ConnectionFailed, "open failed")
		default:
			sessionCount.Add(1)
			go func() {
				defer sessionCount.Add(-1)
				s.serveSession(request)
			}()
		}
	}
}

func (s *Server) serveTunnel(request ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		OriginHost string
		OriginPort uint32
	}
	err := ssh.Unmarshal(request.ExtraData(), &target)
	if err != nil || s.options.IsZOS || !slices.Contains([]string{"127.0.0.1", "localhost"}, target.Host) {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	socket, err := s.options.Network.Dial(s.ctx, "tcp", "127.0.0.1:"+strconv.Itoa(int(target.Port)))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	defer socket.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(channel, socket)
		channel.Close()
	}()
	_, _ = io.Copy(socket, channel)
}

// serveSession returns when the channel is closed.
func (s *Server) serveSession(request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	for request := range requests {
		var payload struct{ Text string }
		_ = ssh.Unmarshal(request.Payload, &payload)
		_ = request.Reply(request.Type == "exec" || request.Type == "subsystem", nil)
		switch request.Type {
		case "exec":
			go s.serveCommand(ctx, channel, payload.Text)
		case "subsystem":
			go s.serveSFTP(channel)
		}
	}
}
