-- What a run remembers of objects in a bucket.

-- The documents that each object gave when it was last read, without their bodies, in parts of up to a thousand.
-- It only saves downloads: whether the batch has those documents is looked up each time.
CREATE TABLE winnow_private.object_part (
    batch  integer NOT NULL,
    -- A hash of the object's address.
    object bytea NOT NULL,
    -- The numbers of the part's first document in the object, and of the one after its last.
    first  integer NOT NULL,
    next   integer NOT NULL,
    -- A hash of its ETag, its size and the options that it was read with.
    stamp  bytea NOT NULL,
    -- A JSON array of source.Trace.
    traces bytea NOT NULL,

    PRIMARY KEY (batch, object, first)
);

-- An object whose id is another file's gets its address as its id. Prefixes such as 01/15/ and 02/15/
-- give their objects the same ids, and one object would take the other's place in the results.
CREATE OR REPLACE FUNCTION winnow_private.file_id(in_batch integer, in_path text, in_id text, in_digest bytea)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT document_id FROM winnow_private.file
         WHERE in_path LIKE 's3://%' AND batch = in_batch AND path_hash = sha256(convert_to(in_path, 'UTF8'))),
        (SELECT CASE WHEN octet_length(in_path) <= 1024 THEN in_path
                     ELSE left(in_path, 250) || '#' || left(encode(sha256(convert_to(in_path, 'UTF8')), 'hex'), 16) END
         FROM winnow_private.file
         WHERE in_path LIKE 's3://%' AND batch = in_batch AND document_id = in_id AND NOT EXISTS (
             SELECT FROM winnow_private.job WHERE batch = in_batch AND document_id = in_id AND latest AND digest = in_digest)),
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

CREATE OR REPLACE FUNCTION winnow_private.register_file(in_batch integer, in_path text, in_id text, in_digest bytea)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hash   bytea := sha256(convert_to(in_path, 'UTF8'));
    chosen text := winnow_private.file_id(in_batch, in_path, in_id, in_digest);
BEGIN
    IF NOT EXISTS (SELECT FROM winnow_private.file WHERE batch = in_batch AND path_hash = hash) THEN
        -- The id may have been another file's, or this one's before it was moved. An object takes over only that of its copy.
        DELETE FROM winnow_private.file WHERE batch = in_batch AND document_id = chosen AND (in_path NOT LIKE 's3://%' OR EXISTS (
            SELECT FROM winnow_private.job WHERE batch = in_batch AND document_id = chosen AND latest AND digest = in_digest));
        INSERT INTO winnow_private.file VALUES (in_batch, hash, chosen) ON CONFLICT DO NOTHING;
        IF FOUND THEN
            RETURN chosen;
        END IF;
    END IF;
    RETURN winnow_private.file_id(in_batch, in_path, in_id, in_digest);
END $$;
