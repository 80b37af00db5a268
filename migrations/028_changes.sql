-- The log of changed outcomes, which increments and announcements read.
--
-- Triggers write to new_change, so no statement can forget to, and writers never wait for each other.
-- number_changes moves what is committed from there to change. So positions appear in order, however late a commit comes.

-- What a write affects beyond its own rows is worked out only after its commit. Before, it would miss the jobs that end meanwhile.
CREATE TABLE winnow_private.new_change (
    -- With both, these jobs have changed. With jobs alone, those of them that have ended. With a batch alone, all its records.
    batch      integer,
    jobs       bigint[],
    -- With these, every job that has this content and this record.
    digest     bytea,
    record_key bytea
);

CREATE TABLE winnow_private.change (
    -- How many changes of jobs the log has had, up to the last of this row.
    position bigint PRIMARY KEY,
    batch    integer NOT NULL,
    size     integer NOT NULL GENERATED ALWAYS AS (cardinality(jobs)) STORED,
    -- 0 stands for jobs that have been pruned.
    jobs     bigint[] NOT NULL
);
-- Compressing these arrays would cost more time than it saves.
ALTER TABLE winnow_private.new_change ALTER jobs SET STORAGE EXTERNAL;
ALTER TABLE winnow_private.change ALTER jobs SET STORAGE EXTERNAL;
CREATE INDEX change_batch ON winnow_private.change (batch, position);

-- A ledger that is restored from a backup gives out positions a second time. It does so in another
-- epoch, since one lasts only while the server runs and the table stays in its file.
CREATE TABLE winnow_private.change_epoch (
    id            bigint PRIMARY KEY DEFAULT (random() * 2 ^ 48)::bigint,
    last_position bigint NOT NULL UNIQUE,
    server        text NOT NULL
);

-- A batch's first row is never removed: it tells which cursors can have seen records of the batch.
INSERT INTO winnow_private.change (position, batch, jobs) SELECT -id, id, '{}' FROM winnow_private.batch;
INSERT INTO winnow_private.change_epoch (last_position, server) VALUES (0, '');

-- The jobs that the rows of new_change stand for.
CREATE VIEW winnow_private.newly_changed AS
WITH certain AS MATERIALIZED (
    SELECT batch, unnest(jobs) AS job FROM winnow_private.new_change WHERE batch IS NOT NULL
), judged AS MATERIALIZED (
    SELECT digest, record_key FROM winnow_private.new_change WHERE digest IS NOT NULL
)
SELECT batch, job FROM certain
UNION
SELECT batch, id FROM winnow_private.job
WHERE latest AND status <> 'pending' AND id = ANY(ARRAY(
    SELECT unnest(jobs) FROM winnow_private.new_change WHERE batch IS NULL EXCEPT SELECT job FROM certain))
UNION
SELECT batch, id FROM winnow_private.job
WHERE latest AND record IS NOT NULL AND batch = ANY(ARRAY(SELECT batch FROM winnow_private.new_change WHERE jobs IS NULL AND digest IS NULL))
UNION
-- This reads every job, but only after a verdict of wrong. An index on the digest would slow every worker.
SELECT batch, id FROM winnow_private.job j
WHERE EXISTS (SELECT FROM judged) AND CASE
    WHEN digest IN (SELECT digest FROM judged)
      OR id IN (SELECT job FROM winnow_private.adoption WHERE text_digest = ANY(ARRAY(SELECT digest FROM judged)))
    THEN latest AND correction IS NULL AND winnow_private.record_key(record) IN (SELECT record_key FROM judged) END;

CREATE FUNCTION winnow_private.lock_changes(waits boolean DEFAULT true) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    key CONSTANT integer := 'winnow_private.change'::regclass::oid::integer;
BEGIN
    IF waits THEN
        PERFORM pg_advisory_xact_lock(key, 0);
    END IF;
    RETURN pg_try_advisory_xact_lock(key, 0);
END $$;

-- compact_changes keeps only the last change of each of a batch's jobs. No reader can tell the difference.
CREATE FUNCTION winnow_private.compact_changes(in_batch integer) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM winnow_private.lock_changes();
    WITH latest AS (
        SELECT coalesce((SELECT id FROM winnow_private.job WHERE id = l.job), 0) AS job, max(position) AS position
        FROM (SELECT job, max(position) AS position FROM winnow_private.change, unnest(jobs) job WHERE batch = in_batch GROUP BY job) l
        GROUP BY 1
    ), kept AS (
        SELECT position, array_remove(array_agg(job ORDER BY job), NULL) AS jobs
        FROM (SELECT job, position FROM latest UNION ALL SELECT NULL, min(position) FROM winnow_private.change WHERE batch = in_batch) k
        WHERE position IS NOT NULL GROUP BY position
    ), dropped AS (
        DELETE FROM winnow_private.change WHERE batch = in_batch AND position = ANY(ARRAY(
            SELECT position FROM winnow_private.change WHERE batch = in_batch EXCEPT SELECT position FROM kept))
    )
    UPDATE winnow_private.change c SET jobs = k.jobs FROM kept k WHERE c.position = k.position AND c.jobs <> k.jobs;
END $$;

-- number_changes gives the committed changes their positions, and returns the last position.
-- It runs as its owner, so that a role that may only read gets no change twice.
-- Unless it waits, it leaves the work to another session that is at it.
CREATE FUNCTION winnow_private.number_changes(waits boolean DEFAULT true) RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    row_size      CONSTANT integer := 1000;
    compact_every CONSTANT integer := 50000;
    this_server   CONSTANT text := extract(epoch FROM pg_postmaster_start_time()) || ' ' || pg_relation_filepath('winnow_private.change');
    earlier       bigint;
    head          bigint;
BEGIN
    IF current_setting('transaction_read_only')::boolean OR NOT EXISTS (SELECT FROM winnow_private.new_change) THEN
        RETURN (SELECT max(last_position) FROM winnow_private.change_epoch);
    ELSIF NOT winnow_private.lock_changes(waits) THEN
        RETURN (SELECT max(last_position) FROM winnow_private.change_epoch);
    END IF;
    earlier := (SELECT max(last_position) FROM winnow_private.change_epoch);

    -- The view shows the rows that this statement deletes.
    WITH taken AS (
        DELETE FROM winnow_private.new_change
    ), added AS (
        INSERT INTO winnow_private.change (position, batch, jobs)
        SELECT earlier + max(n), batch, array_agg(job ORDER BY job)
        FROM (SELECT *, row_number() OVER (ORDER BY batch, job) AS n FROM winnow_private.newly_changed) c
        GROUP BY batch, (n - 1) / row_size
        RETURNING position
    )
    SELECT max(position) INTO head FROM added;
    IF head IS NULL THEN
        RETURN earlier;
    END IF;

    UPDATE winnow_private.change_epoch SET last_position = head WHERE last_position = earlier AND server = this_server;
    IF NOT FOUND THEN
        INSERT INTO winnow_private.change_epoch (last_position, server) VALUES (head, this_server);
    END IF;
    IF head / compact_every > earlier / compact_every THEN
        PERFORM winnow_private.compact_changes(batch) FROM (SELECT batch, sum(size) AS size FROM winnow_private.change GROUP BY batch) c
        WHERE size > 1 + 2 * (SELECT open + ended FROM winnow_private.batch_total WHERE batch = c.batch);
    END IF;
    RETURN head;
END $$;

-- A job is logged if it has ended and is the latest revision, before the statement or after it, and the two differ.
-- In a worker's commit no job had ended before, so no record is read.
CREATE FUNCTION winnow_private.log_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM earlier WHERE status <> 'pending') THEN
        INSERT INTO winnow_private.new_change (batch, jobs)
        SELECT batch, array_agg(id) FROM changed WHERE latest AND status <> 'pending' GROUP BY batch;
    ELSE
        INSERT INTO winnow_private.new_change (batch, jobs)
        SELECT batch, array_agg(DISTINCT id) FROM (
            SELECT batch, id FROM (TABLE earlier UNION ALL TABLE changed) j WHERE latest AND status <> 'pending'
            GROUP BY batch, id, md5(ROW(status, record, reason, error, candidate, model, fallback, cached, unchecked, correction, round, version, digest)::text)
            HAVING count(*) = 1
        ) differing GROUP BY batch;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER logged AFTER UPDATE ON winnow_private.job REFERENCING OLD TABLE AS earlier NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.log_jobs();

-- A bill can come after its job has ended.
CREATE FUNCTION winnow_private.log_bills() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO winnow_private.new_change (jobs)
    SELECT array_agg(job) FROM (SELECT job, n, cost_usd FROM changed EXCEPT SELECT job, n, cost_usd FROM earlier) billed HAVING count(*) > 0;
    RETURN NULL;
END $$;

CREATE TRIGGER logged AFTER UPDATE ON winnow_private.attempt REFERENCING OLD TABLE AS earlier NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.log_bills();

CREATE FUNCTION winnow_private.log_scores() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        INSERT INTO winnow_private.new_change (jobs)
        SELECT array_agg(job) FROM (SELECT job, round, confidence FROM changed EXCEPT SELECT job, round, confidence FROM earlier) scored
        HAVING count(*) > 0;
    ELSE
        INSERT INTO winnow_private.new_change (jobs) SELECT array_agg(job) FROM changed HAVING count(*) > 0;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER logged_insert AFTER INSERT ON winnow_private.score REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.log_scores();
CREATE TRIGGER logged_update AFTER UPDATE ON winnow_private.score REFERENCING OLD TABLE AS earlier NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.log_scores();
CREATE TRIGGER logged_delete AFTER DELETE ON winnow_private.score REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION winnow_private.log_scores();

-- log_job is for any table with the column job.
CREATE FUNCTION winnow_private.log_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO winnow_private.new_change (jobs) VALUES (ARRAY[coalesce(NEW.job, OLD.job)]);
    RETURN NULL;
END $$;

CREATE TRIGGER logged AFTER UPDATE OF meta, unread ON winnow_private.document FOR EACH ROW
    WHEN (OLD.meta::text IS DISTINCT FROM NEW.meta::text OR OLD.unread::text IS DISTINCT FROM NEW.unread::text)
    EXECUTE FUNCTION winnow_private.log_job();
CREATE TRIGGER logged AFTER INSERT OR UPDATE OF approved_key ON winnow_private.event FOR EACH ROW WHEN (NEW.approved_key IS NOT NULL)
    EXECUTE FUNCTION winnow_private.log_job();
CREATE TRIGGER logged AFTER UPDATE ON winnow_private.correction FOR EACH ROW EXECUTE FUNCTION winnow_private.log_job();
CREATE TRIGGER logged AFTER INSERT OR UPDATE OR DELETE ON winnow_private.value_verdict FOR EACH ROW EXECUTE FUNCTION winnow_private.log_job();
CREATE TRIGGER logged AFTER INSERT OR UPDATE OR DELETE ON winnow_private.audit FOR EACH ROW EXECUTE FUNCTION winnow_private.log_job();

-- A verdict of wrong also holds for identical documents. That ends if it is undone or overruled, or if its document gets other meta.
CREATE FUNCTION winnow_private.log_identical() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO winnow_private.new_change (digest, record_key)
    SELECT digest, winnow_private.record_key(record) FROM winnow_private.audit WHERE job = coalesce(NEW.job, OLD.job) AND NOT is_right;
    IF TG_TABLE_NAME = 'audit' THEN
        INSERT INTO winnow_private.new_change (digest, record_key) SELECT OLD.digest, winnow_private.record_key(OLD.record) WHERE NOT OLD.is_right;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER logged_identical AFTER INSERT OR UPDATE OR DELETE ON winnow_private.audit FOR EACH ROW
    EXECUTE FUNCTION winnow_private.log_identical();
CREATE TRIGGER logged_identical AFTER UPDATE OF meta ON winnow_private.document FOR EACH ROW WHEN (OLD.meta::text IS DISTINCT FROM NEW.meta::text)
    EXECUTE FUNCTION winnow_private.log_identical();

-- What decided a batch's held values when they were last logged.
CREATE TABLE winnow_private.logged_certificate (
    batch  integer PRIMARY KEY,
    sample integer NOT NULL,
    cutoff double precision
);
INSERT INTO winnow_private.logged_certificate SELECT batch, sample, cutoff FROM winnow_private.certificate WHERE in_force;

-- This runs at the commit, since a transaction may end a certificate and put it in force again.
CREATE FUNCTION winnow_private.log_certificate() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    in_batch integer := coalesce(NEW.batch, OLD.batch);
    earlier  winnow_private.logged_certificate;
    present  winnow_private.logged_certificate;
BEGIN
    DELETE FROM winnow_private.logged_certificate WHERE batch = in_batch RETURNING * INTO earlier;
    INSERT INTO winnow_private.logged_certificate
    SELECT batch, sample, cutoff FROM winnow_private.certificate WHERE batch = in_batch AND in_force RETURNING * INTO present;

    IF (earlier.batch IS NULL) <> (present.batch IS NULL) OR earlier.sample <> present.sample AND earlier.cutoff IS NOT NULL THEN
        INSERT INTO winnow_private.new_change (batch) VALUES (in_batch);
    ELSIF earlier.cutoff IS DISTINCT FROM present.cutoff THEN
        INSERT INTO winnow_private.new_change (jobs)
        SELECT array_agg(job) FROM winnow_private.covered WHERE sample = present.sample AND EXISTS (
            SELECT FROM jsonb_each(ranks)
            WHERE (value::double precision >= earlier.cutoff IS TRUE) <> (value::double precision >= present.cutoff IS TRUE))
        HAVING count(*) > 0;
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER logged AFTER INSERT OR UPDATE OF in_force, cutoff OR DELETE ON winnow_private.certificate
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION winnow_private.log_certificate();

-- How results are announced on NATS, and how far that has come. Whoever has the one row locked is announcing.
CREATE TABLE winnow_private.announcer (
    is_off    boolean NOT NULL DEFAULT false,
    -- The limits for a stream that has to be made, or 0 for the default.
    max_age   interval NOT NULL DEFAULT '0',
    max_bytes bigint NOT NULL DEFAULT 0,
    -- The server has confirmed all changes up to this position, except for the spans in backlog.
    position  bigint NOT NULL DEFAULT 0,
    backlog   jsonb,
    -- The batches whose results are still to be removed from the stream.
    pruned    jsonb,
    trouble   text NOT NULL DEFAULT ''
);
INSERT INTO winnow_private.announcer DEFAULT VALUES;

-- Under a publication of all tables, as tools for change data capture make, Postgres refuses to change a table that has no key.
ALTER TABLE winnow_private.new_change REPLICA IDENTITY FULL;
ALTER TABLE winnow_private.announcer REPLICA IDENTITY FULL;
ALTER TABLE winnow_private.observed_billing REPLICA IDENTITY FULL;
