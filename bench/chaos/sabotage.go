package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"winnow/bench/internal/rig"
)

const (
	handlerFile = "internal/worker/handle.go"
	handlerHead = "func (f *feed) handle(d *jobs.Delivery) {\n"
	earlyAck    = "\t_ = d.Ack(f.stages.writing)\n"
)

// breakOrder gives the rig a winnow that acknowledges each message before its job
// is committed. The compiler is shown a changed copy, so the product needs no hook.
func breakOrder(ctx context.Context, r *rig.Rig) error {
	source, err := brokenHandler(r.Root)
	if err != nil {
		return err
	}
	changed, overlay := filepath.Join(r.Dir, "handle.go"), filepath.Join(r.Dir, "overlay.json")
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(r.Root, handlerFile): changed}})
	if err := errors.Join(err, os.WriteFile(changed, []byte(source), 0o644), os.WriteFile(overlay, mapping, 0o644)); err != nil {
		return err
	}
	return r.Build(ctx, "-overlay", overlay)
}

func brokenHandler(root string) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, handlerFile))
	if err != nil {
		return "", err
	}
	before, after, found := strings.Cut(string(source), handlerHead)
	if !found {
		return "", fmt.Errorf("%s no longer has %q", handlerFile, handlerHead)
	}
	return before + handlerHead + earlyAck + after, nil
}
