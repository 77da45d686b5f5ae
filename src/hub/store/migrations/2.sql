-- Whether the hub was listening when the sender fell silent. If it was not, the shutdown closes as unverified.
ALTER TABLE journals ADD COLUMN silence_seen INTEGER NOT NULL DEFAULT 0;
UPDATE journals SET silence_seen = 1 WHERE lost_at IS NOT NULL;

-- Closed shutdowns that an OTLP backend does not have yet.
CREATE TABLE exports (
    journal INTEGER NOT NULL,
    signal INTEGER NOT NULL,       -- 0 traces, 1 metrics, 2 logs
    attempts INTEGER NOT NULL DEFAULT 0,
    sent_spans INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (journal, signal)
) STRICT, WITHOUT ROWID;
CREATE INDEX exports_in_turn ON exports (signal, attempts);
INSERT INTO exports SELECT journal, 0, attempts, sent_spans FROM traces;
DROP TABLE traces;

-- The list is searched by more than its outcome now, and only the service has an index.
DROP INDEX shutdowns_by_outcome;
