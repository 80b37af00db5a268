-- The view of values, and the marks of held values in the views of records.
-- The new columns are subqueries, so they cost nothing to a query that does not select them.

CREATE VIEW winnow.field_values AS
SELECT b.task, b.name AS batch, j.document_id AS id, v.path, v.value,
       (m.confidence ->> v.path)::double precision AS confidence,
       coalesce((m.agreed ->> v.path)::integer, 1) AS agreed, coalesce(m.readings, 1) AS readings,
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
           CASE WHEN j.batch IN (SELECT batch FROM winnow_private.certificate) THEN winnow_private.held_paths(j.id) END AS held,
           (SELECT jsonb_object_agg(path, jsonb_build_array(is_right, judged_by)) FROM winnow_private.current_verdict WHERE job = j.id) AS verdicts,
           (SELECT jsonb_build_array(true, audited_by) FROM winnow_private.verdict WHERE job = j.id AND stands AND is_right) AS audit,
           (SELECT jsonb_build_array(true, corrected_by) FROM winnow_private.correction WHERE id = j.correction) AS correction,
           (SELECT jsonb_object_agg(k.value, true) FROM winnow_private.correction, jsonb_each_text(kept) k WHERE id = j.correction) AS kept
    OFFSET 0
) m,
LATERAL winnow_private.values_of(m.record) v,
LATERAL (SELECT coalesce(m.verdicts -> v.path, CASE WHEN m.kept ? v.path THEN m.audit ELSE coalesce(m.correction, m.audit) END) AS verdict) r
WHERE j.latest AND j.status = 'succeeded';

CREATE OR REPLACE VIEW winnow.jobs AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.status, j.record::jsonb AS record, j.reason, j.error,
       d.text AS document, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       j.fallback, j.cached, j.evidence::jsonb AS evidence, j.candidate::jsonb AS candidate,
       (SELECT a.reply FROM winnow_private.attempt a
        WHERE a.job = j.id AND a.reading = 0 AND a.reply IS NOT NULL AND a.purpose <> 'embed' ORDER BY a.n DESC LIMIT 1) AS last_reply,
       coalesce((SELECT o.bytes FROM winnow_private.original o
                 WHERE d.media_type IS NOT NULL AND d.text <> '(pruned)' AND o.digest = j.digest),
                d.raw, convert_to(d.text, 'UTF8')) AS document_bytes,
       j.submitted_at, j.finished_at, j.id AS job, j.unchecked::jsonb AS unchecked,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict, CASE WHEN j.correction IS NULL THEN d.unread::jsonb END AS unread, d.media_type,
       (SELECT confidence FROM winnow_private.current_score WHERE job = j.id) AS confidence,
       CASE WHEN j.batch IN (SELECT batch FROM winnow_private.certificate) THEN winnow_private.held_paths(j.id) END AS held
FROM winnow_private.job_detail j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest;

CREATE OR REPLACE VIEW winnow.results AS
SELECT task, batch, id, record, meta, model, task_version, attempts, cost_usd, fallback, cached, finished_at,
       evidence, job, unchecked, corrected_by, audit_verdict, unread, confidence, held
FROM winnow.jobs
WHERE status = 'succeeded';

-- The condition is always true. It lets a search by id use the two partial indexes on it.
CREATE OR REPLACE VIEW winnow.revisions AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.revision, j.latest, j.status, j.record::jsonb AS record, j.reason, j.error,
       d.text AS document, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(coalesce(a.ceiling_usd, a.cost_usd)), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS max_cost_usd,
       j.submitted_at, j.finished_at,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict, j.id AS job,
       (SELECT confidence FROM winnow_private.current_score WHERE job = j.id) AS confidence,
       CASE WHEN j.batch IN (SELECT batch FROM winnow_private.certificate) THEN winnow_private.held_paths(j.id) END AS held
FROM winnow_private.job_detail j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest OR NOT j.latest;

CALL winnow_private.grant_to_readers('winnow.field_values');

COMMENT ON COLUMN winnow.results.confidence IS 'For each path of the record, the probability that its value is right. NULL until the task is calibrated.';
COMMENT ON COLUMN winnow.results.held IS 'The paths of the values that are held. NULL if none is.';
COMMENT ON COLUMN winnow.jobs.confidence IS 'For each path of the record, the probability that its value is right. NULL until the task is calibrated.';
COMMENT ON COLUMN winnow.jobs.held IS 'The paths of the values that are held. NULL if none is.';
COMMENT ON COLUMN winnow.revisions.confidence IS 'For each path of the record, the probability that its value is right. NULL until the task is calibrated.';
COMMENT ON COLUMN winnow.revisions.held IS 'The paths of the values that are held. NULL if none is.';

COMMENT ON VIEW winnow.field_values IS 'One row for each value of each record in results. A value is a string, a number or a boolean, and is not empty.';
COMMENT ON COLUMN winnow.field_values.task IS 'The task''s name.';
COMMENT ON COLUMN winnow.field_values.batch IS 'The batch''s name.';
COMMENT ON COLUMN winnow.field_values.id IS 'The document''s id.';
COMMENT ON COLUMN winnow.field_values.path IS 'Where the value stands in the record, such as lines[3].qty.';
COMMENT ON COLUMN winnow.field_values.value IS 'The value.';
COMMENT ON COLUMN winnow.field_values.confidence IS 'The probability that the value is right. NULL until the task is calibrated, and in a corrected record.';
COMMENT ON COLUMN winnow.field_values.agreed IS 'How many readings gave the value. 1 in a corrected record.';
COMMENT ON COLUMN winnow.field_values.readings IS 'How many readings the record was made from. 1 in a corrected record.';
COMMENT ON COLUMN winnow.field_values.held IS 'Whether the batch has a certificate, and neither that nor a person vouches for the value.';
COMMENT ON COLUMN winnow.field_values.verdict IS 'right or wrong, if the value has been judged. It is also right if a correction gave it, or an audit judged its record right.';
COMMENT ON COLUMN winnow.field_values.judged_by IS 'The person or the gold file that the verdict is from.';
COMMENT ON COLUMN winnow.field_values.field IS 'The path without its indexes, such as lines[].qty.';
COMMENT ON COLUMN winnow.field_values.job IS 'The number of this revision. It joins the views to each other.';
