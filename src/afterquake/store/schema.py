"""The tables of a store. docs/store-format.md describes them."""

APPLICATION_ID = 0x41516B65  # "AQke"
VERSION = 1

TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};

CREATE TABLE buildings (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    source TEXT NOT NULL,
    position TEXT,
    standing TEXT,
    standing_reason TEXT,
    standing_at REAL,
    standing_assessment INTEGER,
    current TEXT,
    current_reason TEXT,
    latest_assessment INTEGER,
    changed_windows INTEGER NOT NULL DEFAULT 0,
    watched_at REAL,
    heard_at REAL,
    heard_through REAL,
    stale_after REAL NOT NULL,
    stale_alerted INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE assessments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    building INTEGER NOT NULL REFERENCES buildings,
    kind TEXT NOT NULL,
    event INTEGER REFERENCES events,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    stored_at REAL NOT NULL,
    verdict TEXT NOT NULL,
    standing TEXT,
    body BLOB NOT NULL
);
CREATE INDEX assessments_by_time ON assessments (building, ended);
CREATE INDEX assessments_in_order ON assessments (building);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    key TEXT NOT NULL,
    onset REAL NOT NULL,
    stage TEXT NOT NULL,
    recognised_at REAL NOT NULL,
    stored_at REAL NOT NULL,
    shaking TEXT NOT NULL,
    verdict TEXT,
    reason TEXT,
    latched TEXT,
    assessment INTEGER,
    change TEXT,
    UNIQUE (building, key)
);

CREATE TABLE attachments (
    event INTEGER NOT NULL REFERENCES events,
    kind TEXT NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (event, kind)
);

CREATE TABLE files (
    building INTEGER NOT NULL REFERENCES buildings,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    digest TEXT NOT NULL,
    taken_at REAL NOT NULL,
    assessment INTEGER,
    error TEXT,
    PRIMARY KEY (building, name)
);
CREATE INDEX files_by_digest ON files (building, digest);
CREATE INDEX skipped_files ON files (building, taken_at) WHERE error IS NOT NULL;

CREATE TABLE clearances (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    cleared_at REAL NOT NULL,
    verdict TEXT,
    note TEXT NOT NULL
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    kind TEXT NOT NULL,
    raised_at REAL NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX waiting_alerts ON alerts (id) WHERE state = 'waiting';

CREATE TABLE deliveries (
    alert INTEGER NOT NULL REFERENCES alerts,
    target TEXT NOT NULL,
    sent_at REAL NOT NULL,
    PRIMARY KEY (alert, target)
);

CREATE TABLE salt (value BLOB NOT NULL);
INSERT INTO salt VALUES (randomblob(16));
"""
