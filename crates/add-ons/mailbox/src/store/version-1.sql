-- Times are milliseconds since the epoch. An account is a party: a user's name, or a word after a colon.

CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, -- never used again, since `settled` may still span it
    id TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL,
    sender TEXT NOT NULL,
    recipient TEXT NOT NULL,
    holder TEXT,
    for_leaders INTEGER NOT NULL,
    type TEXT NOT NULL,
    priority INTEGER NOT NULL,
    sent_at INTEGER NOT NULL,
    gone_at INTEGER NOT NULL,
    has_ttl INTEGER NOT NULL,
    reply_to TEXT,
    bytes INTEGER NOT NULL,
    -- Last, so that a search does not read them.
    subject TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_lane ON messages (recipient, account, for_leaders, seq, gone_at, holder);
CREATE INDEX messages_by_arrival ON messages (sent_at);
CREATE INDEX messages_by_expiry ON messages (gone_at);

CREATE TABLE receipts (
    seq INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    reader TEXT NOT NULL,
    account TEXT NOT NULL,
    read_at INTEGER,
    completed_at INTEGER,
    bytes INTEGER NOT NULL,
    outcome TEXT,
    PRIMARY KEY (seq, reader)
) STRICT;

-- Runs of a lane's messages, all of which the reader has read or sent.
CREATE TABLE settled (
    reader TEXT NOT NULL,
    recipient TEXT NOT NULL,
    account TEXT NOT NULL,
    for_leaders INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (reader, recipient, account, for_leaders, first)
) STRICT, WITHOUT ROWID;

CREATE TABLE usage (
    account TEXT PRIMARY KEY,
    messages INTEGER NOT NULL DEFAULT 0,
    receipts INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
    INSERT INTO usage (account, messages) VALUES (new.account, new.bytes)
    ON CONFLICT DO UPDATE SET messages = messages + new.bytes;
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages BEGIN
    UPDATE usage SET messages = messages - old.bytes WHERE account = old.account;
END;
CREATE TRIGGER receipt_added AFTER INSERT ON receipts BEGIN
    INSERT INTO usage (account, receipts) VALUES (new.account, new.bytes)
    ON CONFLICT DO UPDATE SET receipts = receipts + new.bytes;
END;
CREATE TRIGGER receipt_removed AFTER DELETE ON receipts BEGIN
    UPDATE usage SET receipts = receipts - old.bytes WHERE account = old.account;
END;

CREATE TABLE registered (
    is_client INTEGER NOT NULL,
    id TEXT NOT NULL,
    account TEXT NOT NULL,
    seen_at INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    iterations INTEGER NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL,
    role TEXT,
    session TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'idle',
    tool TEXT,
    task TEXT,
    PRIMARY KEY (is_client, id)
) STRICT;

CREATE TABLE bridge (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    is_up INTEGER NOT NULL
) STRICT;
