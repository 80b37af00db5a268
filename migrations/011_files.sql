-- Files travel as they are, and workers convert them.

-- One row for each distinct file, however many jobs have it.
CREATE TABLE winnow_private.original (
    digest    bytea PRIMARY KEY, -- as in job.digest
    bytes     bytea NOT NULL,
    -- Renewed by each submission, so that a prune can tell that a job has just come to need it.
    needed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

ALTER TABLE winnow_private.document
    -- Set if the document is a file. Its text and images are then what a worker has made of the original.
    ADD COLUMN media_type      text,
    -- The job's round in which that was done, or NULL.
    ADD COLUMN converted_round integer,
    -- The conversions since then that were begun and never ended, apart from a new job's first.
    ADD COLUMN crashes         integer,
    -- What the text and images leave out, as a list of strings.
    ADD COLUMN unread          json,
    -- Some of that is pictures, which were left out because no model saw images.
    ADD COLUMN lacks_images    boolean,
    -- Where the text is printed, as content.Words encodes it.
    ADD COLUMN words           bytea;

-- One row for each job that format version 1 stored as text, and that has since been given its file.
CREATE TABLE winnow_private.adoption (
    job         bigint PRIMARY KEY REFERENCES winnow_private.job ON DELETE CASCADE,
    -- The job's digest until then, by which its verdicts and exported stamps know it.
    text_digest bytea NOT NULL,
    -- The job still has its old text, and the file is now converted differently.
    outdated    boolean NOT NULL
);

-- What a job's earlier rounds showed their models, if a later conversion has changed it.
CREATE TABLE winnow_private.earlier_conversion (
    job        bigint NOT NULL REFERENCES winnow_private.job ON DELETE CASCADE,
    last_round integer NOT NULL,
    text       text NOT NULL,
    images     json,

    PRIMARY KEY (job, last_round)
);

-- Whatever was submitted before this time came from format version 1.
ALTER TABLE winnow_private.ledger ADD COLUMN files_since timestamptz NOT NULL DEFAULT now();

-- A verdict also holds for a job that had its digest before it was adopted.
CREATE OR REPLACE VIEW winnow_private.job_detail AS
SELECT j.*,
       1 + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND o.latest)
         + (SELECT count(*) FROM winnow_private.job o WHERE o.batch = j.batch AND o.document_id = j.document_id AND o.id < j.id AND NOT o.latest)
       AS revision,
       -- The second condition spares nearly every job the subquery.
       CASE WHEN j.correction IS NULL AND (j.digest IN (SELECT digest FROM winnow_private.audit) OR j.id IN (
           SELECT o.job FROM winnow_private.adoption o JOIN winnow_private.audit a ON a.digest = o.text_digest)) THEN (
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
       ) END AS audit_verdict
FROM winnow_private.job j;

CREATE OR REPLACE FUNCTION winnow_private.judged_wrong_at(j winnow_private.job) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT min(v.audited_at) FROM winnow_private.verdict v
            WHERE v.digest IN (j.digest, (SELECT text_digest FROM winnow_private.adoption WHERE job = j.id))
              AND v.final AND NOT v.is_right AND v.record::jsonb = j.record::jsonb);
END $$;

DROP FUNCTION winnow_private.resubmit;

-- resubmit returns the revision that has this content, adding it if it is new,
-- and makes it the latest unless a later submission has been seen.
CREATE FUNCTION winnow_private.resubmit(
    in_batch integer, in_id text, in_digest bytea, in_text text, in_raw bytea, in_meta text, in_images text, in_media_type text,
    in_former_digest bytea, meta_matters boolean, scope_field text, digest_only boolean,
    in_submitted_at timestamptz, in_sequence bigint, in_version text
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    head     winnow_private.job;
    same     winnow_private.job;
    is_later boolean;
    upgraded timestamptz := (SELECT files_since FROM winnow_private.ledger);
BEGIN
    -- The lock on the latest revision puts submissions of one id in a line. It
    -- finds nothing when that revision was superseded while we waited.
    LOOP
        SELECT * INTO head FROM winnow_private.job
        WHERE batch = in_batch AND document_id = in_id AND latest FOR NO KEY UPDATE;
        EXIT WHEN FOUND OR NOT EXISTS (
            SELECT FROM winnow_private.job WHERE batch = in_batch AND document_id = in_id AND latest);
    END LOOP;
    is_later := head.id IS NULL OR (in_submitted_at, in_sequence) > (head.submitted_at, head.sequence);

    -- An upgrade buys nothing again: not a text that version 1 queued for a file which has
    -- arrived since, nor a row that it stored with other text, unless a change to its meta matters.
    IF NOT is_later AND in_media_type IS NULL AND in_submitted_at < upgraded
       AND (SELECT media_type IS NOT NULL FROM winnow_private.document WHERE job = head.id) THEN
        RETURN head.id;
    ELSIF head.digest = in_former_digest AND head.submitted_at < upgraded THEN
        UPDATE winnow_private.document SET meta = in_meta::json
        WHERE job = head.id AND (NOT meta_matters OR meta::text IS NOT DISTINCT FROM in_meta)
          AND meta ->> scope_field IS NOT DISTINCT FROM in_meta::json ->> scope_field;
        IF FOUND THEN
            RETURN head.id;
        END IF;
    END IF;

    SELECT j.* INTO same
    FROM (SELECT (head).* UNION ALL
          SELECT * FROM winnow_private.job WHERE batch = in_batch AND document_id = in_id AND NOT latest) j
    WHERE j.digest = in_digest AND (digest_only OR (
        -- A revision whose content never arrived does not stand for one whose content has.
        SELECT CASE WHEN in_media_type IS NOT NULL THEN d.media_type IS NOT NULL
                    ELSE octet_length(d.text) = octet_length(in_text) OR d.text = '(pruned)' END
               AND (NOT meta_matters OR d.meta::text IS NOT DISTINCT FROM in_meta)
               AND d.meta ->> scope_field IS NOT DISTINCT FROM in_meta::json ->> scope_field
        FROM winnow_private.document d WHERE d.job = j.id))
    ORDER BY j.latest DESC, j.id DESC
    LIMIT 1;

    IF is_later AND same.id IS DISTINCT FROM head.id THEN
        UPDATE winnow_private.job SET latest = false WHERE id = head.id;
    END IF;

    IF same.id IS NULL THEN
        INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, latest, version)
        VALUES (in_batch, in_id, in_digest, in_submitted_at, in_sequence, is_later, in_version)
        RETURNING id INTO same.id;
        INSERT INTO winnow_private.document (job, text, raw, meta, images, media_type)
        VALUES (same.id, in_text, in_raw, in_meta::json, in_images::json, in_media_type);
    ELSIF is_later THEN
        UPDATE winnow_private.job SET latest = true, submitted_at = in_submitted_at, sequence = in_sequence
        WHERE id = same.id;
        UPDATE winnow_private.document SET meta = in_meta::json
        WHERE job = same.id AND NOT digest_only AND meta::text IS DISTINCT FROM in_meta;

        -- A file that could not be converted is tried again, since a limit, a setting or the converter may have changed.
        IF in_media_type IS NOT NULL AND same.status = 'rejected' AND same.models IS NULL AND same.model IS NULL
           AND same.reason IN ('unreadable', 'too_long') THEN
            UPDATE winnow_private.job SET
                status = 'pending', round = round + 1, version = in_version, finished_at = NULL, reason = NULL, error = NULL
            WHERE id = same.id;
            UPDATE winnow_private.document SET text = CASE WHEN text <> '(pruned)' THEN text ELSE '' END, media_type = in_media_type
            WHERE job = same.id;
        END IF;
    END IF;
    RETURN same.id;
END $$;

CREATE OR REPLACE VIEW winnow.jobs AS
SELECT b.task, b.name AS batch, j.document_id AS id, j.status, j.record::jsonb AS record, j.reason, j.error,
       d.text AS document, d.meta::jsonb AS meta, j.model, j.version AS task_version,
       (SELECT count(*) FROM winnow_private.attempt a WHERE a.job = j.id) AS attempts,
       (SELECT CASE WHEN count(*) = count(a.cost_usd) THEN coalesce(sum(a.cost_usd), 0) END
        FROM winnow_private.attempt a WHERE a.job = j.id) AS cost_usd,
       j.fallback, j.cached, j.evidence::jsonb AS evidence, j.candidate::jsonb AS candidate,
       (SELECT a.reply FROM winnow_private.attempt a
        WHERE a.job = j.id AND a.reply IS NOT NULL AND a.purpose <> 'embed' ORDER BY a.n DESC LIMIT 1) AS last_reply,
       coalesce((SELECT o.bytes FROM winnow_private.original o
                 WHERE d.media_type IS NOT NULL AND d.text <> '(pruned)' AND o.digest = j.digest),
                d.raw, convert_to(d.text, 'UTF8')) AS document_bytes,
       j.submitted_at, j.finished_at, j.id AS job, j.unchecked::jsonb AS unchecked,
       (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction) AS corrected_by,
       j.audit_verdict, CASE WHEN j.correction IS NULL THEN d.unread::jsonb END AS unread, d.media_type
FROM winnow_private.job_detail j
JOIN winnow_private.batch b ON b.id = j.batch
LEFT JOIN winnow_private.document d ON d.job = j.id
WHERE j.latest;

CREATE OR REPLACE VIEW winnow.results AS
SELECT task, batch, id, record, meta, model, task_version, attempts, cost_usd, fallback, cached, finished_at,
       evidence, job, unchecked, corrected_by, audit_verdict, unread
FROM winnow.jobs
WHERE status = 'succeeded';

CREATE OR REPLACE VIEW winnow.rejects AS
SELECT task, batch, id, reason, error, last_reply, candidate, document, meta, attempts, cost_usd, finished_at,
       model, task_version, document_bytes, job, unread
FROM winnow.jobs
WHERE status = 'rejected';

-- A picture that was not drawn has no data.
CREATE OR REPLACE VIEW winnow.images AS
SELECT b.task, b.name AS batch, j.document_id AS id, i.n, i.media_type, i.bytes, j.id AS job, i.name
FROM winnow_private.job j
JOIN winnow_private.batch b ON b.id = j.batch
JOIN winnow_private.document d ON d.job = j.id,
LATERAL (
    SELECT row_number() OVER (ORDER BY place) AS n, media_type, decode(data, 'base64') AS bytes, name
    FROM ROWS FROM (json_to_recordset(d.images) AS (media_type text, data text, name text)) WITH ORDINALITY AS p(media_type, data, name, place)
    WHERE data IS NOT NULL
) i
WHERE j.latest;

COMMENT ON COLUMN winnow.jobs.unread IS 'What a person sees in the file and the model was not shown.';
COMMENT ON COLUMN winnow.results.unread IS 'What a person sees in the file and the model was not shown.';
COMMENT ON COLUMN winnow.rejects.unread IS 'What a person sees in the file and the model was not shown.';
COMMENT ON COLUMN winnow.jobs.media_type IS 'The type of the file that the text was converted from. NULL if the document came as text.';
COMMENT ON COLUMN winnow.jobs.document_bytes IS 'The document exactly as it was submitted: the original file, if it was converted.';
COMMENT ON COLUMN winnow.rejects.document_bytes IS 'The document exactly as it was submitted: the original file, if it was converted.';
COMMENT ON COLUMN winnow.images.name IS 'What the model is told that it is, such as page 2.';
