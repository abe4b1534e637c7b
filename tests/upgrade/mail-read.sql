PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE released (
        account TEXT NOT NULL,
        folder TEXT NOT NULL,
        validity INTEGER NOT NULL,
        uid INTEGER NOT NULL,
        PRIMARY KEY (account, folder, validity, uid)
    ) WITHOUT ROWID;
INSERT INTO released VALUES('main','INBOX',1798605715,3);
CREATE TABLE held_attachments (
        message TEXT PRIMARY KEY,
        part TEXT NOT NULL,
        reasons TEXT NOT NULL
    ) WITHOUT ROWID;
CREATE TABLE inboxes (
        caller INTEGER NOT NULL,
        account TEXT NOT NULL,
        validity INTEGER NOT NULL,
        next_uid INTEGER NOT NULL,
        PRIMARY KEY (caller, account)
    ) WITHOUT ROWID;
INSERT INTO inboxes VALUES(0,'main',1798605715,5);
CREATE TABLE marks (
        caller INTEGER NOT NULL,
        account TEXT NOT NULL,
        validity INTEGER NOT NULL,
        uid INTEGER NOT NULL,
        acknowledged INTEGER NOT NULL,
        PRIMARY KEY (caller, account, validity, uid)
    ) WITHOUT ROWID;
INSERT INTO marks VALUES(0,'main',1798605715,1,1);
INSERT INTO marks VALUES(0,'main',1798605715,2,0);
INSERT INTO marks VALUES(0,'main',1798605715,3,0);
INSERT INTO marks VALUES(0,'main',1798605715,4,0);
COMMIT;
