-- Calibrations, and the confidence that they give each value.

-- What a gold file says a job's record should be. JSON's null says that it should have none.
CREATE TABLE winnow_private.gold (
    job     bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    -- How it is compared, as in accuracy.Matching.
    loose   boolean NOT NULL,
    ordered boolean NOT NULL,
    record  json NOT NULL
);

-- A correction takes these from its job, and they are needed to learn from the record that it replaced.
ALTER TABLE winnow_private.correction
    ADD COLUMN previous_version   text,
    ADD COLUMN previous_models    text,
    ADD COLUMN previous_fallback  boolean,
    ADD COLUMN previous_unchecked json;

CREATE TABLE winnow_private.calibration (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    task       text NOT NULL,
    -- The id that the task version has without its conditions for review.
    version    text NOT NULL,
    -- The models that it holds for, as lineup gives them.
    lineup     text NOT NULL DEFAULT '',
    -- A confidence.Model. It has hashes of words, and no text.
    model      json NOT NULL
);

CREATE VIEW winnow_private.latest_calibration AS
SELECT DISTINCT ON (task, version, lineup) id, task, version, lineup
FROM winnow_private.calibration ORDER BY task, version, lineup, id DESC;

-- lineup is the identities of a job's first model and of its readers, in a fixed order. models is as in
-- job.models. Where that is NULL, or a replay has named the model, the attempts tell. store.Lineup must agree.
CREATE FUNCTION winnow_private.lineup(j winnow_private.job, models text) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN models IS NOT NULL AND j.replay_model IS NULL THEN split_part(models, ', ', 1) ELSE coalesce((
               SELECT h.model_identity FROM winnow_private.attempt a JOIN winnow_private.request_head h ON h.id = a.head
               WHERE a.job = j.id AND a.round = j.round AND a.reading = 0 AND a.stage = 0 ORDER BY a.n DESC LIMIT 1), '') END
        || CASE WHEN models NOT LIKE '%reader:%' THEN '' ELSE coalesce((
               SELECT string_agg(', ' || reader, '' ORDER BY reader COLLATE "C") FROM (
                   SELECT reader FROM unnest(string_to_array(models, ', ')) reader WHERE reader LIKE 'reader:%'
                   UNION
                   SELECT 'reader:' || h.model_identity FROM winnow_private.attempt a JOIN winnow_private.request_head h ON h.id = a.head
                   WHERE models IS NULL AND a.job = j.id AND a.round = j.round AND a.reading > 0) readers), '') END
$$;

-- The documents whose labels a calibration was fitted to, by their content. No certificate draws from them.
CREATE TABLE winnow_private.fitted (
    calibration integer NOT NULL REFERENCES winnow_private.calibration ON DELETE CASCADE,
    digest      bytea NOT NULL, -- as in job.digest

    PRIMARY KEY (calibration, digest)
);

CREATE TABLE winnow_private.score (
    job         bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    calibration integer NOT NULL,
    round       integer NOT NULL,
    -- For each path of the record, the probability that its value is right.
    confidence  jsonb NOT NULL
);

-- The confidences of the record that a job has now.
CREATE VIEW winnow_private.current_score AS
SELECT s.job, s.calibration, s.confidence
FROM winnow_private.score s
JOIN winnow_private.job j ON j.id = s.job AND j.round = s.round AND j.status = 'succeeded' AND j.correction IS NULL;
