-- The hash of the rules by which all entries were judged.
CREATE TABLE rules (hash BLOB NOT NULL);

-- Ids are never used again, so one that a request holds cannot come to mean something else.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    role TEXT,
    has_drafts INTEGER NOT NULL,
    is_only_to_compare INTEGER NOT NULL,
    is_refused INTEGER NOT NULL DEFAULT 0,
    -- The server's STATUS. `uid_next` is 0 until the folder is listed, and `modseq` is 0 if flags
    -- are not followed.
    validity INTEGER NOT NULL DEFAULT 0,
    uid_next INTEGER NOT NULL DEFAULT 0,
    modseq INTEGER NOT NULL DEFAULT 0,
    unread INTEGER NOT NULL DEFAULT 0,
    -- Counts of its rows in `messages`.
    messages INTEGER NOT NULL DEFAULT 0,
    pending INTEGER NOT NULL DEFAULT 0,
    unreadable INTEGER NOT NULL DEFAULT 0
);

-- Every message of those folders. One without an entry is yet to be read.
CREATE TABLE messages (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    flags INTEGER,
    arrived INTEGER,
    entry INTEGER REFERENCES entries ON DELETE SET NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    is_pending AS (entry IS NULL AND failures < 3),
    is_unreadable AS (entry IS NULL AND failures >= 3),
    PRIMARY KEY (folder, uid)
) WITHOUT ROWID;
CREATE INDEX messages_by_entry ON messages (entry, folder, uid, arrived, flags);

-- A judged message. Gmail's copies of a received message share one.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The first eight bytes of these hashes.
    header INTEGER NOT NULL,
    release_key INTEGER NOT NULL,
    gmail_id INTEGER,
    written INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    size INTEGER NOT NULL,
    is_released INTEGER NOT NULL,
    is_draft INTEGER NOT NULL,
    is_automatic INTEGER NOT NULL,
    -- It is held or in Junk, and is not the owner's.
    is_suspect INTEGER NOT NULL
);
CREATE INDEX entries_by_header ON entries (header);
CREATE INDEX entries_by_gmail_id ON entries (gmail_id) WHERE gmail_id IS NOT NULL;

-- Whether an entry was judged as having a copy in the folder with that role. `as_of` is the newest
-- entry that there was when the server was asked.
CREATE TABLE copies (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    role TEXT NOT NULL,
    was_found INTEGER NOT NULL,
    as_of INTEGER NOT NULL,
    PRIMARY KEY (entry, role)
) WITHOUT ROWID;

CREATE TABLE texts (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE TABLE documents (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    part TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (entry, part)
);

-- The tokens of grams.rs, by entry.
CREATE VIRTUAL TABLE grams USING fts5 (
    tokens, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
-- A batch becomes one segment, and segments are merged less often.
INSERT INTO grams (grams, rank) VALUES ('hashsize', 4194304), ('automerge', 8), ('crisismerge', 32);

-- The hash of each Message-ID that an entry has, or names.
CREATE TABLE links (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    id INTEGER NOT NULL,
    is_own INTEGER NOT NULL,
    PRIMARY KEY (entry, id)
) WITHOUT ROWID;
CREATE INDEX links_by_id ON links (id);

CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (address, name)
);
CREATE TABLE participants (
    person INTEGER NOT NULL,
    role INTEGER NOT NULL,
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    masked_until INTEGER NOT NULL,
    PRIMARY KEY (person, role, entry)
) WITHOUT ROWID;
CREATE INDEX participants_by_entry ON participants (entry);

-- Entries that a message has left. The filler removes them, so that no caller waits for that.
CREATE TABLE orphans (entry INTEGER PRIMARY KEY);

CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
    UPDATE folders SET messages = messages + 1, pending = pending + 1 WHERE id = new.folder;
END;
CREATE TRIGGER message_read AFTER UPDATE OF entry, failures ON messages BEGIN
    UPDATE folders SET
        pending = pending + new.is_pending - old.is_pending,
        unreadable = unreadable + new.is_unreadable - old.is_unreadable
    WHERE id = new.folder;
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages BEGIN
    UPDATE folders SET
        messages = messages - 1,
        pending = pending - old.is_pending,
        unreadable = unreadable - old.is_unreadable
    WHERE id = old.folder;
    INSERT OR IGNORE INTO orphans SELECT old.entry WHERE old.entry IS NOT NULL;
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    DELETE FROM grams WHERE rowid = old.id;
END;
CREATE TRIGGER participant_removed AFTER DELETE ON participants BEGIN
    DELETE FROM people WHERE id = old.person
        AND NOT EXISTS (SELECT 1 FROM participants WHERE person = old.person);
END;
