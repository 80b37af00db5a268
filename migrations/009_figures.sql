-- Upper bounds on cost, earlier revisions, and verdicts that belong to a record.

-- A verdict was kept for each round of a job. From here on every verdict is kept, and it
-- holds for the record that was judged, in whichever round the job has that record.
ALTER TABLE winnow_private.audit
    DROP CONSTRAINT audit_pkey,
    ADD COLUMN id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- The job's, at the time. They find the other documents that have the same record.
    ADD COLUMN digest bytea,
    ADD COLUMN cached boolean;
UPDATE winnow_private.audit a SET digest = j.digest, cached = j.cached AND j.round = a.round
FROM winnow_private.job j WHERE j.id = a.job;
ALTER TABLE winnow_private.audit ALTER digest SET NOT NULL, ALTER cached SET NOT NULL;
CREATE INDEX audit_job ON winnow_private.audit (job);
CREATE INDEX audit_digest ON winnow_private.audit (digest);

-- A verdict is final unless the same record of the same job was judged again. A final one
-- stands if that record is the last that a model gave for the document.
CREATE VIEW winnow_private.verdict AS
SELECT a.*, j.batch, j.document_id, f.final,
       coalesce(f.final AND j.latest AND a.record::jsonb = CASE WHEN j.correction IS NULL THEN j.record ELSE (
           SELECT previous_record FROM winnow_private.correction WHERE job = j.id ORDER BY id LIMIT 1) END::jsonb, false) AS stands
FROM winnow_private.audit a
JOIN winnow_private.job j ON j.id = a.job,
LATERAL (
    SELECT NOT EXISTS (
        SELECT FROM winnow_private.audit later
        WHERE later.job = a.job AND (later.audited_at, later.id) > (a.audited_at, a.id) AND later.record::jsonb = a.record::jsonb
    ) AS final
) f;

-- To correct a record of an audit's sample is to judge it wrong.
INSERT INTO winnow_private.audit (job, round, is_right, audited_at, audited_by, record, digest, cached)
SELECT j.id, j.round, false, c.corrected_at, c.corrected_by, c.previous_record, j.digest, false
FROM (SELECT DISTINCT ON (job) * FROM winnow_private.correction ORDER BY job, id) c
JOIN winnow_private.job j ON j.id = c.job
WHERE c.previous_record IS NOT NULL
  AND (j.batch, j.document_id) IN (SELECT batch, document_id FROM winnow_private.verdict WHERE audited_at <= c.corrected_at)
  AND NOT EXISTS (SELECT FROM winnow_private.verdict v
                  WHERE v.job = j.id AND v.final AND NOT v.is_right AND v.record::jsonb = c.previous_record::jsonb);

-- job_detail adds to each job its number among its document's revisions, and the verdict on its
-- record. With no verdict of its own, a record is wrong if it was judged so for an identical
-- document of the task: one with the same content, and the same meta or an answer from a cache.
CREATE VIEW winnow_private.job_detail AS
SELECT j.*,
       1 + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND o.latest)
         + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND NOT o.latest)
       AS revision,
       -- The second condition spares nearly every job the subquery.
       CASE WHEN j.correction IS NULL AND j.digest IN (SELECT digest FROM winnow_private.audit) THEN (
           SELECT CASE WHEN v.is_right THEN 'right' ELSE 'wrong' END
           FROM winnow_private.verdict v
           WHERE v.digest = j.digest AND v.final AND v.record::jsonb = j.record::jsonb AND (
               v.job = j.id
               OR NOT v.is_right
               AND (SELECT task FROM winnow_private.batch WHERE id = v.batch) = (SELECT task FROM winnow_private.batch WHERE id = j.batch)
               AND (v.cached OR j.cached OR (SELECT meta::jsonb FROM winnow_private.document WHERE job = v.job)
                       IS NOT DISTINCT FROM (SELECT meta::jsonb FROM winnow_private.document WHERE job = j.id)))
           ORDER BY v.job = j.id DESC LIMIT 1
       ) END AS audit_verdict
FROM winnow_private.job j;

-- judged_wrong_at is when a job's record was first judged wrong for any document with its content.
CREATE FUNCTION winnow_private.judged_wrong_at(j winnow_private.job) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT min(v.audited_at) FROM winnow_private.verdict v
            WHERE v.digest = j.digest AND v.final AND NOT v.is_right AND v.record::jsonb = j.record::jsonb);
END $$;

CREATE OR REPLACE FUNCTION winnow_private.may_serve(j winnow_private.job, ttl interval) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT j.status = 'succeeded' AND j.finished_at > now() - ttl AND winnow_private.judged_wrong_at(j) IS NULL
        AND NOT EXISTS (SELECT FROM winnow_private.doubt d WHERE d.job = j.id AND d.since >= j.finished_at)
$$;

DROP FUNCTION winnow_private.look_up(bytea, bigint, text, text, interval, boolean);

-- look_up changes in two points. A record serves only the models that made it. And once a model has
-- repeated a record that was judged wrong, identical documents stop waiting for each other, as after a reject.
CREATE FUNCTION winnow_private.look_up(
    in_key bytea, in_job bigint, in_task text, in_scope text, in_models text, ttl interval, bypass boolean,
    OUT verdict text, OUT source winnow_private.job
) LANGUAGE plpgsql AS $$
DECLARE
    entry  winnow_private.cache;
    asker  winnow_private.job;
    failed boolean;
BEGIN
    SELECT * INTO asker FROM winnow_private.job WHERE id = in_job;
    LOOP
        verdict := 'miss';
        SELECT * INTO entry FROM winnow_private.cache WHERE key = in_key;
        IF NOT FOUND THEN
            INSERT INTO winnow_private.cache (key, job, task, scope) VALUES (in_key, in_job, in_task, in_scope) ON CONFLICT DO NOTHING;
            EXIT WHEN FOUND;
            CONTINUE;
        END IF;
        EXIT WHEN entry.job = in_job;

        SELECT * INTO source FROM winnow_private.job WHERE id = entry.job;
        IF NOT bypass AND source.version = asker.version AND source.replay_model IS NOT DISTINCT FROM asker.replay_model THEN
            IF winnow_private.may_serve(source, ttl) AND winnow_private.same_models(source.models, in_models) THEN
                verdict := 'hit';
                EXIT;
            ELSIF source.status = 'pending' AND EXISTS (SELECT FROM winnow_private.worker WHERE id = source.worker) THEN
                verdict := CASE WHEN entry.awaited THEN 'busy' ELSE 'miss' END;
                EXIT;
            END IF;
        END IF;

        failed := source.status IN ('rejected', 'waiting') OR coalesce(winnow_private.judged_wrong_at(source) < source.finished_at, false);
        UPDATE winnow_private.cache SET job = in_job, awaited = NOT failed OR source.round < asker.round
        WHERE key = in_key AND job = entry.job;
        EXIT WHEN FOUND;
    END LOOP;
END $$;

CREATE OR REPLACE VIEW winnow.audits AS
SELECT b.task, b.name AS batch, v.document_id AS id, v.record::jsonb AS record, v.is_right, v.audited_by, v.audited_at, v.stands, v.job
FROM winnow_private.verdict v
JOIN winnow_private.batch b ON b.id = v.batch;

CREATE OR REPLACE VIEW winnow.jobs AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.status, j.record::jsonb AS record, j.reason, j.error,
       d.text AS document, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       j.fallback, j.cached, j.evidence::jsonb AS evidence, j.candidate::jsonb AS candidate,
       (SELECT a.reply FROM winnow_private.attempt a
        WHERE a.job = j.id AND a.reply IS NOT NULL AND a.purpose <> 'embed' ORDER BY a.n DESC LIMIT 1) AS last_reply,
       coalesce(d.raw, convert_to(d.text, 'UTF8')) AS document_bytes,
       j.submitted_at, j.finished_at, j.id AS job, j.unchecked::jsonb AS unchecked,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict
FROM winnow_private.job_detail j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest;

CREATE OR REPLACE VIEW winnow.results AS
SELECT task, batch, id, record, meta, model, task_version, attempts, cost_usd, fallback, cached, finished_at,
       evidence, job, unchecked, corrected_by, audit_verdict
FROM winnow.jobs
WHERE status = 'succeeded';

-- The condition is always true. It lets a search by id use the two partial indexes on it.
CREATE VIEW winnow.revisions AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.revision, j.latest, j.status, j.record::jsonb AS record, j.reason, j.error,
       d.text AS document, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(coalesce(a.ceiling_usd, a.cost_usd)), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS max_cost_usd,
       j.submitted_at, j.finished_at,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict, j.id AS job
FROM winnow_private.job_detail j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest OR NOT j.latest;

CREATE OR REPLACE VIEW winnow.attempts AS
SELECT b.task, b.name AS batch, j.document_id AS id, a.n, a.model, a.output_mode, a.purpose, a.outcome,
       a.reply, a.error, a.repairs, a.input_tokens, a.output_tokens, a.cost_usd, a.estimated,
       a.started_at, a.duration_ms, a.cached_tokens, a.reasoning_tokens,
       h.input_price, h.cached_input_price, h.output_price, h.version AS task_version,
       coalesce(a.reply_raw, convert_to(a.reply, 'UTF8')) AS reply_bytes, j.id AS job,
       a.round, CASE WHEN a.part > 0 THEN a.part END AS part,
       coalesce(a.ceiling_usd, a.cost_usd) AS max_cost_usd
FROM winnow_private.attempt a
LEFT JOIN winnow_private.job j ON j.id = a.job AND j.batch = a.batch
LEFT JOIN winnow_private.batch b ON b.id = a.batch
LEFT JOIN winnow_private.request_head h ON h.id = a.head;

CREATE OR REPLACE VIEW winnow.costs AS
SELECT task, batch, model, (started_at AT TIME ZONE 'UTC')::date AS day, purpose,
       count(*) AS calls,
       count(*) - count(cost_usd) AS unpriced_calls,
       sum(input_tokens) AS input_tokens,
       sum(output_tokens) AS output_tokens,
       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END AS cost_usd,
       count(*) FILTER (WHERE estimated) AS estimated_calls,
       CASE WHEN count(*) = count(cost_usd) THEN sum(max_cost_usd) END AS max_cost_usd
FROM winnow.attempts
GROUP BY 1, 2, 3, 4, 5;

CREATE OR REPLACE VIEW winnow.batches AS
SELECT b.task, b.name AS batch,
       CASE WHEN b.state = 'too_many_rejects' THEN 'paused'
            WHEN b.state <> 'active' THEN b.state
            WHEN b.queued + t.open = 0 THEN CASE WHEN t.waiting > 0 THEN 'waiting' ELSE 'done' END
            WHEN b.stalled IS NOT NULL AND w.alive THEN 'parked'
            ELSE 'active' END AS state,
       b.queued, t.pending, t.waiting, t.succeeded, t.rejected, t.cancelled,
       CASE WHEN t.unpriced_calls = 0 THEN t.priced_usd END AS cost_usd,
       t.calls, b.budget_usd,
       round(t.fallbacks::numeric / nullif(t.succeeded, 0), 4) AS fallback_rate,
       CASE WHEN b.state = 'too_many_rejects' THEN
                format('more than %s of the latest %s documents were rejected or empty', b.recent_allowed, b.recent_window)
            WHEN b.state = 'out_of_budget' THEN
                format('the budget of $%s has no room for the next call''s worst case', b.budget_usd) ||
                CASE WHEN t.charged_usd > t.priced_usd THEN
                    format(' ($%s of it is held for calls whose answers or usage were lost)', t.charged_usd - t.priced_usd)
                ELSE '' END
            WHEN b.state <> 'active' THEN NULL
            WHEN b.queued + t.open > 0 THEN CASE WHEN w.alive THEN b.stalled END
            WHEN t.waiting = 1 THEN '1 document is waiting for a person'
            WHEN t.waiting > 1 THEN format('%s documents are waiting for a person', t.waiting) END AS reason,
       b.created_at,
       CASE WHEN t.unpriced_calls = 0 THEN trim_scale(t.charged_usd + t.reserved_usd) END AS max_cost_usd,
       t.ended - t.waiting - t.succeeded - t.rejected - t.cancelled AS replaced
FROM winnow_private.batch b
JOIN winnow_private.batch_total t ON t.batch = b.id,
-- What a worker said of a stall is out of date once no worker is left to take it back.
(SELECT EXISTS (SELECT FROM winnow_private.worker WHERE beat_at + lease > now()) AS alive) w
WHERE NOT b.pruned OR b.queued + t.open + t.ended > 0;

-- Default privileges cover only the role that 006 made, and only if the same role migrates.
-- So whoever may read all the first views is given each new one.
CREATE PROCEDURE winnow_private.grant_to_readers(added regclass) LANGUAGE plpgsql AS $$
DECLARE
    reader text;
BEGIN
    FOR reader IN
        WITH others AS (
            SELECT oid, relacl FROM pg_class
            WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = added)
              AND relname IN ('jobs', 'results', 'rejects', 'problems', 'corrections', 'images', 'attempts', 'costs', 'batches',
                              'audits', 'events', 'questions')
        )
        SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM others, aclexplode(relacl) WHERE privilege_type = 'SELECT'
        GROUP BY grantee HAVING count(DISTINCT oid) = (SELECT count(*) FROM others)
    LOOP
        EXECUTE format('GRANT SELECT ON %s TO %s', added, reader);
    END LOOP;
END $$;
CALL winnow_private.grant_to_readers('winnow.revisions');

COMMENT ON COLUMN winnow.results.audit_verdict IS 'right or wrong, if an audit''s verdict stands for the record.';
COMMENT ON COLUMN winnow.jobs.audit_verdict IS 'right or wrong, if an audit''s verdict stands for the record.';
COMMENT ON COLUMN winnow.attempts.max_cost_usd IS 'The most that the request can have cost. It is above cost_usd if the call is in flight, its answer was lost or its usage is not known.';
COMMENT ON COLUMN winnow.costs.max_cost_usd IS 'The most that the calls can have cost. NULL if any has no price.';
COMMENT ON COLUMN winnow.batches.max_cost_usd IS 'The most that every revision''s requests can have cost, those in flight included. NULL if any has no price.';
COMMENT ON COLUMN winnow.batches.replaced IS 'Outcomes that a later submission of the same id has replaced. The view revisions has them.';
COMMENT ON COLUMN winnow.batches.state IS 'active, parked, paused, out_of_budget, cancelled, waiting or done.';
COMMENT ON COLUMN winnow.audits.is_right IS 'The verdict. To correct a record of the sample is to judge it wrong.';
COMMENT ON COLUMN winnow.audits.stands IS 'Whether it is the latest verdict on the record that a model last gave for the document.';

COMMENT ON VIEW winnow.revisions IS 'One row for each revision of each document, those that a later submission has replaced included.';
COMMENT ON COLUMN winnow.revisions.task IS 'The task''s name.';
COMMENT ON COLUMN winnow.revisions.batch IS 'The batch''s name.';
COMMENT ON COLUMN winnow.revisions.id IS 'The document''s id.';
COMMENT ON COLUMN winnow.revisions.revision IS 'The revision''s place among those of its document, from 1, in the order in which they first came.';
COMMENT ON COLUMN winnow.revisions.latest IS 'Whether it is the revision that the other views show.';
COMMENT ON COLUMN winnow.revisions.status IS 'pending, waiting, succeeded, rejected or cancelled.';
COMMENT ON COLUMN winnow.revisions.record IS 'The record, which fits the schema and the rules.';
COMMENT ON COLUMN winnow.revisions.reason IS 'Why the job was rejected.';
COMMENT ON COLUMN winnow.revisions.error IS 'The reason for the reject, in words.';
COMMENT ON COLUMN winnow.revisions.document IS 'The document''s text.';
COMMENT ON COLUMN winnow.revisions.meta IS 'The JSON object that came with the document.';
COMMENT ON COLUMN winnow.revisions.model IS 'The model that gave the record or the last reply, by its name in the config.';
COMMENT ON COLUMN winnow.revisions.task_version IS 'The hash of all that shapes the task''s records.';
COMMENT ON COLUMN winnow.revisions.attempts IS 'How many requests were made for this revision.';
COMMENT ON COLUMN winnow.revisions.cost_usd IS 'What those requests cost, in US dollars. NULL if any has no price.';
COMMENT ON COLUMN winnow.revisions.max_cost_usd IS 'The most that they can have cost. NULL if any has no price.';
COMMENT ON COLUMN winnow.revisions.submitted_at IS 'When the stream took the latest submission of this content.';
COMMENT ON COLUMN winnow.revisions.finished_at IS 'When the job ended.';
COMMENT ON COLUMN winnow.revisions.corrected_by IS 'Who gave the record, if a person did.';
COMMENT ON COLUMN winnow.revisions.audit_verdict IS 'right or wrong, if an audit''s verdict stands for the record.';
COMMENT ON COLUMN winnow.revisions.job IS 'The number of this revision. It joins the views to each other.';

COMMENT ON COLUMN winnow.events.kind IS 'tool, verify, approval, interruption, resend, review, question, cache, neighbour or recovery.';
COMMENT ON COLUMN winnow.questions.kind IS 'approval, interruption, resend, review or question.';
