-- Version 1. The columns of a run or a record repeat the parts of its JSON that it is found by.
-- A schema that is there already is used, so that a role need not have the right to make one.
DO $$ BEGIN IF to_regnamespace('hermes') IS NULL THEN CREATE SCHEMA hermes; END IF; END $$;

CREATE TABLE hermes.format AS SELECT 1 AS version;

-- The ledger

CREATE TABLE hermes.runs (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    started text COLLATE "C" NOT NULL,
    employee text COLLATE "C" NOT NULL,
    status text NOT NULL,
    kind text NOT NULL,
    subject text,
    is_root boolean NOT NULL,
    usd double precision NOT NULL,
    tokens bigint NOT NULL,
    unpriced integer NOT NULL,
    json text NOT NULL
);
CREATE INDEX ON hermes.runs (started, position) INCLUDE (is_root, employee, usd, tokens, unpriced);
CREATE INDEX ON hermes.runs (employee, started, position);
CREATE INDEX ON hermes.runs (status, started, position);
CREATE INDEX ON hermes.runs (kind, started, position);
CREATE INDEX ON hermes.runs (subject, started, position) WHERE subject IS NOT NULL;

CREATE TABLE hermes.receipts (run text, number integer, json text NOT NULL, PRIMARY KEY (run, number));

CREATE TABLE hermes.entries (shelf text, key text, text text NOT NULL, PRIMARY KEY (shelf, key));

-- Each client's last swap or update, so that it can tell whether one without an answer was stored.
CREATE TABLE hermes.tickets (client text PRIMARY KEY, number bigint NOT NULL, at timestamptz NOT NULL);

-- A hold is an advisory lock. Its row says who took it last, and is gone once they have let go.
CREATE TABLE hermes.holds (key bigint PRIMARY KEY, token text NOT NULL, taken timestamptz NOT NULL);

-- When the first client came to this life of the server. A crash empties an unlogged table.
CREATE UNLOGGED TABLE hermes.lives (server timestamptz PRIMARY KEY, since timestamptz NOT NULL);

-- Holders from before a restart have ten seconds to come back.
CREATE VIEW hermes.awaited AS
SELECT key, token FROM hermes.holds, hermes.lives
WHERE server = pg_postmaster_start_time() AND taken < since AND now() < since + interval '10 s';

CREATE FUNCTION hermes.take(wanted bigint, own text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM hermes.awaited WHERE key = wanted AND token <> own) THEN
        RETURN false;
    ELSIF NOT pg_try_advisory_lock(wanted) THEN
        RETURN false;
    END IF;
    INSERT INTO hermes.holds VALUES (wanted, own, now())
    ON CONFLICT (key) DO UPDATE SET token = own, taken = now();
    RETURN true;
END $$;

-- True if it is ours again, false if another has had it since, and null if that is not yet clear.
CREATE FUNCTION hermes.retake(wanted bigint, own text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_lock(wanted) THEN
        RETURN nullif(EXISTS (SELECT FROM hermes.holds WHERE key = wanted AND token = own), true);
    END IF;
    UPDATE hermes.holds SET taken = now() WHERE key = wanted AND token = own;
    IF FOUND THEN
        RETURN true;
    END IF;
    PERFORM pg_advisory_unlock(wanted);
    RETURN false;
END $$;

-- Memory

-- One agent's part of one substore. Its records are numbered from 0, in the order stored.
CREATE TABLE hermes.parts (
    part integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    substore text NOT NULL,
    agent text NOT NULL,
    records integer NOT NULL DEFAULT 0,
    next_number integer NOT NULL DEFAULT 0,
    words integer[] NOT NULL, -- the version of the rules by which its texts were cut into terms
    UNIQUE (substore, agent)
);

CREATE TABLE hermes.records (
    position bigint GENERATED ALWAYS AS IDENTITY,
    part integer NOT NULL,
    number integer NOT NULL,
    length integer NOT NULL,
    substore text COLLATE "C",
    id text COLLATE "C",
    at text COLLATE "C" NOT NULL,
    session text COLLATE "C",
    json text NOT NULL,
    PRIMARY KEY (id, substore),
    UNIQUE (part, number)
);
CREATE INDEX ON hermes.records (substore, position);
CREATE INDEX ON hermes.records (part, at, position);
CREATE INDEX ON hermes.records (session, part, number) WHERE session IS NOT NULL;

-- A piece of a term's bitmap: bit N of the whole is set if the record N holds it. See postings.py.
CREATE TABLE hermes.postings (
    part integer,
    block integer,
    start integer NOT NULL, -- the first of its bytes, within the whole
    term text COLLATE "C",
    bits bytea NOT NULL,
    PRIMARY KEY (part, term, block)
);

-- Add bits that begin `gap` bytes after the old ones do. The two share one byte at most.
CREATE FUNCTION hermes.joined(old bytea, gap integer, new bytea) RETURNS bytea
LANGUAGE sql IMMUTABLE RETURN CASE
    WHEN gap >= length(old) THEN old || decode(repeat('00', gap - length(old)), 'hex') || new
    ELSE set_byte(old, gap, get_byte(old, gap) | get_byte(new, 0)) || substr(new, 2)
END;

-- The planner's statistics are samples, and would keep words that were forgotten.
ALTER TABLE hermes.runs ALTER json SET STATISTICS 0;
ALTER TABLE hermes.receipts ALTER json SET STATISTICS 0;
ALTER TABLE hermes.entries ALTER text SET STATISTICS 0;
ALTER TABLE hermes.records ALTER json SET STATISTICS 0;
ALTER TABLE hermes.postings ALTER term SET STATISTICS 0;
