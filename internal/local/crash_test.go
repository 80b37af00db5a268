//go:build unix

package local_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"winnow/internal/local"
)

func TestHeldServicesComeBack(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	ours, theirs := open(t, dir, natsOnly), startCommand(t, dir).services(t)
	for _, victims := range []string{"postgres", "supervisor", "postgres and supervisor"} {
		store(t, theirs, victims)
		started, err := query(theirs.DatabaseURL, "SELECT pg_postmaster_start_time()")
		must(t, err)
		supervisor := supervisorPID(t, dir)
		if strings.Contains(victims, "postgres") {
			kill(t, postgresPID(t, dir))
		}
		if strings.Contains(victims, "supervisor") {
			kill(t, supervisor)
		}
		eventually(t, "the services after killing "+victims, func() error {
			if now, err := query(theirs.DatabaseURL, "SELECT pg_postmaster_start_time()"); err != nil || now == started {
				return errors.Join(errors.New("no new server"), err)
			}
			return errors.Join(recall(ours, victims), recall(theirs, victims))
		})
	}
}

func TestReturnWaitsForTheSamePort(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	client := startCommand(t, dir)
	s := client.services(t)
	store(t, s, "same")
	must(t, client.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the holder to freeze", func() error {
		_, err := syscall.Wait4(client.Process.Pid, nil, syscall.WUNTRACED, nil)
		return err
	})
	defer func() { _ = client.Process.Signal(syscall.SIGCONT) }()
	must(t, syscall.Kill(supervisorPID(t, dir), syscall.SIGTERM))
	eventually(t, "the services to stop", func() error { return stopped(dir) })

	squatter := occupy(t, s.DatabaseURL)
	must(t, client.Process.Signal(syscall.SIGCONT))
	eventually(t, "a refused start", func() error {
		if log, _ := os.ReadFile(filepath.Join(dir, "supervisor.log")); !strings.Contains(string(log), "expect port") {
			return errors.New("none logged")
		}
		return nil
	})
	must(t, squatter.Close())
	eventually(t, "the same URLs", func() error { return recall(s, "same") })
}

func TestNothingOutlivesAKilledCommand(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	client := startCommand(t, dir)
	client.services(t)
	kill(t, client.Process.Pid)
	eventually(t, "the services to stop", func() error { return stopped(dir) })
}

func TestCloseAfterTheSupervisorDied(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	s := open(t, dir, both)
	kill(t, supervisorPID(t, dir))
	must(t, s.Close(), occupy(t, s.DatabaseURL).Close())
}

func TestStartAfterEverythingWasKilled(t *testing.T) {
	t.Parallel()
	dir := initialised(t)
	client := startCommand(t, dir)
	store(t, client.services(t), "committed")
	supervisor, postgres := supervisorPID(t, dir), postgresPID(t, dir)
	// Frozen, none of them can react to the death of another.
	must(t, syscall.Kill(supervisor, syscall.SIGSTOP), syscall.Kill(postgres, syscall.SIGSTOP))
	kill(t, client.Process.Pid, postgres, supervisor)
	must(t, recall(open(t, dir, both), "committed"))
}

func TestInterruptedCreation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	begun := func() error {
		_, err := os.Stat(filepath.Join(dir, "postgres.new", "global", "pg_control"))
		return err
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failure := make(chan error)
	go func() {
		_, err := local.Open(ctx, dir, both, nil)
		failure <- err
	}()
	eventually(t, "initdb", begun)
	cancel()
	if err := <-failure; !errors.Is(err, context.Canceled) || local.HasDatabase(dir) {
		t.Fatalf("a cancelled Open: %v", err)
	}

	client := startCommand(t, dir)
	eventually(t, "initdb", begun)
	kill(t, client.Process.Pid, -supervisorPID(t, dir)) // the group includes initdb
	s := open(t, dir, both)
	store(t, s, "whole")
	must(t, recall(s, "whole"))
}
