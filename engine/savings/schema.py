"""The ledger's table in `memory.db`. A released step is never edited: add another below it."""

from sqlite_utils import Migrations

from ctxdeck.engine.storage.sqlite import Database

MIGRATIONS = Migrations("savings")


@MIGRATIONS()
def create_ledger(db: Database) -> None:
    db.executescript("""
        CREATE TABLE ledger (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            session TEXT NOT NULL,
            model TEXT NOT NULL,
            tool TEXT NOT NULL,
            bucket TEXT NOT NULL,
            before INTEGER NOT NULL,
            after INTEGER NOT NULL,
            path TEXT NOT NULL,
            once TEXT
        );
        CREATE UNIQUE INDEX ledger_once ON ledger (session, once, path);
        CREATE TRIGGER ledger_is_not_changed BEFORE UPDATE ON ledger BEGIN
            SELECT RAISE(ABORT, 'the ledger is append-only');
        END;
        CREATE TRIGGER ledger_is_not_deleted BEFORE DELETE ON ledger BEGIN
            SELECT RAISE(ABORT, 'the ledger is append-only');
        END;
    """)
