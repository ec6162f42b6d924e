"""The tables of a store. docs/store-format.md describes them."""

APPLICATION_ID = 0x41516B65  # "AQke"
VERSION = 2

# One statement after another, with no semicolon inside any. Long values come last, so that a scan need not read them.
TABLES = """
CREATE TABLE IF NOT EXISTS buildings (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    baseline TEXT,
    added_at REAL NOT NULL,
    retired_at REAL,
    watched INTEGER NOT NULL DEFAULT 0,
    stale_after REAL NOT NULL,
    era INTEGER NOT NULL DEFAULT 0,
    changed_windows INTEGER NOT NULL DEFAULT 0,
    standing TEXT,
    standing_reason TEXT,
    standing_at REAL,
    standing_assessment INTEGER,
    severity TEXT,
    grade INTEGER NOT NULL DEFAULT 0,
    loss REAL,
    demand REAL,
    current TEXT,
    current_reason TEXT,
    latest_assessment INTEGER,
    assessed_through REAL,
    sensor_problems INTEGER NOT NULL DEFAULT 0,
    unfinished INTEGER,
    position TEXT,
    description TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS heartbeats (
    building INTEGER PRIMARY KEY REFERENCES buildings,
    watched_at REAL,
    heard_at REAL,
    heard_through REAL,
    latency REAL
);

CREATE TABLE IF NOT EXISTS assessments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    building INTEGER NOT NULL REFERENCES buildings,
    kind TEXT NOT NULL,
    event INTEGER REFERENCES events,
    era INTEGER NOT NULL DEFAULT 0,
    moment REAL NOT NULL,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    stored_at REAL NOT NULL,
    came_at REAL,
    baseline TEXT,
    digest TEXT NOT NULL DEFAULT '',
    verdict TEXT NOT NULL,
    standing TEXT,
    finding TEXT NOT NULL,
    reason TEXT,
    lasting INTEGER NOT NULL DEFAULT 0,
    cleared INTEGER REFERENCES clearances,
    severity TEXT,
    grade INTEGER NOT NULL DEFAULT 0,
    loss REAL NOT NULL DEFAULT 0,
    least_loss REAL NOT NULL DEFAULT 0,
    demand REAL NOT NULL DEFAULT 0,
    body BLOB NOT NULL
);
CREATE INDEX assessments_by_time ON assessments (building, ended);
CREATE INDEX assessments_by_moment ON assessments (building, era, moment, ended);
CREATE INDEX assessments_in_order ON assessments (building);
CREATE INDEX assessments_of_all ON assessments (ended);
CREATE INDEX assessments_of_events ON assessments (event) WHERE event IS NOT NULL;
CREATE INDEX assessments_in_doubt ON assessments (building, stored_at) WHERE finding = 'inconclusive' AND NOT lasting;
CREATE INDEX assessments_that_stand ON assessments (building, finding, event, least_loss DESC, era, ended)
    WHERE lasting AND cleared IS NULL;

CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    key TEXT NOT NULL,
    onset REAL NOT NULL,
    stage TEXT NOT NULL,
    recognised_at REAL NOT NULL,
    stored_at REAL NOT NULL,
    peak REAL NOT NULL,
    verdict TEXT,
    latched TEXT,
    assessment INTEGER,
    reason TEXT,
    shaking TEXT NOT NULL,
    change TEXT,
    UNIQUE (building, key)
);
CREATE INDEX events_by_time ON events (building, onset);
CREATE INDEX events_by_peak ON events (peak, onset, building, stored_at);

CREATE TABLE IF NOT EXISTS attachments (
    event INTEGER NOT NULL REFERENCES events,
    kind TEXT NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (event, kind)
);

CREATE TABLE IF NOT EXISTS files (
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

CREATE TABLE IF NOT EXISTS gaps (
    building INTEGER NOT NULL REFERENCES buildings,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    vouched TEXT,
    PRIMARY KEY (building, began)
);
CREATE INDEX open_gaps ON gaps (building) WHERE vouched IS NULL;

CREATE TABLE IF NOT EXISTS faults (
    building INTEGER NOT NULL REFERENCES buildings,
    kind TEXT NOT NULL,
    since REAL NOT NULL,
    alerted INTEGER NOT NULL DEFAULT 0,
    cleared INTEGER NOT NULL DEFAULT 0,
    reason TEXT NOT NULL,
    PRIMARY KEY (building, kind)
);

CREATE TABLE IF NOT EXISTS clearances (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    cleared_at REAL NOT NULL,
    cleared_by TEXT,
    verdict TEXT,
    era INTEGER NOT NULL DEFAULT 0,
    through REAL,
    note TEXT NOT NULL
);
CREATE INDEX clearances_of_buildings ON clearances (building);

CREATE TABLE IF NOT EXISTS alerts (
    id INTEGER PRIMARY KEY,
    building INTEGER NOT NULL REFERENCES buildings,
    kind TEXT NOT NULL,
    level TEXT NOT NULL DEFAULT 'warning',
    raised_at REAL NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX waiting_alerts ON alerts (id) WHERE state = 'waiting';

CREATE TABLE IF NOT EXISTS deliveries (
    alert INTEGER NOT NULL REFERENCES alerts,
    target TEXT NOT NULL,
    sent_at REAL NOT NULL,
    PRIMARY KEY (alert, target)
);

CREATE TABLE IF NOT EXISTS salt (value BLOB NOT NULL);
INSERT INTO salt SELECT randomblob(16) WHERE NOT EXISTS (SELECT * FROM salt);

CREATE TABLE IF NOT EXISTS alerting (addressed INTEGER NOT NULL, public_url TEXT);
INSERT INTO alerting VALUES (0, NULL)
"""
STATEMENTS = (f"PRAGMA application_id = {APPLICATION_ID}", f"PRAGMA user_version = {VERSION}", *TABLES.split(";"))
