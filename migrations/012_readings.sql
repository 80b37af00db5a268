-- Several readings of one document.

-- One row for each job whose record was made from more than one reading.
CREATE TABLE winnow_private.job_readings (
    job      bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    round    integer NOT NULL,
    -- A list of vote.Reading, with the lead first.
    readings json NOT NULL,
    -- For each path of the record, how many readings gave that value.
    agreed   jsonb NOT NULL,
    without_lead boolean GENERATED ALWAYS AS (readings -> 0 -> 'record' IS NULL) STORED
);
-- For the funnel, which counts the records that only a reader gave.
CREATE INDEX job_readings_without_lead ON winnow_private.job_readings (job) WHERE without_lead;

-- The readings behind the record that a job has now. A job with no row here had one reading.
CREATE VIEW winnow_private.current_readings AS
SELECT r.job, r.readings, json_array_length(r.readings) AS count, r.agreed
FROM winnow_private.job_readings r
JOIN winnow_private.job j ON j.id = r.job AND j.round = r.round AND j.status = 'succeeded' AND j.correction IS NULL;

-- Which reading of the document a request belongs to: 0 for the lead, a reader from 1, or -1 for the tie-break model.
ALTER TABLE winnow_private.attempt ADD COLUMN reading integer NOT NULL DEFAULT 0;

-- The readings behind the record that a cache has given, or that is put to a person, as an extract.Voting.
ALTER TABLE winnow_private.event ADD COLUMN voting json;

-- job.models ends with the identities of any readers, each after its role. Those must match exactly.
CREATE OR REPLACE FUNCTION winnow_private.same_models(stored text, present text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT stored IS NULL OR present LIKE replace(replace(stored, '*', ''), ', ', '%, ') || '%'
        AND substring(stored FROM 'reader:.*') IS NOT DISTINCT FROM substring(present FROM 'reader:.*')
$$;

CREATE OR REPLACE VIEW winnow.attempts AS
SELECT b.task, b.name AS batch, j.document_id AS id, a.n, a.model, a.output_mode, a.purpose, a.outcome,
       a.reply, a.error, a.repairs, a.input_tokens, a.output_tokens, a.cost_usd, a.estimated,
       a.started_at, a.duration_ms, a.cached_tokens, a.reasoning_tokens,
       h.input_price, h.cached_input_price, h.output_price, h.version AS task_version,
       coalesce(a.reply_raw, convert_to(a.reply, 'UTF8')) AS reply_bytes, j.id AS job,
       a.round, CASE WHEN a.part > 0 THEN a.part END AS part,
       coalesce(a.ceiling_usd, a.cost_usd) AS max_cost_usd,
       CASE a.reading WHEN 0 THEN 'lead' WHEN -1 THEN 'tiebreak' ELSE 'reader ' || a.reading END AS reading
FROM winnow_private.attempt a
LEFT JOIN winnow_private.job j ON j.id = a.job AND j.batch = a.batch
LEFT JOIN winnow_private.batch b ON b.id = a.batch
LEFT JOIN winnow_private.request_head h ON h.id = a.head;

COMMENT ON COLUMN winnow.attempts.reading IS 'The reading that the request belongs to: lead, reader 1, reader 2 and so on, or tiebreak.';
COMMENT ON COLUMN winnow.attempts.purpose IS 'first, reask, fallback, reader, tiebreak, tool, settle, embed, check or diagnose.';
COMMENT ON COLUMN winnow.costs.purpose IS 'first, reask, fallback, reader, tiebreak, tool, settle, embed, check or diagnose.';
