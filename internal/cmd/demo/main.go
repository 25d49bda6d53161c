// Command demo shows a real CLI planning, applying, finding drift and repairing it against the simulator.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := runInTemporaryDirectory(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted by a signal")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo did not finish:", err)
		os.Exit(1)
	}
}

func runInTemporaryDirectory(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "conductor-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// An interrupted compiler or CLI leaves files in TMPDIR.
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return err
	}
	return runDemo(ctx, dir, os.Stdout)
}

// runDemo creates files only under dir.
func runDemo(ctx context.Context, dir string, out io.Writer) error {
	cli, err := tfcli.FindCLI(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Building the provider, to run with %s against a simulated Conductor.\n", cli)
	mirror := filepath.Join(dir, "mirror")
	if err := tfcli.BuildProvider(ctx, mirror); err != nil {
		return err
	}
	const stepDelay = 500 * time.Millisecond
	cluster := simulator.New(simulator.Options{Delays: simulator.Delays{Stop: stepDelay, Deploy: stepDelay, Start: stepDelay}})
	simulator.AddSeedGroup(cluster, groupName)
	server, err := simulator.StartServer(cluster, 0, filepath.Join(dir, "cacert.pem"))
	if err != nil {
		return err
	}
	defer server.Close()
	workspace, err := tfcli.NewWorkspace(cli, mirror, filepath.Join(dir, "work"))
	if err != nil {
		return err
	}
	workspace.Env = append(workspace.Env, server.ListEnvVars()...)
	return demo{workspace: workspace, cluster: cluster, out: out}.runSteps(ctx)
}
