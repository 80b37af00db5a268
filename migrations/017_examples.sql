-- The examples that documents were shown from a task's pool.

-- Each is stored once, when it is first shown. Events and the tails of attempts name it by its key.
CREATE TABLE winnow_private.example (
    key     bigint PRIMARY KEY, -- a hash of the rest
    -- The job whose record it is, or 0 for a line of the task's file. It is deleted when that job is pruned,
    -- or all that were shown it.
    job     bigint NOT NULL,
    message bytea NOT NULL,
    record  bytea NOT NULL
);

-- Finds the records that reviewers have approved, without reading every event.
CREATE INDEX event_approved ON winnow_private.event (job) WHERE kind = 'review' AND result = 'approved';

COMMENT ON VIEW winnow.events IS 'One row for each tool call, outside check, question to a person, hit in a cache and choice of examples.';
COMMENT ON COLUMN winnow.events.kind IS 'tool, verify, approval, interruption, resend, review, question, cache, neighbour, examples or recovery.';
COMMENT ON COLUMN winnow.events.input IS 'The arguments, the record that is checked, a neighbour''s text, or the keys of examples.';
COMMENT ON COLUMN winnow.events.output IS 'The result, the error, the objections, the person''s words, the record that is taken over, or where examples are from.';
