-- What the overview and `winnow cost` add up, kept as it happens so that neither has to read a whole batch.

-- A call to a fallback model is a retry only if a bad reply came before it, and not if the first model was down.
ALTER TABLE winnow_private.attempt ADD COLUMN after_bad_reply boolean NOT NULL DEFAULT false;

CREATE FUNCTION winnow_private.has_bad_reply_before(a winnow_private.attempt) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM winnow_private.attempt e
        WHERE e.job = a.job AND e.n < a.n AND (e.round, e.reading, e.part) = (a.round, a.reading, a.part)
          AND e.reply IS NOT NULL AND e.outcome NOT IN ('tool_call', 'embedded'));
END $$;

UPDATE winnow_private.attempt a SET after_bad_reply = true WHERE purpose = 'fallback' AND winnow_private.has_bad_reply_before(a);

CREATE FUNCTION winnow_private.mark_fallback() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.after_bad_reply := winnow_private.has_bad_reply_before(NEW);
    RETURN NEW;
END $$;

CREATE TRIGGER falling_back BEFORE INSERT ON winnow_private.attempt FOR EACH ROW WHEN (NEW.purpose = 'fallback')
    EXECUTE FUNCTION winnow_private.mark_fallback();

-- The calls that are over, by the minute in which they began. As in call_tally, each server process has rows of its
-- own, and only their sum means anything. Leaving out the calls in flight saves two of a call's three writes here.
CREATE TABLE winnow_private.minute_tally (
    batch         integer NOT NULL, -- 0 for calls that serve no document
    backend       integer NOT NULL,
    minute        timestamptz NOT NULL,
    head          bigint NOT NULL,
    model         text NOT NULL,
    purpose       text NOT NULL,
    retry         boolean NOT NULL,
    repaired      boolean NOT NULL,

    calls         bigint NOT NULL,
    unpriced      bigint NOT NULL,
    estimated     bigint NOT NULL,
    answered      bigint NOT NULL,
    answer_ms     bigint NOT NULL,
    input_tokens  bigint NOT NULL,
    output_tokens bigint NOT NULL,
    lost          bigint NOT NULL,
    unmetered     bigint NOT NULL,
    priced_usd    numeric NOT NULL,
    excess_usd    numeric NOT NULL,
    -- When calls began. Pruning some of a minute's calls does not move these.
    first_call    timestamptz NOT NULL,
    last_call     timestamptz NOT NULL,
    last_answer   timestamptz,

    PRIMARY KEY (batch, minute, backend, head, model, purpose, retry, repaired)
) WITH (fillfactor = 50);

-- Each attempt in the terms of minute_tally. tally_minutes must work out the same.
CREATE VIEW winnow_private.call_figures AS
SELECT job, batch, worker, outcome, started_at, head, model, purpose,
       purpose = 'reask' OR after_bad_reply AS retry, outcome = 'accepted' AND repairs <> '{}' AS repaired,
       1 AS calls, (cost_usd IS NULL)::integer AS unpriced, estimated::integer AS estimated, (reply IS NOT NULL)::integer AS answered,
       CASE WHEN reply IS NOT NULL THEN coalesce(duration_ms, 0) ELSE 0 END AS answer_ms, input_tokens, output_tokens,
       ((ceiling_usd > cost_usd AND outcome <> 'running' AND reply IS NULL) IS TRUE)::integer AS lost,
       ((ceiling_usd > cost_usd AND reply IS NOT NULL) IS TRUE)::integer AS unmetered,
       ((ceiling_usd > cost_usd AND outcome = 'running') IS TRUE)::integer AS unsure_in_flight,
       coalesce(cost_usd, 0) AS priced_usd, coalesce(ceiling_usd - cost_usd, 0) AS excess_usd
FROM winnow_private.attempt;

INSERT INTO winnow_private.minute_tally
SELECT coalesce(batch, 0), 0, date_trunc('minute', started_at), head, model, purpose, retry, repaired,
       sum(calls), sum(unpriced), sum(estimated), sum(answered), sum(answer_ms), sum(input_tokens), sum(output_tokens),
       sum(lost), sum(unmetered), sum(priced_usd), sum(excess_usd),
       min(started_at), max(started_at), max(started_at) FILTER (WHERE answered > 0)
FROM winnow_private.call_figures WHERE outcome <> 'running'
GROUP BY 1, 3, 4, 5, 6, 7, 8;

CREATE FUNCTION winnow_private.tally_minutes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    IF NOT EXISTS (SELECT FROM changed WHERE outcome <> 'running') THEN
        RETURN NULL; -- far cheaper than starting the statement below
    END IF;
    INSERT INTO winnow_private.minute_tally AS t
    SELECT coalesce(batch, 0), pg_backend_pid(), date_trunc('minute', started_at), head, model, purpose,
           purpose = 'reask' OR after_bad_reply, outcome = 'accepted' AND repairs <> '{}',
           sign * count(*),
           sign * count(*) FILTER (WHERE cost_usd IS NULL),
           sign * count(*) FILTER (WHERE estimated),
           sign * count(reply),
           sign * coalesce(sum(duration_ms) FILTER (WHERE reply IS NOT NULL), 0),
           sign * sum(input_tokens),
           sign * sum(output_tokens),
           sign * count(*) FILTER (WHERE ceiling_usd > cost_usd AND reply IS NULL),
           sign * count(*) FILTER (WHERE ceiling_usd > cost_usd AND reply IS NOT NULL),
           sign * coalesce(sum(cost_usd), 0),
           sign * coalesce(sum(ceiling_usd - cost_usd), 0),
           min(started_at), max(started_at), max(started_at) FILTER (WHERE reply IS NOT NULL)
    FROM changed
    WHERE outcome <> 'running'
    GROUP BY 1, 3, 4, 5, 6, 7, 8
    ON CONFLICT (batch, minute, backend, head, model, purpose, retry, repaired) DO UPDATE SET
        calls = t.calls + excluded.calls,
        unpriced = t.unpriced + excluded.unpriced,
        estimated = t.estimated + excluded.estimated,
        answered = t.answered + excluded.answered,
        answer_ms = t.answer_ms + excluded.answer_ms,
        input_tokens = t.input_tokens + excluded.input_tokens,
        output_tokens = t.output_tokens + excluded.output_tokens,
        lost = t.lost + excluded.lost,
        unmetered = t.unmetered + excluded.unmetered,
        priced_usd = t.priced_usd + excluded.priced_usd,
        excess_usd = t.excess_usd + excluded.excess_usd,
        first_call = least(t.first_call, excluded.first_call),
        last_call = greatest(t.last_call, excluded.last_call),
        last_answer = greatest(t.last_answer, excluded.last_answer);
    RETURN NULL;
END $$;

CREATE TRIGGER minutes_inserted AFTER INSERT ON winnow_private.attempt REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.tally_minutes('1');
CREATE TRIGGER minutes_updated_to AFTER UPDATE ON winnow_private.attempt REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.tally_minutes('1');
CREATE TRIGGER minutes_updated_from AFTER UPDATE ON winnow_private.attempt REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION winnow_private.tally_minutes('-1');
CREATE TRIGGER minutes_deleted AFTER DELETE ON winnow_private.attempt REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION winnow_private.tally_minutes('-1');

-- The calls in flight that attempt_running leaves out. A worker's own calls never enter it.
CREATE INDEX attempt_detached ON winnow_private.attempt (batch) WHERE outcome = 'running' AND worker IS NULL;

-- Rows that add up to all calls. OFFSET keeps a condition on the batch from choosing an index that finds all its calls.
CREATE VIEW winnow_private.minute_figures AS
SELECT batch, minute, head, model, purpose, retry, repaired, calls, unpriced, estimated, answered, answer_ms,
       input_tokens, output_tokens, lost, unmetered, 0 AS in_flight, 0 AS unsure_in_flight, priced_usd, excess_usd,
       first_call, last_call, last_answer
FROM winnow_private.minute_tally
UNION ALL
SELECT coalesce(batch, 0), date_trunc('minute', started_at), head, model, purpose, retry, repaired, calls, unpriced,
       estimated, answered, answer_ms, input_tokens, output_tokens, lost, unmetered, 1, unsure_in_flight, priced_usd, excess_usd,
       started_at, started_at, NULL
FROM (
    SELECT * FROM winnow_private.call_figures WHERE outcome = 'running' AND worker IS NOT NULL
    UNION ALL
    SELECT * FROM winnow_private.call_figures WHERE outcome = 'running' AND worker IS NULL
    OFFSET 0
) running;

-- What it took to give each job its record. Only the lead's attempts in the job's round count for its stage. A record is
-- recovered if it was found in a stored reply, so that no reply was accepted in the round and under the job's version.
CREATE VIEW winnow_private.stage_from_attempts AS
SELECT j.batch, j.id AS job, j.latest, j.correction IS NULL AND a.retry_accepted IS TRUE AS rescued, CASE
    WHEN j.correction IS NOT NULL THEN 'corrected'
    WHEN j.fallback THEN 'fallback'
    WHEN j.cached THEN 'cached'
    WHEN (SELECT without_lead FROM winnow_private.job_readings WHERE job = j.id AND round = j.round) THEN 'reader'
    WHEN (a.turned_down OR a.accepted IS NOT TRUE) AND NOT EXISTS (
        SELECT FROM winnow_private.attempt x WHERE x.job = j.id AND x.round = j.round AND x.reading = 0 AND x.outcome = 'accepted'
        AND (SELECT version FROM winnow_private.request_head WHERE id = x.head) = j.version
        OFFSET 0) THEN 'recovered' -- OFFSET keeps the planner from reading every attempt for this
    WHEN a.reasked THEN 'reasked'
    WHEN a.repaired THEN 'repaired'
    ELSE 'first_try' END AS stage
FROM winnow_private.job j,
LATERAL (
    SELECT bool_or(reading = 0 AND purpose = 'reask') AS reasked,
           bool_or(reading = 0 AND outcome = 'accepted' AND repairs <> '{}') AS repaired,
           bool_or(reading = 0 AND outcome = 'accepted') AS accepted,
           bool_or(reading = 0 AND reply IS NOT NULL AND outcome NOT IN ('accepted', 'tool_call', 'embedded')) AS turned_down,
           bool_or(outcome = 'accepted' AND (purpose = 'reask' OR after_bad_reply)) AS retry_accepted
    FROM winnow_private.attempt WHERE job = j.id AND round = j.round
) a
WHERE j.status = 'succeeded';

-- That view's rows as of when each job was last written. Most records come from the first try, and have no row.
CREATE TABLE winnow_private.job_stage (
    batch   integer NOT NULL,
    job     bigint NOT NULL,
    latest  boolean NOT NULL,
    -- A retry gave the record.
    rescued boolean NOT NULL,
    stage   text NOT NULL,

    PRIMARY KEY (batch, job)
);

CREATE FUNCTION winnow_private.note_stages(jobs bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH staged AS MATERIALIZED (SELECT * FROM winnow_private.stage_from_attempts WHERE job = ANY(jobs))
    INSERT INTO winnow_private.job_stage SELECT * FROM staged WHERE stage <> 'first_try' OR rescued;
END $$;

-- This runs for every commit of a worker, so a job whose every call was plainly accepted costs one look-up.
CREATE FUNCTION winnow_private.stage_jobs() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    had_records boolean := EXISTS (SELECT FROM earlier WHERE status = 'succeeded');
    jobs        bigint[];
BEGIN
    IF had_records THEN
        DELETE FROM winnow_private.job_stage WHERE ctid = ANY(ARRAY(
            SELECT (SELECT s.ctid FROM winnow_private.job_stage s WHERE s.batch = j.batch AND s.job = j.id)
            FROM earlier j WHERE status = 'succeeded'));
    END IF;
    IF TG_OP = 'UPDATE' THEN
        SELECT array_agg(id) INTO jobs FROM changed j
        WHERE status = 'succeeded' AND (had_records OR correction IS NOT NULL OR fallback OR cached OR (
            SELECT bool_and(outcome = 'accepted' AND repairs = '{}' AND purpose <> 'reask' AND NOT after_bad_reply) AND bool_or(reading = 0)
            FROM winnow_private.attempt WHERE job = j.id AND round = j.round) IS NOT TRUE);
        IF jobs IS NOT NULL THEN
            PERFORM winnow_private.note_stages(jobs);
        END IF;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER stages_updated AFTER UPDATE ON winnow_private.job REFERENCING OLD TABLE AS earlier NEW TABLE AS changed
    EXECUTE FUNCTION winnow_private.stage_jobs();
CREATE TRIGGER stages_deleted AFTER DELETE ON winnow_private.job REFERENCING OLD TABLE AS earlier
    EXECUTE FUNCTION winnow_private.stage_jobs();

-- A job's readings are written after the job.
CREATE FUNCTION winnow_private.stage_by_readings() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    job_id bigint := coalesce(NEW.job, OLD.job);
BEGIN
    DELETE FROM winnow_private.job_stage WHERE batch = (SELECT batch FROM winnow_private.job WHERE id = job_id) AND job = job_id;
    PERFORM winnow_private.note_stages(ARRAY[job_id]);
    RETURN NULL;
END $$;

CREATE TRIGGER lead_missing AFTER INSERT OR UPDATE ON winnow_private.job_readings FOR EACH ROW WHEN (NEW.without_lead)
    EXECUTE FUNCTION winnow_private.stage_by_readings();
CREATE TRIGGER lead_was_missing AFTER UPDATE OR DELETE ON winnow_private.job_readings FOR EACH ROW WHEN (OLD.without_lead)
    EXECUTE FUNCTION winnow_private.stage_by_readings();
DROP INDEX winnow_private.job_readings_without_lead;

WITH staged AS MATERIALIZED (SELECT * FROM winnow_private.stage_from_attempts)
INSERT INTO winnow_private.job_stage SELECT * FROM staged WHERE stage <> 'first_try' OR rescued;
