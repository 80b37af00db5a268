-- What a person adds to an answer, for her colleagues. No model is shown it.
ALTER TABLE winnow_private.event ADD COLUMN note text;

CREATE OR REPLACE VIEW winnow.events AS
SELECT b.task, b.name AS batch, j.document_id AS id, e.n, e.round, nullif(e.attempt, 0) AS attempt, e.kind, e.name, e.input,
       e.prompt, e.result AS outcome, e.output, e.answered_by,
       (SELECT document_id FROM winnow_private.job WHERE id = e.source) AS source_id,
       e.started_at, e.ended_at, j.id AS job, e.note
FROM winnow_private.event e
JOIN winnow_private.job j ON j.id = e.job
JOIN winnow_private.batch b ON b.id = j.batch;

COMMENT ON COLUMN winnow.events.note IS 'What the person who answered has noted. No model is shown it.';

-- To approve a record in review is to judge each of its values right, unless somebody has judged the record or its values since.
INSERT INTO winnow_private.value_verdict (job, record_key, path, value, is_right, judged_by, from_gold, judged_at)
SELECT j.id, winnow_private.record_key(j.record), v.path, v.value::json, true, e.answered_by, false, e.ended_at
FROM winnow_private.event e
JOIN winnow_private.job j ON j.id = e.job AND j.correction IS NULL,
LATERAL winnow_private.values_of(j.record::jsonb) v
WHERE e.kind = 'review' AND e.result = 'approved' AND CASE WHEN e.kind = 'review' THEN e.input::jsonb END = j.record::jsonb
  AND NOT EXISTS (SELECT FROM winnow_private.audit WHERE job = j.id)
  AND NOT EXISTS (SELECT FROM winnow_private.value_verdict WHERE job = j.id);
