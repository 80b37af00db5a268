package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

const (
	// maxIndexedDimensions is pgvector's limit. Longer embeddings are compared one by one.
	maxIndexedDimensions = 4000
	// lockSemanticCache keeps two workers from making the same table or index.
	lockSemanticCache = `SELECT pg_advisory_xact_lock(hashtext('winnow'), 2)`
)

const createNeighbours = `
	CREATE TABLE IF NOT EXISTS winnow_private.neighbour (
		job        bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
		-- A hash of the task, the scope and the embedding model.
		space      bigint NOT NULL,
		dimensions integer NOT NULL,
		task       text NOT NULL,
		scope      text NOT NULL,
		embedding  pgvector.halfvec NOT NULL
	);
	CREATE INDEX IF NOT EXISTS neighbour_space ON winnow_private.neighbour (space)`

// PrepareSemanticCache makes the semantic cache's table, or says what is missing for it.
func (s *Store) PrepareSemanticCache(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lockSemanticCache); err != nil {
			return err
		}
		if err := s.findPgvector(ctx, tx); err != nil {
			return err
		}
		// Even with IF NOT EXISTS, only the table's owner could run the statements.
		var exists bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'neighbour')`,
			s.namespace+privateSuffix).Scan(&exists)
		if err == nil && !exists {
			_, err = tx.Exec(ctx, s.vectorSQL(createNeighbours))
		}
		return err
	})
	return db.Wrap("preparing the semantic cache", err)
}

// findPgvector installs the extension unless the database has it, and notes which schema it is in.
func (s *Store) findPgvector(ctx context.Context, tx pgx.Tx) error {
	// Left to itself, Postgres puts it in the schema that has the role's name, which may be a namespace's.
	if _, err := tx.Exec(ctx, `CREATE EXTENSION IF NOT EXISTS vector SCHEMA public`); err != nil {
		return needsPgvector(err)
	}
	var (
		schema         string
		recent, usable bool
	)
	err := tx.QueryRow(ctx, `
		SELECT nspname, string_to_array(extversion, '.')::integer[] >= '{0,8}', has_schema_privilege(n.oid, 'USAGE')
		FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'`).Scan(&schema, &recent, &usable)
	schema = quoted(schema)
	switch {
	case err != nil:
		return err
	case !recent:
		return needsPgvector(errors.New("the one that is installed is older"))
	case !usable:
		role := quoted(s.pool.Role)
		return fmt.Errorf("the role %s may not use the schema that holds pgvector. %s", role,
			askAdministrator(fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s;", schema, role)))
	}
	s.vectorSchema.Store(&schema)
	return nil
}

func needsPgvector(cause error) error {
	return fmt.Errorf("cache.semantic needs the Postgres extension pgvector, 0.8 or later (%w). Install it beside the server "+
		"(conda-forge and Homebrew call it pgvector, Debian postgresql-NN-pgvector), have a superuser run "+
		"`CREATE EXTENSION vector` if Winnow's role may not, or take semantic out of the task. "+
		"For another local server, set WINNOW_POSTGRES_BIN and give a new --data-dir", cause)
}

// vectorSQL is [Store.sql] for a statement that names pgvector's schema, which need not be on the search path.
func (s *Store) vectorSQL(statement string) string {
	before, after, found := strings.Cut(statement, "pgvector.")
	if !found {
		return s.sql(statement)
	}
	return s.sql(before) + *s.vectorSchema.Load() + "." + s.vectorSQL(after)
}

// The index is for one length of embedding, so the statements name that. Among the
// nearest that are close enough, a person's record comes first. One that was itself
// taken from a cache is left out, so that no record drifts along a chain of neighbours.
const (
	indexNeighbours = `
		CREATE INDEX IF NOT EXISTS neighbour_%[1]d ON winnow_private.neighbour
		USING hnsw ((embedding::pgvector.halfvec(%[1]d)) pgvector.halfvec_cosine_ops) WHERE dimensions = %[1]d`

	insertNeighbour = `
		INSERT INTO winnow_private.neighbour VALUES ($1, $2, $3, $4, $5, $6::text::pgvector.halfvec)
		ON CONFLICT (job) DO UPDATE SET
			space = excluded.space, dimensions = excluded.dimensions, scope = excluded.scope, embedding = excluded.embedding`

	selectNeighbour = `
		WITH nearest AS MATERIALIZED (
			SELECT job, embedding::pgvector.halfvec(%[1]d) OPERATOR(pgvector.<=>) $3::text::pgvector.halfvec(%[1]d) AS distance
			FROM winnow_private.neighbour
			WHERE dimensions = %[1]d AND space = $2 ORDER BY distance LIMIT 40
		)
		SELECT d.text, ` + selectSource + `
		FROM nearest
		JOIN winnow_private.job source ON source.id = nearest.job
		JOIN winnow_private.document d ON d.job = nearest.job
		WHERE 1 - distance >= $4 AND source.id <> $1 AND winnow_private.may_serve(source, $5) AND NOT source.cached
		  AND (source.version = $6 AND winnow_private.same_models(source.models, $7) OR source.correction IS NOT NULL)
		  AND NOT EXISTS (SELECT FROM winnow_private.growth WHERE job = source.id AND (source.correction IS NOT NULL OR previous_verdict = 'wrong'))
		  AND d.text <> ` + db.PrunedText + `
		ORDER BY source.correction IS NULL, distance LIMIT 1`
)

// FindNeighbour stores a job's embedding, given as a JSON array, and finds the most similar finished job.
// [Store.PrepareSemanticCache] must have succeeded.
func (s *Store) FindNeighbour(ctx context.Context, job *Job, l Lookup, vector string, threshold float64) (Found, error) {
	dimensions, space := strings.Count(vector, ",")+1, int64(binary.BigEndian.Uint64(l.Key[:]))
	if _, done := s.indexed.Load(dimensions); !done && dimensions <= maxIndexedDimensions {
		// The index is only for speed, so a failure that may pass is left for the next job to retry.
		_, err := s.pool.Exec(ctx, lockSemanticCache+";"+s.vectorSQL(fmt.Sprintf(indexNeighbours, dimensions)))
		if err != nil {
			s.log.Warn("cannot index the semantic cache", "error", err)
		}
		if err == nil || classify(err) == refusal {
			s.indexed.Store(dimensions, true)
		}
	}

	miss := Found{Event: extract.Event{Kind: extract.NeighbourEvent, Result: extract.Miss}}
	var found Found
	err := s.outsideGroupCommit(ctx, func(b *pgx.Batch) {
		found = miss
		// A small scope is read whole and a large one through the index, so the plan depends on the arguments.
		b.Queue(`SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('plan_cache_mode', 'force_custom_plan', true),
		                set_config('jit', 'off', true)`)
		b.Queue(s.vectorSQL(fmt.Sprintf(selectNeighbour, dimensions)), job.Number, space, vector, threshold, l.TTL, job.Version, l.models()).
			Query(func(rows pgx.Rows) error {
				if !rows.Next() {
					return nil
				}
				found.Result = extract.Hit
				return rows.Scan(append([]any{&found.Input}, found.columns()...)...)
			})
		b.Queue(s.vectorSQL(insertNeighbour), job.Number, space, dimensions, l.Task, l.scopeText(), vector)
	})
	if IsDataError(err) { // pgvector cannot hold this embedding, which is no reason to fail the job
		return miss, nil
	}
	return found, db.Wrap("looking in the semantic cache", err)
}
