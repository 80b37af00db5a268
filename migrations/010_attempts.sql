-- An attempt with no worker is detached: any process may complete it, however much later.
-- So a new claim interrupts only the attempts that a worker was waiting for. A worker that
-- is still registered gave the job back and did not die, so the document is not suspected.
CREATE OR REPLACE FUNCTION winnow_private.claim(in_job bigint, in_worker bigint, in_claim bigint)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    j winnow_private.job;
BEGIN
    SELECT * INTO j FROM winnow_private.job WHERE id = in_job AND status = 'pending' FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN 'ended';
    ELSIF j.claim <> in_claim AND EXISTS (SELECT FROM winnow_private.worker WHERE id = j.worker) THEN
        RETURN 'busy';
    END IF;

    UPDATE winnow_private.job SET
        worker = in_worker, claim = in_claim, shelved = false, waits_for = NULL,
        due_at = CASE WHEN due_at IS NOT NULL THEN now() + interval '15 minutes' END
    WHERE id = in_job;
    -- Written as "worker IS NOT NULL", the condition would let the planner read every running attempt through attempt_running.
    UPDATE winnow_private.attempt a SET
        outcome = 'interrupted', worker_died = NOT EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = a.worker)
    WHERE job = in_job AND outcome = 'running' AND num_nonnulls(worker) = 1;
    UPDATE winnow_private.event SET result = 'interrupted' WHERE job = in_job AND result = 'running';
    RETURN 'claimed';
END $$;
