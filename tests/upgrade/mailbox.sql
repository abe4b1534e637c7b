PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO messages VALUES(1,'a0132a17-3189-4f35-ba0d-844055f27ae6','root','root@day','root@night','root',0,'note',1,1798605717662,1806381717662,0,NULL,379,'Read','The inbox is triaged.');
INSERT INTO messages VALUES(2,'ea5cd873-d3bb-4e54-9971-548a7f879926','root','root@day','root@night','root',0,'note',1,1798605717696,1806381717696,0,NULL,381,'Unread','The inbox is triaged.');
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
INSERT INTO receipts VALUES(1,'root@night','root',1798605717675,NULL,140,NULL);
CREATE TABLE settled (
    reader TEXT NOT NULL,
    recipient TEXT NOT NULL,
    account TEXT NOT NULL,
    for_leaders INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (reader, recipient, account, for_leaders, first)
) STRICT, WITHOUT ROWID;
INSERT INTO settled VALUES('root@day','root@night','root',0,1,2);
INSERT INTO settled VALUES('root@night','root@night','root',0,1,1);
CREATE TABLE usage (
    account TEXT PRIMARY KEY,
    messages INTEGER NOT NULL DEFAULT 0,
    receipts INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
INSERT INTO usage VALUES('root',760,140);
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
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('messages',2);
CREATE INDEX messages_by_lane ON messages (recipient, account, for_leaders, seq, gone_at, holder);
CREATE INDEX messages_by_arrival ON messages (sent_at);
CREATE INDEX messages_by_expiry ON messages (gone_at);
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
COMMIT;
