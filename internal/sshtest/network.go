package sshtest

import (
	"context"
	"net"
	"sync"
	"syscall"

	"google.golang.org/grpc/test/bufconn"
)

// Network connects the servers of a test to their clients.
type Network interface {
	// Listen takes a loopback address. Port 0 selects a free port.
	Listen(address string) (net.Listener, error)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}

// LoopbackNetwork uses TCP, for a client in another process.
type LoopbackNetwork struct{}

// Listen implements Network.
func (LoopbackNetwork) Listen(address string) (net.Listener, error) {
	return net.Listen("tcp", address)
}

// Dial implements Network.
func (LoopbackNetwork) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

// MemoryNetwork opens no socket, so it works with the fake clock of testing/synctest. The zero value is ready for use.
type MemoryNetwork struct {
	mutex     sync.Mutex
	listeners map[string]*memoryListener
	lastPort  int
}

type memoryListener struct {
	*bufconn.Listener
	address *net.TCPAddr
}

func (l *memoryListener) Addr() net.Addr { return l.address }

// memoryConnection has a TCP address, which the verification of a host key requires.
type memoryConnection struct {
	net.Conn
	address *net.TCPAddr
}

func (c memoryConnection) RemoteAddr() net.Addr { return c.address }

// Listen implements Network.
func (n *MemoryNetwork) Listen(address string) (net.Listener, error) {
	tcpAddress, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.listeners == nil {
		n.listeners, n.lastPort = map[string]*memoryListener{}, 40000
	}
	if tcpAddress.Port == 0 {
		n.lastPort++
		tcpAddress.Port = n.lastPort
	}
	listener := &memoryListener{bufconn.Listen(32 << 10), tcpAddress}
	n.listeners[tcpAddress.String()] = listener
	return listener, nil
}

// Dial implements Network.
func (n *MemoryNetwork) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	n.mutex.Lock()
	listener := n.listeners[address]
	n.mutex.Unlock()
	if listener != nil {
		connection, err := listener.DialContext(ctx)
		if err == nil {
			return memoryConnection{connection, listener.address}, nil
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
}
