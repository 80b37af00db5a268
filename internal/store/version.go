package store

import (
	"context"
	"encoding/json"
	"fmt"

	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// SaveVersion stores a task version, so that any worker can finish its jobs.
func (s *Store) SaveVersion(ctx context.Context, v *task.Version) error {
	s.versions.Store(v.ID, v)
	definition, err := json.Marshal(v.Definition)
	if err == nil {
		_, err = s.pool.Exec(ctx, s.sql(`
			INSERT INTO winnow_private.version AS v (id, definition, reads_meta) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET reads_meta = excluded.reads_meta WHERE v.reads_meta IS NULL`), v.ID, definition, v.ReadsMeta())
	}
	return db.Wrap("storing the task's version", err)
}

// Version loads and compiles a task version. It does that once, since a version never changes.
func (s *Store) Version(ctx context.Context, id string) (*task.Version, error) {
	if known, ok := s.versions.Load(id); ok {
		return known.(*task.Version), nil
	}
	var (
		stored     []byte
		definition task.Definition
		version    *task.Version
	)
	err := s.withRetries(ctx, func(ctx context.Context) error {
		return db.NotFound(s.pool.QueryRow(ctx, s.sql(`SELECT definition FROM winnow_private.version WHERE id = $1`), id).Scan(&stored))
	})
	if err == nil {
		err = json.Unmarshal(stored, &definition)
	}
	if err == nil {
		version, err = task.Load(definition)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the task version %s: %w", id, err)
	}
	s.versions.Store(id, version)
	return version, nil
}
