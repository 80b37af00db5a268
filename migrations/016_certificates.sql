-- Certificates, their samples, and the values that they hold.

-- A random sample of a batch's values. Only a batch's latest one keeps its rows in covered and draw.
CREATE TABLE winnow_private.sample (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch       integer NOT NULL REFERENCES winnow_private.batch ON DELETE CASCADE,
    drawn_at    timestamptz NOT NULL DEFAULT now(),
    -- The latest one that ranks its values, or 0.
    calibration integer NOT NULL
);

-- The models' records as they stood when a sample was drawn.
CREATE TABLE winnow_private.covered (
    sample     integer NOT NULL,
    job        bigint NOT NULL,
    record_key bytea NOT NULL,
    version    text NOT NULL,
    -- For each path, its confidence or, with no calibration, the share of the readings that gave it.
    -- NULL for a record that is not drawn from: it served for fitting, or an audit had judged it wrong.
    ranks      jsonb,

    PRIMARY KEY (sample, job)
);

-- A sample's values, in the order in which their verdicts count.
CREATE TABLE winnow_private.draw (
    sample integer NOT NULL,
    n      integer NOT NULL,
    job    bigint NOT NULL,
    path   text NOT NULL,

    PRIMARY KEY (sample, n),
    UNIQUE (job, path, sample)
);

-- The test of a sample for one target, and what the verdicts showed when they were last counted.
CREATE TABLE winnow_private.certificate (
    id           integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sample       integer NOT NULL REFERENCES winnow_private.sample ON DELETE CASCADE,
    batch        integer NOT NULL,
    in_force     boolean NOT NULL DEFAULT true,
    created_at   timestamptz NOT NULL DEFAULT now(),
    updated_at   timestamptz NOT NULL DEFAULT now(),
    target       double precision NOT NULL,
    plan         json NOT NULL, -- a certify.Plan
    planned      integer NOT NULL,
    state        text NOT NULL DEFAULT 'waiting',
    sampled      integer NOT NULL DEFAULT 0,
    wrong        integer NOT NULL DEFAULT 0,
    -- The accepted set is the values of this rank or above. These four are NULL while there is none.
    cutoff       double precision,
    bound        double precision,
    most_wrong   bigint,
    wrong_in_set integer,

    CONSTRAINT certificate_target UNIQUE (sample, target)
);
CREATE UNIQUE INDEX certificate_in_force ON winnow_private.certificate (batch) WHERE in_force;

-- standing_of says how each value of a job's record stands under a certificate. One that a correction has kept stands
-- as it did in the model's record. It runs as its owner, as a view would.
CREATE FUNCTION winnow_private.standing_of(job_id bigint, sample_id integer, cutoff double precision)
RETURNS TABLE (path text, corrected boolean, is_right boolean, in_set boolean, held boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    j             winnow_private.job := (SELECT found FROM winnow_private.job found WHERE id = job_id);
    model_version text := j.version;
    model_key     bytea;
    -- From a kept value's path in the correction to its path in the model's record.
    model_paths   jsonb;
    model_ranks   jsonb;
    verdicts      jsonb;
    audited       text;
BEGIN
    IF j.correction IS NOT NULL THEN
        SELECT model_record_key, (SELECT jsonb_object_agg(value, key) FROM jsonb_each_text(kept)) INTO model_key, model_paths
        FROM winnow_private.correction WHERE id = j.correction;
        model_version := (SELECT previous_version FROM winnow_private.correction WHERE job = j.id ORDER BY id LIMIT 1);
        audited := (SELECT 'wrong' FROM winnow_private.verdict WHERE job = j.id AND stands AND NOT is_right);
    ELSIF EXISTS (SELECT FROM winnow_private.audit WHERE digest IN (j.digest, (SELECT text_digest FROM winnow_private.adoption WHERE job = j.id))) THEN
        audited := (SELECT audit_verdict FROM winnow_private.job_detail WHERE id = j.id);
    END IF;
    IF cutoff IS NOT NULL THEN
        SELECT ranks INTO model_ranks FROM winnow_private.covered
        WHERE sample = sample_id AND job = j.id AND version = model_version
          AND record_key = coalesce(model_key, winnow_private.record_key(j.record));
    END IF;
    IF EXISTS (SELECT FROM winnow_private.value_verdict WHERE job = j.id) THEN
        verdicts := (SELECT jsonb_object_agg(path, is_right) FROM winnow_private.current_verdict WHERE job = j.id);
    END IF;
    RETURN QUERY
    SELECT v.path, m.path IS NULL, f.is_right, f.in_set, m.path IS NOT NULL AND NOT coalesce(f.is_right, f.in_set AND audited IS NULL)
    FROM winnow_private.values_of(j.record::jsonb) v,
    LATERAL (SELECT CASE WHEN j.correction IS NULL THEN v.path ELSE model_paths ->> v.path END AS path) m,
    LATERAL (
        SELECT coalesce((verdicts -> v.path)::boolean, CASE WHEN audited = 'right' THEN true END) AS is_right,
               coalesce((model_ranks -> m.path)::double precision >= cutoff, false) AS in_set
    ) f;
END $$;

-- One row for each value of a batch that has a certificate. Most records are as the sample found them, and
-- nobody has judged them. Their ranks say all that standing_of would, in a tenth of the time.
CREATE VIEW winnow_private.certified_value AS
SELECT j.id AS job, c.batch, v.*
FROM winnow_private.certificate c
JOIN winnow_private.job j ON j.batch = c.batch AND j.latest AND j.record IS NOT NULL
LEFT JOIN winnow_private.covered k ON k.sample = c.sample AND k.job = j.id,
LATERAL (
    SELECT CASE WHEN j.correction IS NULL AND k.version = j.version AND k.record_key = winnow_private.record_key(j.record)
                 AND NOT EXISTS (SELECT FROM winnow_private.value_verdict WHERE job = j.id)
                 AND NOT EXISTS (SELECT FROM winnow_private.audit WHERE digest = j.digest)
                 AND NOT EXISTS (SELECT FROM winnow_private.adoption WHERE job = j.id) THEN k.ranks END AS ranks
    OFFSET 0
) untouched,
LATERAL (
    SELECT key AS path, false AS corrected, NULL::boolean AS is_right, in_set, NOT in_set AS held
    FROM jsonb_each(untouched.ranks), LATERAL (SELECT (value::double precision >= c.cutoff) IS TRUE AS in_set) f
    UNION ALL
    SELECT * FROM winnow_private.standing_of(j.id, c.sample, c.cutoff) WHERE untouched.ranks IS NULL
) v
WHERE c.in_force;

-- One row for each value that is held: its batch has a certificate, and neither that nor a verdict vouches for it.
CREATE VIEW winnow_private.held_value AS
SELECT job, batch, path FROM winnow_private.certified_value WHERE held;

-- held_paths lists a job's held values, or is NULL. Written out in the public views, it would have
-- Postgres spend seconds on compiling their queries, even for a batch with no certificate.
CREATE FUNCTION winnow_private.held_paths(job_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (SELECT jsonb_agg(path ORDER BY path) FROM winnow_private.held_value WHERE job = job_id);
END $$;

-- For each certificate in force, the jobs whose record has changed, gone or arrived since its sample was drawn.
-- A correction is no such change.
CREATE VIEW winnow_private.changed_job AS
SELECT c.batch, j.id AS job, j.document_id, j.finished_at
FROM winnow_private.certificate c
JOIN winnow_private.job j ON j.batch = c.batch
LEFT JOIN winnow_private.covered k ON k.sample = c.sample AND k.job = j.id
WHERE c.in_force AND CASE
    WHEN NOT j.latest OR j.record IS NULL THEN k.job IS NOT NULL
    WHEN j.correction IS NOT NULL THEN false
    ELSE k.job IS NULL OR k.version <> j.version OR k.record_key <> winnow_private.record_key(j.record) END;

-- The bound of the accepted set does not hold for a part of it. So lower_bound supposes that every wrong value
-- that the set may have, and that nobody has found, is among those that are still accepted. If people have
-- found more than it may have, there is no bound.
--
-- A change to the batch outdates a certificate only if the sample can no longer serve: its bound has fallen under
-- the target, or it waits for a value that has changed, or it has failed and one of its values has changed.
CREATE VIEW winnow.certificates AS
SELECT b.task, b.name AS batch,
       CASE WHEN NOT c.in_force THEN 'replaced'
            WHEN CASE WHEN c.state = 'certified' THEN (l.lower_bound >= c.target) IS NOT TRUE ELSE EXISTS (
                SELECT FROM winnow_private.draw d, LATERAL (SELECT FROM winnow_private.changed_job WHERE job = d.job LIMIT 1) changed
                WHERE d.sample = c.sample AND (c.state = 'failed' OR d.n > c.sampled AND d.n <= c.planned)) END THEN 'outdated'
            ELSE c.state END AS state,
       c.target, l.lower_bound, c.sampled, c.wrong, c.planned,
       n.accepted AS accepted_values, n.held AS held_values, n.judged AS judged_right_values, n.corrected AS corrected_values,
       n.changed AS changed_documents, c.cutoff, c.created_at, c.updated_at, c.id AS certificate
FROM winnow_private.certificate c
JOIN winnow_private.batch b ON b.id = c.batch
LEFT JOIN LATERAL (
    SELECT count(*) FILTER (WHERE NOT held) AS accepted,
           count(*) FILTER (WHERE held) AS held,
           count(*) FILTER (WHERE is_right) AS judged,
           count(*) FILTER (WHERE corrected) AS corrected,
           count(*) FILTER (WHERE in_set AND NOT held) AS accepted_in_set,
           c.most_wrong - greatest(c.wrong_in_set, count(*) FILTER (WHERE in_set AND NOT is_right)) AS most_wrong_left,
           (SELECT count(DISTINCT document_id) FROM winnow_private.changed_job WHERE batch = c.batch) AS changed
    FROM winnow_private.certified_value WHERE batch = c.batch AND c.in_force
    HAVING c.in_force
) n ON true,
LATERAL (
    SELECT CASE WHEN c.state = 'certified' AND n.accepted > 0 AND n.most_wrong_left >= 0 AND (n.accepted_in_set > 0 OR n.changed = 0) THEN
        least(c.bound, greatest(0, trunc(1 - n.most_wrong_left::numeric / n.accepted, 6)))
    END AS lower_bound
) l;

COMMENT ON VIEW winnow.certificates IS 'One row for each target that a sample of a batch has been tested for. The counts of values are those of this moment.';
COMMENT ON COLUMN winnow.certificates.task IS 'The task''s name.';
COMMENT ON COLUMN winnow.certificates.batch IS 'The batch''s name.';
COMMENT ON COLUMN winnow.certificates.state IS 'waiting, certified, failed, outdated (the batch has changed too much for the sample) or replaced (a later one is in force).';
COMMENT ON COLUMN winnow.certificates.target IS 'The share of the accepted values that must be right, from 0 to 1.';
COMMENT ON COLUMN winnow.certificates.lower_bound IS 'With 95% confidence, at least this share of the accepted values is right. NULL if nothing is certified.';
COMMENT ON COLUMN winnow.certificates.sampled IS 'The drawn values that are judged, up to the first that is not.';
COMMENT ON COLUMN winnow.certificates.wrong IS 'How many of those are wrong, held ones included.';
COMMENT ON COLUMN winnow.certificates.planned IS 'The size that the sample is to have.';
COMMENT ON COLUMN winnow.certificates.accepted_values IS 'The batch''s values that are not held. NULL if replaced, as are the next four.';
COMMENT ON COLUMN winnow.certificates.held_values IS 'The batch''s other values.';
COMMENT ON COLUMN winnow.certificates.judged_right_values IS 'The accepted values that were judged right.';
COMMENT ON COLUMN winnow.certificates.corrected_values IS 'The accepted values that people gave in corrections.';
COMMENT ON COLUMN winnow.certificates.changed_documents IS 'Documents whose record has changed, gone or arrived since the sample was drawn.';
COMMENT ON COLUMN winnow.certificates.cutoff IS 'The least confidence that the sample vouches for. With no calibration, the least share of readings that agree.';
COMMENT ON COLUMN winnow.certificates.created_at IS 'When the target was first asked for.';
COMMENT ON COLUMN winnow.certificates.updated_at IS 'When the verdicts last changed its result.';
COMMENT ON COLUMN winnow.certificates.certificate IS 'Its number.';

CALL winnow_private.grant_to_readers('winnow.certificates');
