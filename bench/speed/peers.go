package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"winnow/bench/internal/rig"
)

// peerPatience covers a peer's imports and its last calls.
const peerPatience = 5 * time.Minute

// measurePeer leaves the clock to the peer, so that starting Python is not held against it.
func (b *bench) measurePeer(ctx context.Context, peer string) error {
	install := exec.CommandContext(ctx, filepath.Join(b.Root, "scripts", "install-peers.sh"))
	install.Stderr = os.Stderr
	python, err := install.Output()
	if err != nil {
		return fmt.Errorf("installing the peers: %w", err)
	}
	if err := b.Flush(ctx); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, peerPatience+3*b.peerTime)
	defer cancel()
	var out bytes.Buffer
	_, err = b.Run(ctx, rig.Command{
		Path:   strings.TrimSpace(string(python)),
		Args:   []string{filepath.Join(b.Root, "scripts", "bench_peers.py"), peer, b.endpoint.URL, b.input.Path, fmt.Sprint(b.peerTime.Seconds())},
		Stdout: &out,
	})
	if err != nil {
		return err
	}
	var best struct {
		Name                   string
		Concurrency, Documents int
		Seconds, CPU           float64
	}
	if err := json.Unmarshal(out.Bytes(), &best); err != nil {
		return fmt.Errorf("reading the peer's figures: %w", err)
	}
	duration := func(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
	b.peers = append(b.peers, pipeline{
		name:      fmt.Sprintf("%s, %d in flight", best.Name, best.Concurrency),
		documents: best.Documents,
		elapsed:   duration(best.Seconds),
		cpu:       rig.CPU{Worker: duration(best.CPU)},
	})
	return nil
}
