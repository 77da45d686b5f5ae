CREATE TABLE meta (
    store TEXT NOT NULL,           -- the `store` label
    stored_bytes INTEGER NOT NULL
) STRICT;

-- One row for each id. It outlives the journal's bytes, to keep a replay from counting.
CREATE TABLE journals (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    length INTEGER NOT NULL,
    scanned INTEGER NOT NULL,      -- where the first line that has not been read starts
    stage INTEGER NOT NULL,        -- 0 running, 1 stopping, 2 stopped, 3 exited
    supervised INTEGER NOT NULL,
    service TEXT,                  -- set when the start is counted
    counted INTEGER NOT NULL,
    evicted INTEGER NOT NULL,
    heard_at REAL NOT NULL,
    lost_at REAL                   -- on the journal's own clock
) STRICT;
CREATE INDEX open_journals ON journals (key) WHERE stage = 1 AND NOT counted;

CREATE TABLE pieces (
    journal INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (journal, offset)
) STRICT;

-- What the page lists, in the order of closing.
CREATE TABLE shutdowns (
    number INTEGER PRIMARY KEY,
    journal INTEGER NOT NULL UNIQUE,
    service TEXT NOT NULL,
    outcome TEXT NOT NULL,
    listing TEXT NOT NULL          -- JSON
) STRICT;
CREATE INDEX shutdowns_by_service ON shutdowns (service);
CREATE INDEX shutdowns_by_outcome ON shutdowns (outcome);

-- Closed shutdowns whose trace has not been exported.
CREATE TABLE traces (
    journal INTEGER PRIMARY KEY,
    attempts INTEGER NOT NULL DEFAULT 0,
    sent_spans INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX traces_in_turn ON traces (attempts);

CREATE TABLE services (
    name TEXT PRIMARY KEY,
    totals TEXT NOT NULL           -- JSON
) STRICT;
