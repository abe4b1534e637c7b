PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE keys (
        caller INTEGER NOT NULL,
        account TEXT NOT NULL,
        key TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        record TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        created INTEGER NOT NULL,
        PRIMARY KEY (caller, account, key)
    ) WITHOUT ROWID;
INSERT INTO keys VALUES(0,'main','dentist','e5a47cdab4188b8b35b172285d654a52363df64f9956ae9dfae7742e20efbd30','{"uid":"c006a792-732d-4bad-a62b-410125a58ec2@localhost","change":"fd21cd72cf484317","etag":"\"48b748441fc192967cbe6a86995478cf2bf3de127b7ddac1d5a9e20501168c9e\""}',1,1798605716);
CREATE INDEX keys_by_age ON keys (created);
COMMIT;
