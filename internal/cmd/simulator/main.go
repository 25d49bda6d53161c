// Command simulator serves a simulated Conductor on loopback, to try modules against.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2) //nolint:gocritic // nothing is left to stop
	}
	server, err := startSimulator(c, os.Stdout, log.New(os.Stderr, "", log.Ltime))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer server.Close()
	<-ctx.Done()
}

type config struct {
	simulator.Options
	port   int
	caFile string
	groups []string
}

// parseFlags prints its error, with the usage, to messages.
func parseFlags(args []string, messages io.Writer) (config, error) {
	c := config{groups: []string{"analytics"}}
	flags := flag.NewFlagSet("simulator", flag.ContinueOnError)
	flags.SetOutput(messages)
	flags.IntVar(&c.port, "port", 8643, "port on 127.0.0.1; 0 picks a free one")
	flags.StringVar(&c.caFile, "tls", "", "serve HTTPS, and keep the certificate to trust in this new `file` until exit")
	flags.Func("groups", "`names` of the groups to start with, separated by commas (default analytics)", func(text string) error {
		names := strings.Fields(strings.ReplaceAll(text, ",", " "))
		c.groups = slices.Compact(slices.Sorted(slices.Values(names)))
		return nil
	})
	dialectUsage := "`variants` of the API's open points, separated by commas; the first of each line is the default"
	for _, point := range simulator.ListAllVariantGroups() {
		dialectUsage += "\n  " + strings.ReplaceAll(simulator.Dialect(point).String(), ",", "  ")
	}
	flags.Func("dialect", dialectUsage, func(text string) (err error) {
		c.Dialect, err = simulator.ParseDialect(text)
		return err
	})
	delay := flags.Duration("delay", 2*time.Second, "how long a stop, a deploy, a start or a removal takes")
	latency := flags.Duration("latency", 0, "how long each response takes")
	staleDuration := flags.Duration("stale", time.Second, "how long reads are outdated after a write, under the variants that delay them")
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	if flags.NArg() > 0 {
		err := fmt.Errorf("%q is not a flag: -help lists them, and a list takes commas, not spaces", flags.Arg(0))
		fmt.Fprintln(messages, err)
		return c, err
	}
	c.Delays = simulator.Delays{
		Request: *latency, Stop: *delay, Deploy: *delay, Start: *delay, Remove: *delay, Save: *delay,
		Stale: *staleDuration, EmptyList: 3 * time.Second,
	}
	return c, nil
}

// startSimulator serves the cluster and prints, as shell commands, how to reach it.
func startSimulator(c config, out io.Writer, logger *log.Logger) (*simulator.Server, error) {
	cluster := simulator.New(c.Options)
	for _, name := range c.groups {
		simulator.AddSeedGroup(cluster, name)
	}
	cluster.InjectFaults(func(call simulator.Call) simulator.Fault {
		cluster.ClearCalls() // the call log is unused here, and would grow without limit
		if call.Op.IsWrite() && call.Group == "" {
			logger.Printf("API: %s", call.Op)
		} else if call.Op.IsWrite() {
			logger.Printf("API: %s %q", call.Op, call.Group)
		}
		return simulator.NoFault
	})
	server, err := simulator.StartServer(newConsoleHandler(cluster, logger), c.port, c.caFile)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d is in use: choose another with -port, or -port 0 for any free one", c.port)
	}
	if err != nil {
		return nil, err
	}

	text := "# A simulated Conductor is running; Ctrl-C stops it and discards its state. In another terminal:\n" +
		"unset SPECTRUMCONDUCTOR_FAILOVER_ENDPOINTS SPECTRUMCONDUCTOR_TOKEN SPECTRUMCONDUCTOR_TLS_SERVER_NAME\n" +
		"unset SPECTRUMCONDUCTOR_CA_CERTIFICATE SPECTRUMCONDUCTOR_CA_CERTIFICATE_FILE\n"
	for _, entry := range server.ListEnvVars() {
		name, value, _ := strings.Cut(entry, "=")
		quoted, err := syntax.Quote(value, syntax.LangBash)
		if err != nil {
			server.Close()
			return nil, err
		}
		text += "export " + name + "=" + quoted + "\n"
	}
	fmt.Fprint(out, text, "\n", formatConsoleHelp(server, c.groups))
	return server, nil
}
