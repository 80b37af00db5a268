package worker

import (
	"context"
	"sync"

	"winnow/internal/store"
	"winnow/internal/task"
)

// versionCache holds the worker's own task versions, and any others that its jobs were begun under.
type versionCache struct {
	ledger *store.Store
	byID   sync.Map
}

func (v *versionCache) save(ctx context.Context, version *task.Version) error {
	v.byID.Store(version.ID, version)
	return v.ledger.SaveVersion(ctx, version)
}

func (v *versionCache) get(ctx context.Context, id string) (*task.Version, error) {
	if known, ok := v.byID.Load(id); ok {
		return known.(*task.Version), nil
	}
	version, err := v.ledger.Version(ctx, id)
	if err == nil {
		v.byID.Store(id, version)
	}
	return version, err
}
