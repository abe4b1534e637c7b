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
INSERT INTO keys VALUES(0,'main','plain','740a85e2acf70faee9ca63f6b27a156707bd37b2d01c58dafa86c8dbf6b4302b','{"draft":{"id":"<f0c00a1414af418d8c4d5d97bd352a71@orga-mail-draft.internal>","revision":1,"content_hash":"740a85e2acf70faee9ca63f6b27a156707bd37b2d01c58dafa86c8dbf6b4302b"},"not_before":{"validity":1798605716,"uid":1}}',1,1798605715);
INSERT INTO keys VALUES(0,'main','reply','b5dff92c2b7910dc6d03eca78b338524f0ad616ced63b8e0ec972d510ed13a26','{"draft":{"id":"<c75d1b7a35924a9e9d0a880b17ad070a@orga-mail-draft.internal>","revision":1,"content_hash":"b5dff92c2b7910dc6d03eca78b338524f0ad616ced63b8e0ec972d510ed13a26"},"not_before":{"validity":1798605716,"uid":2}}',1,1798605715);
CREATE INDEX keys_by_age ON keys (created);
COMMIT;
