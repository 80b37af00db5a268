-- Records that keep their values when their schema grows.

-- A round in which a job keeps its record, and is asked for some fields alone, or for none.
CREATE TABLE winnow_private.growth (
    job          bigint NOT NULL REFERENCES winnow_private.job ON DELETE CASCADE,
    started_at   timestamptz NOT NULL DEFAULT now(),
    ended_at     timestamptz,
    round        integer NOT NULL,
    -- The round in which the document was last read whole.
    first_round  integer NOT NULL,
    -- The job's outcome before. See end_growths.
    previous_finished_at  timestamptz NOT NULL,
    previous_fallback     boolean NOT NULL,
    previous_cached       boolean NOT NULL,
    previous_version      text NOT NULL,
    previous_record       json NOT NULL,
    previous_models       text,
    previous_model        text,
    previous_replay_model text,
    previous_evidence     json,
    previous_unchecked    json,
    previous_verdict      text,
    -- Its held values, and the sample and the cutoff of the certificate that held them.
    previous_held         jsonb,
    sample                integer,
    cutoff                double precision,
    -- Of the grown record: true if a person vouches for all that it has, and false if it has fields that nobody has seen.
    is_gold      boolean,
    version      text NOT NULL,
    plan         json NOT NULL, -- a task.Growth
    -- The names of the fields that are asked for.
    asked        text,
    -- By path, what was known of each value that the record had, or had before a field was removed. See standing_before.
    standing     jsonb NOT NULL,
    -- running, grown, failed, cancelled, rejected, or corrected if a person gave the record first.
    outcome      text NOT NULL DEFAULT 'running',
    error        text,
    -- Of the grown record, and the entries of standing that hold for it.
    record_key   bytea,
    carried      jsonb,
    PRIMARY KEY (job, round)
);

-- Takes the place of kept once the record has grown, and kept stays as the person left it. It also has the values
-- that a model has given since. They were in no record before, so their keys begin with [], as no path does.
ALTER TABLE winnow_private.correction ADD COLUMN grown_kept jsonb;

-- The job's version and round when its gold was given. Gold says nothing of the fields that came later.
ALTER TABLE winnow_private.gold ADD COLUMN version text, ADD COLUMN round integer;
UPDATE winnow_private.gold g SET version = j.version, round = j.round FROM winnow_private.job j WHERE j.id = g.job;

CREATE OR REPLACE VIEW winnow_private.current_verdict AS
SELECT DISTINCT ON (v.job, v.path) v.job, coalesce(coalesce(c.grown_kept, c.kept) ->> v.path, v.path) AS path, v.is_right, v.from_gold,
       v.judged_by, v.judged_at, v.id AS verdict_id
FROM winnow_private.value_verdict v
JOIN winnow_private.job j ON j.id = v.job
LEFT JOIN winnow_private.correction c ON c.id = j.correction
WHERE CASE WHEN j.correction IS NULL THEN v.record_key = winnow_private.record_key(j.record)
           ELSE v.record_key = c.model_record_key AND coalesce(c.grown_kept, c.kept) ? v.path END
ORDER BY v.job, v.path, v.id DESC;

-- The growth that gave a job the record that it has now.
CREATE VIEW winnow_private.current_growth AS
SELECT DISTINCT ON (g.job) g.*
FROM winnow_private.growth g JOIN winnow_private.job j ON j.id = g.job
WHERE g.record_key = winnow_private.record_key(j.record)
ORDER BY g.job, g.round DESC;

-- standing_before lists what speaks for or against each value of a job's record: that a person gave it, its key among the model's
-- values of a corrected record, its verdict, its rank in a sample, and an approval. An audit's "right" counts as a verdict on each.
CREATE FUNCTION winnow_private.standing_before(j winnow_private.job, is_approved boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    earlier  jsonb := coalesce((SELECT standing FROM winnow_private.growth WHERE job = j.id AND round = j.round), '{}');
    carried  jsonb := (SELECT g.carried FROM winnow_private.current_growth g WHERE job = j.id);
    keys     jsonb := (SELECT jsonb_object_agg(value, key) FROM winnow_private.correction, jsonb_each_text(coalesce(grown_kept, kept))
                       WHERE id = j.correction);
    verdicts jsonb := (SELECT jsonb_object_agg(path, jsonb_build_object('right', is_right, 'by', judged_by, 'at', judged_at, 'gold', from_gold))
                       FROM winnow_private.current_verdict WHERE job = j.id);
    audit    jsonb := (SELECT jsonb_build_object('right', true, 'by', audited_by, 'at', audited_at, 'gold', false)
                       FROM winnow_private.verdict WHERE job = j.id AND stands AND is_right AND j.correction IS NULL);
    drawn    winnow_private.covered := (
        SELECT k FROM winnow_private.certificate c JOIN winnow_private.covered k ON k.sample = c.sample AND k.job = j.id
        WHERE c.batch = j.batch AND c.in_force AND j.correction IS NULL AND k.version = j.version AND k.record_key = winnow_private.record_key(j.record));
BEGIN
    IF earlier = '{}' AND j.correction IS NULL AND NOT is_approved AND num_nonnulls(carried, verdicts, audit, drawn.ranks) = 0 THEN
        RETURN earlier;
    END IF;
    RETURN (
        SELECT earlier - coalesce(array_agg(path), '{}')
               || coalesce(jsonb_object_agg(path, known || jsonb_build_object('value', value)) FILTER (WHERE known <> '{}'), '{}')
        FROM winnow_private.values_of(j.record::jsonb), jsonb_strip_nulls(jsonb_build_object(
            'person', nullif(j.correction IS NOT NULL AND keys -> path IS NULL, false),
            'key', keys -> path,
            'verdict', coalesce(verdicts -> path, audit),
            'drawn', CASE WHEN drawn.ranks ? path THEN jsonb_build_object('sample', drawn.sample, 'rank', drawn.ranks -> path)
                          ELSE carried -> path -> 'drawn' END,
            'approved', CASE WHEN is_approved THEN 'true' ELSE carried -> path -> 'approved' END)) known);
END $$;

-- carry_over gives the values that a growth has kept what was known of them, and leaves the new ones with nothing.
CREATE FUNCTION winnow_private.carry_over(j winnow_private.job, g winnow_private.growth) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    grown_key  bytea := winnow_private.record_key(j.record);
    unchanged  jsonb := (SELECT coalesce(jsonb_object_agg(path, value), '{}') FROM winnow_private.values_of((g.plan -> 'kept')::jsonb));
    known      jsonb := (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(g.standing) WHERE value -> 'value' = unchanged -> key);
    model_key  bytea;
    model_keys jsonb;
BEGIN
    UPDATE winnow_private.growth SET outcome = 'grown', ended_at = now(), record_key = grown_key, carried = nullif(known, '{}')
    WHERE job = j.id AND round = j.round;
    UPDATE winnow_private.score SET round = j.round,
        confidence = (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(confidence) WHERE unchanged ? key)
    WHERE job = j.id AND round >= j.round - 1;

    IF j.correction IS NOT NULL THEN
        UPDATE winnow_private.job SET models = NULL, replay_model = NULL WHERE id = j.id;
        SELECT coalesce(jsonb_object_agg(path, coalesce(known -> path ->> 'key', format('[]%s %s', j.round, path))), '{}') INTO model_keys
        FROM winnow_private.values_of(j.record::jsonb) WHERE known -> path -> 'person' IS NULL;
        UPDATE winnow_private.correction SET
            grown_kept = (SELECT coalesce(jsonb_object_agg(value, key), '{}') FROM jsonb_each_text(model_keys)),
            model_record_key = coalesce(model_record_key, grown_key)
        WHERE id = j.correction RETURNING model_record_key INTO model_key;
    END IF;

    INSERT INTO winnow_private.value_verdict (job, record_key, path, value, is_right, judged_by, judged_at, from_gold)
    SELECT j.id, coalesce(model_key, grown_key), coalesce(model_keys ->> k.key, k.key), (k.value -> 'value')::json, v."right", v.by, v.at, v.gold
    FROM jsonb_each(known) k, jsonb_to_record(k.value -> 'verdict') AS v("right" boolean, by text, at timestamptz, gold boolean)
    WHERE v."right" IS NOT NULL
      AND NOT EXISTS (SELECT FROM winnow_private.current_verdict c WHERE c.job = j.id AND c.path = k.key AND c.is_right = v."right");
END $$;

-- end_growths follows any statement that may have ended some jobs. One that has ended without a record gets back the one that
-- it had, unless that has a value which the task now refuses.
CREATE FUNCTION winnow_private.end_growths(jobs bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    g     winnow_private.growth;
    j     winnow_private.job;
    cause text;
BEGIN
    FOR g IN SELECT * FROM winnow_private.growth WHERE job = ANY(jobs) AND outcome = 'running' ORDER BY job LOOP
        SELECT * INTO j FROM winnow_private.job WHERE id = g.job AND round = g.round AND status IN ('succeeded', 'rejected', 'cancelled');
        CONTINUE WHEN NOT FOUND;
        IF j.status = 'succeeded' THEN
            PERFORM winnow_private.carry_over(j, g);
        ELSIF j.status = 'rejected' AND g.plan -> 'invalid' IS NOT NULL THEN
            UPDATE winnow_private.growth SET outcome = 'rejected', error = j.error, ended_at = now() WHERE job = j.id AND round = j.round;
        ELSE
            cause := coalesce(j.error, 'the work was stopped');
            UPDATE winnow_private.growth SET outcome = CASE j.status WHEN 'rejected' THEN 'failed' ELSE 'cancelled' END, error = cause, ended_at = now()
            WHERE job = j.id AND round = j.round;
            UPDATE winnow_private.score SET round = j.round WHERE job = j.id AND round = j.round - 1;
            UPDATE winnow_private.job_readings SET round = j.round WHERE job = j.id AND round = j.round - 1;
            UPDATE winnow_private.job SET
                status = 'succeeded', version = g.previous_version, record = g.previous_record, evidence = g.previous_evidence,
                unchecked = g.previous_unchecked, models = g.previous_models, model = g.previous_model, replay_model = g.previous_replay_model,
                fallback = g.previous_fallback, cached = g.previous_cached, reason = NULL, problems = NULL, candidate = NULL,
                error = 'the record is that of an earlier version of the task' || coalesce(', and did not get ' || g.asked, '') || ': ' || cause
            WHERE id = j.id;
        END IF;
        -- A doubt lapses with the job's next record, and this is still the same one.
        UPDATE winnow_private.doubt SET since = now() WHERE job = j.id AND since >= g.previous_finished_at;
        DELETE FROM winnow_private.job_stage WHERE batch = j.batch AND job = j.id;
        PERFORM winnow_private.note_stages(ARRAY[j.id]);
    END LOOP;
END $$;

-- A record that has grown keeps the stage of its whole reading, unless a new field took more. One that has failed to has an error.
CREATE OR REPLACE VIEW winnow_private.stage_from_attempts AS
SELECT j.batch, j.id AS job, j.latest, j.correction IS NULL AND a.retry_accepted IS TRUE AS rescued, CASE
    WHEN j.error IS NOT NULL THEN 'kept'
    WHEN j.correction IS NOT NULL THEN 'corrected'
    WHEN j.fallback THEN 'fallback'
    WHEN j.cached THEN 'cached'
    WHEN (SELECT without_lead FROM winnow_private.job_readings WHERE job = j.id AND round = j.round) THEN 'reader'
    WHEN (a.turned_down OR a.accepted IS NOT TRUE) AND NOT EXISTS (
        SELECT FROM winnow_private.attempt x WHERE x.job = j.id AND x.round = whole.round AND x.reading = 0 AND x.outcome = 'accepted'
        AND (SELECT version FROM winnow_private.request_head WHERE id = x.head) = whole.version
        OFFSET 0) THEN 'recovered' -- OFFSET keeps the planner from reading every attempt for this
    WHEN a.reasked THEN 'reasked'
    WHEN a.repaired THEN 'repaired'
    ELSE 'first_try' END AS stage
FROM winnow_private.job j,
LATERAL (
    SELECT coalesce(max(first_round), j.round) AS round, coalesce((array_agg(previous_version ORDER BY round))[1], j.version) AS version,
           array_agg(round) FILTER (WHERE outcome = 'grown') AS grown
    FROM winnow_private.growth
    WHERE job = j.id AND first_round = (SELECT first_round FROM winnow_private.growth WHERE job = j.id AND round = j.round)
) whole,
LATERAL (
    SELECT bool_or(reading = 0 AND purpose = 'reask') AS reasked,
           bool_or(reading = 0 AND outcome = 'accepted' AND repairs <> '{}') AS repaired,
           bool_or(reading = 0 AND outcome = 'accepted' AND round = whole.round) AS accepted,
           bool_or(reading = 0 AND reply IS NOT NULL AND outcome NOT IN ('accepted', 'tool_call', 'embedded', 'late') AND round = whole.round) AS turned_down,
           bool_or(outcome = 'accepted' AND (purpose = 'reask' OR after_bad_reply)) AS retry_accepted
    FROM winnow_private.attempt WHERE job = j.id AND round = ANY(whole.round || whole.grown)
) a
WHERE j.status = 'succeeded';

-- A record that was judged wrong stays so when it grows.
CREATE OR REPLACE VIEW winnow_private.job_detail AS
SELECT j.*,
       1 + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND o.latest)
         + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND NOT o.latest)
       AS revision,
       -- The second condition spares nearly every job the subquery.
       CASE WHEN j.correction IS NULL AND (j.digest IN (SELECT digest FROM winnow_private.audit) OR j.id IN (
           SELECT o.job FROM winnow_private.adoption o JOIN winnow_private.audit a ON a.digest = o.text_digest)) THEN coalesce((
           SELECT CASE WHEN v.is_right THEN 'right' ELSE 'wrong' END
           FROM winnow_private.verdict v
           WHERE v.digest IN (j.digest, (SELECT text_digest FROM winnow_private.adoption WHERE job = j.id))
             AND v.final AND v.record::jsonb = j.record::jsonb AND (
               v.job = j.id
               OR NOT v.is_right
               AND (SELECT task FROM winnow_private.batch WHERE id = v.batch) = (SELECT task FROM winnow_private.batch WHERE id = j.batch)
               AND (v.cached OR j.cached OR (SELECT meta::jsonb FROM winnow_private.document WHERE job = v.job)
                       IS NOT DISTINCT FROM (SELECT meta::jsonb FROM winnow_private.document WHERE job = j.id)))
           ORDER BY v.job = j.id DESC LIMIT 1
       ), (SELECT 'wrong' FROM winnow_private.current_growth WHERE job = j.id AND previous_verdict = 'wrong')) END AS audit_verdict
FROM winnow_private.job j;

-- held_before lists the held values of the record that a growing job had, or is NULL. A certificate that has changed
-- since the growth began says nothing of that record, so it holds all that no person gave or judged right.
CREATE FUNCTION winnow_private.held_before(job_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN (c.sample, c.cutoff) IS NOT DISTINCT FROM (g.sample, g.cutoff) THEN g.previous_held ELSE (
            SELECT jsonb_agg(path ORDER BY path) FROM winnow_private.values_of(g.previous_record::jsonb)
            WHERE g.standing -> path -> 'person' IS NULL AND g.standing -> path -> 'verdict' -> 'right' IS DISTINCT FROM 'true') END
        FROM winnow_private.job j
        JOIN winnow_private.growth g ON g.job = j.id AND g.round = j.round AND g.outcome = 'running'
        JOIN winnow_private.certificate c ON c.batch = j.batch AND c.in_force
        WHERE j.id = job_id);
END $$;

-- The jobs as results, exports and announcements show them: one that is growing still has the outcome that it had.
CREATE VIEW winnow_private.delivered_job AS
SELECT j.id, j.batch, j.document_id, j.digest, j.round, j.latest, j.revision, j.submitted_at, j.sequence, j.correction, j.reason,
       g.job IS NOT NULL AS is_growing,
       CASE WHEN g.job IS NULL THEN j.status ELSE 'succeeded' END AS status,
       coalesce(g.previous_record, j.record) AS record, coalesce(g.previous_evidence, j.evidence) AS evidence,
       coalesce(g.previous_unchecked, j.unchecked) AS unchecked, coalesce(g.previous_version, j.version) AS version,
       coalesce(g.previous_fallback, j.fallback) AS fallback, coalesce(g.previous_cached, j.cached) AS cached,
       coalesce(g.previous_finished_at, j.finished_at) AS finished_at,
       CASE WHEN g.job IS NULL THEN j.error END AS error, CASE WHEN g.job IS NULL THEN j.candidate END AS candidate,
       CASE WHEN g.job IS NULL THEN j.models ELSE g.previous_models END AS models,
       CASE WHEN g.job IS NULL THEN j.model ELSE g.previous_model END AS model,
       CASE WHEN g.job IS NULL THEN j.audit_verdict ELSE g.previous_verdict END AS audit_verdict,
       CASE WHEN g.job IS NULL THEN (SELECT confidence FROM winnow_private.current_score WHERE job = j.id)
            WHEN j.correction IS NULL THEN (SELECT confidence FROM winnow_private.score WHERE job = j.id AND round >= j.round - 1) END AS confidence,
       CASE WHEN j.batch NOT IN (SELECT batch FROM winnow_private.certificate) THEN NULL
            WHEN g.job IS NULL THEN winnow_private.held_paths(j.id) ELSE winnow_private.held_before(j.id) END AS held
FROM winnow_private.job_detail j
-- CASE hides the statistics. From before a growth, they would have the planner compare every job with every growing one.
LEFT JOIN winnow_private.growth g ON g.job = j.id AND g.round = j.round AND CASE WHEN g.outcome = 'running' THEN true END;

CREATE OR REPLACE VIEW winnow.results AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.record::jsonb AS record, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       j.fallback, j.cached, j.finished_at, j.evidence::jsonb AS evidence, j.id AS job, j.unchecked::jsonb AS unchecked,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict, CASE WHEN j.correction IS NULL THEN d.unread::jsonb END AS unread, j.confidence, j.held
FROM winnow_private.delivered_job j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest AND j.record IS NOT NULL;

-- A value that a growth has kept has the rank that it had when the sample was drawn. A new one has none, so it is held.
CREATE OR REPLACE FUNCTION winnow_private.standing_of(job_id bigint, sample_id integer, cutoff double precision)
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
    grown         winnow_private.growth;
BEGIN
    IF j.correction IS NOT NULL THEN
        SELECT model_record_key, (SELECT jsonb_object_agg(value, key) FROM jsonb_each_text(coalesce(grown_kept, kept))) INTO model_key, model_paths
        FROM winnow_private.correction WHERE id = j.correction;
        model_version := (SELECT previous_version FROM winnow_private.correction WHERE job = j.id ORDER BY id LIMIT 1);
        audited := (SELECT 'wrong' FROM winnow_private.verdict WHERE job = j.id AND stands AND NOT is_right);
    ELSIF EXISTS (SELECT FROM winnow_private.audit WHERE digest IN (j.digest, (SELECT text_digest FROM winnow_private.adoption WHERE job = j.id))) THEN
        audited := (SELECT audit_verdict FROM winnow_private.job_detail WHERE id = j.id);
    END IF;
    SELECT * INTO grown FROM winnow_private.growth
    WHERE job = j.id AND record_key = coalesce(model_key, winnow_private.record_key(j.record)) ORDER BY round DESC LIMIT 1;
    IF j.correction IS NOT NULL AND grown.previous_verdict = 'wrong' THEN
        audited := 'wrong';
    END IF;
    IF cutoff IS NOT NULL THEN
        SELECT ranks INTO model_ranks FROM winnow_private.covered
        WHERE sample = sample_id AND job = j.id AND version = model_version
          AND record_key = coalesce(model_key, winnow_private.record_key(j.record));
        IF NOT FOUND THEN
            SELECT jsonb_object_agg(key, value -> 'drawn' -> 'rank') INTO model_ranks FROM jsonb_each(grown.carried)
            WHERE (value -> 'drawn' ->> 'sample')::integer = sample_id;
        END IF;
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

-- An approval still releases the values that it was given for, and no other.
CREATE OR REPLACE VIEW winnow_private.certified_value AS
SELECT j.id AS job, c.batch, v.path, v.corrected, v.is_right, v.in_set,
       v.held AND NOT released.by_approval AS held, v.held AND released.by_approval AS approved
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
    SELECT CASE WHEN EXISTS (
               SELECT FROM winnow_private.event
               WHERE job = j.id AND kind = 'review' AND result = 'approved' AND approved_key = winnow_private.record_key(j.record) OFFSET 0)
           THEN (SELECT audit_verdict IS DISTINCT FROM 'wrong' FROM winnow_private.job_detail WHERE id = j.id) ELSE false END AS stands,
           CASE WHEN untouched.ranks IS NULL THEN (
               SELECT carried FROM winnow_private.current_growth WHERE job = j.id AND carried IS NOT NULL
                 AND (SELECT audit_verdict IS DISTINCT FROM 'wrong' FROM winnow_private.job_detail WHERE id = j.id)) END AS carried
    OFFSET 0
) approval,
LATERAL (
    SELECT key AS path, false AS corrected, NULL::boolean AS is_right, in_set, NOT in_set AS held
    FROM jsonb_each(untouched.ranks), LATERAL (SELECT (value::double precision >= c.cutoff) IS TRUE AS in_set) f
    UNION ALL
    SELECT * FROM winnow_private.standing_of(j.id, c.sample, c.cutoff) WHERE untouched.ranks IS NULL
) v,
LATERAL (SELECT (approval.stands OR approval.carried -> v.path -> 'approved' IS NOT NULL) AND v.is_right IS NULL AS by_approval) released
WHERE c.in_force;

-- count_unasked gives, by path, how many of a grown record's readings were not asked for a value.
CREATE FUNCTION winnow_private.count_unasked(readings json) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(path, n) FROM (
        SELECT path, count(*) AS n FROM json_array_elements(readings) reading, json_array_elements_text(reading -> 'unasked') path GROUP BY path) counted);
END $$;

CREATE OR REPLACE VIEW winnow.field_values AS
SELECT b.task, b.name AS batch, j.document_id AS id, v.path, v.value,
       (m.confidence ->> v.path)::double precision AS confidence,
       coalesce((m.agreed ->> v.path)::integer, 1) AS agreed,
       coalesce(m.readings, 1) - coalesce((m.unasked ->> v.path)::integer, 0) AS readings,
       coalesce(m.held ? v.path, false) AS held,
       CASE (r.verdict ->> 0)::boolean WHEN true THEN 'right' WHEN false THEN 'wrong' END AS verdict, r.verdict ->> 1 AS judged_by,
       -- The first branch passes over a quoted name, which may look like an index.
       regexp_replace(v.path, '(\["(?:[^"\\]|\\.)*"\])|(\[)\d+(\])', '\1\2\3', 'g') AS field, j.id AS job
FROM winnow_private.job j
JOIN winnow_private.batch b ON b.id = j.batch,
-- OFFSET 0 has these looked up once for a record, and not for each of its values. A verdict is a pair: is it right, and who says so.
LATERAL (
    SELECT j.record::jsonb AS record,
           (SELECT confidence FROM winnow_private.current_score WHERE job = j.id),
           (SELECT agreed FROM winnow_private.current_readings WHERE job = j.id),
           (SELECT count FROM winnow_private.current_readings WHERE job = j.id) AS readings,
           (SELECT winnow_private.count_unasked(readings) FROM winnow_private.current_readings WHERE job = j.id) AS unasked,
           CASE WHEN j.batch IN (SELECT batch FROM winnow_private.certificate) THEN winnow_private.held_paths(j.id) END AS held,
           (SELECT jsonb_object_agg(path, jsonb_build_array(is_right, judged_by)) FROM winnow_private.current_verdict WHERE job = j.id) AS verdicts,
           (SELECT jsonb_build_array(true, audited_by) FROM winnow_private.verdict WHERE job = j.id AND stands AND is_right) AS audit,
           (SELECT jsonb_build_array(true, corrected_by) FROM winnow_private.correction WHERE id = j.correction) AS correction,
           -- For each of the model's values in a corrected record: was it in the record that was corrected?
           (SELECT jsonb_object_agg(k.value, NOT starts_with(k.key, '[]'))
            FROM winnow_private.correction, jsonb_each_text(coalesce(grown_kept, kept)) k WHERE id = j.correction) AS kept
    OFFSET 0
) m,
LATERAL winnow_private.values_of(m.record) v,
LATERAL (
    SELECT coalesce(m.verdicts -> v.path, CASE m.kept ->> v.path WHEN 'true' THEN m.audit WHEN 'false' THEN NULL
                                          ELSE coalesce(m.correction, m.audit) END) AS verdict
) r
WHERE j.latest AND j.status = 'succeeded';

COMMENT ON VIEW winnow.results IS 'One row for each document whose latest revision has a record. A record that is getting new fields is shown as it was.';
COMMENT ON VIEW winnow.field_values IS 'One row for each value of each record in results, except those that are getting new fields. A value is a string, a number or a boolean, and is not empty.';
COMMENT ON COLUMN winnow.batches.succeeded IS 'Documents that have a record, and are not being asked for new fields.';
COMMENT ON COLUMN winnow.jobs.error IS 'The reason for the reject, in words. Beside a record, why it did not get the task''s new fields.';
