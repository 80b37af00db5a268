-- What a run needs to tell its own outcomes from others': which commands are at work,
-- which file a document is, and which models an outcome came from.

-- One row for each command that is at work on a batch. Commands share a batch only if
-- their setups are the same.
CREATE TABLE winnow_private.batch_lease (
    holder     bigint PRIMARY KEY,
    batch      integer NOT NULL REFERENCES winnow_private.batch,
    renewed_at timestamptz NOT NULL,
    length     interval NOT NULL,
    command    text NOT NULL,
    setup      text NOT NULL
);

-- Whether a document's meta can change its outcome under this version. NULL until a
-- program that knows has saved the version.
ALTER TABLE winnow_private.version ADD COLUMN reads_meta boolean;

-- The id under which a batch has each file. A file's id depends on how its path was typed.
CREATE TABLE winnow_private.file (
    batch       integer NOT NULL,
    path_hash   bytea NOT NULL,
    document_id text COLLATE "C" NOT NULL,

    PRIMARY KEY (batch, path_hash),
    CONSTRAINT file_document UNIQUE (batch, document_id)
);

-- file_id returns the id under which a batch has a file, or else the id that it came with.
CREATE FUNCTION winnow_private.file_id(in_batch integer, in_path text, in_id text, in_digest bytea)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT document_id FROM winnow_private.job
         WHERE batch = in_batch AND document_id = in_id AND latest AND digest = in_digest),
        (SELECT document_id FROM winnow_private.file
         WHERE batch = in_batch AND path_hash = sha256(convert_to(in_path, 'UTF8'))),
        -- A job whose path was never stored has an end of that path as its id.
        (SELECT j.document_id
         FROM string_to_array(in_path, '/') AS names, generate_subscripts(names, 1) AS first,
         LATERAL (SELECT document_id FROM winnow_private.job
                  WHERE batch = in_batch AND document_id = array_to_string(names[first:], '/') AND latest AND digest = in_digest
                  LIMIT 1) j
         WHERE NOT EXISTS (SELECT FROM winnow_private.file f WHERE f.batch = in_batch AND f.document_id = j.document_id)
         ORDER BY first LIMIT 1),
        in_id);
END $$;

-- register_file is file_id for a file that is about to be stored. Of two ids that arrive
-- at once for one file, both callers get the one that is committed first.
CREATE FUNCTION winnow_private.register_file(in_batch integer, in_path text, in_id text, in_digest bytea)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hash   bytea := sha256(convert_to(in_path, 'UTF8'));
    chosen text := winnow_private.file_id(in_batch, in_path, in_id, in_digest);
BEGIN
    IF NOT EXISTS (SELECT FROM winnow_private.file WHERE batch = in_batch AND path_hash = hash) THEN
        -- The id may have been another file's, or this one's before it was moved.
        DELETE FROM winnow_private.file WHERE batch = in_batch AND document_id = chosen;
        INSERT INTO winnow_private.file VALUES (in_batch, hash, chosen) ON CONFLICT DO NOTHING;
        IF FOUND THEN
            RETURN chosen;
        END IF;
    END IF;
    RETURN winnow_private.file_id(in_batch, in_path, in_id, in_digest);
END $$;

-- job.models held the models' names in the config. It holds their identities: a hash of the
-- provider's name for the model, a dash, and a hash of its address and settings. Stored requests
-- give the first part, and a model that was never asked is a star. A part that is absent matches any.
ALTER TABLE winnow_private.request_head ADD COLUMN model_identity text;

UPDATE winnow_private.request_head
SET model_identity = left(encode(sha256(convert_to(convert_from(settings, 'UTF8')::json ->> 'model', 'UTF8')), 'hex'), 12)
WHERE position('\u0000' IN convert_from(settings, 'UTF8')) = 0;

UPDATE winnow_private.job j SET models = (
    SELECT string_agg(coalesce((
        SELECT head.model_identity FROM winnow_private.attempt a JOIN winnow_private.request_head head ON head.id = a.head
        WHERE a.job = ANY(j.id || ARRAY(SELECT source FROM winnow_private.event WHERE j.cached AND job = j.id))
          AND a.model = listed.name AND (a.job <> j.id OR a.round = j.round)
        ORDER BY a.started_at DESC LIMIT 1
    ), '*'), ', ' ORDER BY listed.place)
    FROM unnest(string_to_array(j.models, ', ')) WITH ORDINALITY AS listed(name, place))
WHERE models IS NOT NULL;

CREATE FUNCTION winnow_private.same_models(stored text, present text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT stored IS NULL OR present LIKE replace(replace(stored, '*', ''), ', ', '%, ') || '%'
$$;
