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
