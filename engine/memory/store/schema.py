"""The tables of `memory.db`. A released step is never edited: add another below it."""

from sqlite_utils import Migrations

from ctxdeck.engine.storage.sqlite import Database

MIGRATIONS = Migrations("memory")


@MIGRATIONS()
def create_change_log(db: Database) -> None:
    db.executescript("""
        CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, ref TEXT NOT NULL);
        CREATE TABLE notices (at REAL NOT NULL, text TEXT NOT NULL);
    """)


@MIGRATIONS()
def create_sessions(db: Database) -> None:
    db.executescript("""
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            client TEXT NOT NULL DEFAULT '',
            model TEXT NOT NULL DEFAULT '',
            parent TEXT NOT NULL DEFAULT '',
            title TEXT NOT NULL DEFAULT '',
            worktree TEXT NOT NULL DEFAULT '',
            branch TEXT NOT NULL DEFAULT '',
            pid INTEGER,
            imported INTEGER NOT NULL DEFAULT 0,
            started REAL NOT NULL,
            last_seen REAL NOT NULL,
            ended REAL
        );
        CREATE INDEX sessions_by_time ON sessions (last_seen);

        CREATE TABLE turns (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            number INTEGER NOT NULL,
            started REAL NOT NULL,
            last_seen REAL NOT NULL,
            ended REAL,
            calls INTEGER NOT NULL DEFAULT 0,
            input INTEGER NOT NULL DEFAULT 0,
            output INTEGER NOT NULL DEFAULT 0,
            cache_read INTEGER NOT NULL DEFAULT 0,
            cache_write INTEGER NOT NULL DEFAULT 0,
            model TEXT NOT NULL DEFAULT '',
            prompt TEXT NOT NULL DEFAULT '',
            summary TEXT NOT NULL DEFAULT '',
            UNIQUE (session, number)
        );

        CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            summary TEXT NOT NULL,
            query TEXT NOT NULL,
            tokens INTEGER NOT NULL,
            duration_ms REAL,
            failed INTEGER NOT NULL,
            call_id TEXT,
            awaits_report INTEGER NOT NULL
        );
        CREATE INDEX events_by_turn ON events (turn);
        CREATE INDEX events_by_call ON events (call_id) WHERE call_id IS NOT NULL;

        CREATE TABLE payloads (
            event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
            at REAL NOT NULL,
            size INTEGER NOT NULL,
            arguments TEXT NOT NULL,
            output TEXT NOT NULL
        );
        CREATE INDEX payloads_by_time ON payloads (at, size);

        CREATE TABLE touches (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            path TEXT NOT NULL,
            reads INTEGER NOT NULL,
            edits INTEGER NOT NULL,
            PRIMARY KEY (turn, path)
        ) WITHOUT ROWID;

        CREATE TABLE delivered (
            session TEXT NOT NULL,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            PRIMARY KEY (session, kind, key)
        ) WITHOUT ROWID;
    """)


@MIGRATIONS()
def create_memories(db: Database) -> None:
    db.executescript("""
        CREATE TABLE memories (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'active',
            author TEXT NOT NULL DEFAULT 'agent',
            source TEXT NOT NULL,
            inbox TEXT NOT NULL DEFAULT '',
            session TEXT NOT NULL DEFAULT '',
            turn INTEGER,
            created REAL NOT NULL,
            confirmed REAL,
            reinforced REAL NOT NULL,
            uses INTEGER NOT NULL DEFAULT 0,
            replaces INTEGER,
            replaced_by INTEGER,
            fingerprint TEXT NOT NULL,
            key TEXT NOT NULL DEFAULT '',
            text TEXT NOT NULL,
            reason TEXT NOT NULL DEFAULT ''
        );
        CREATE INDEX memories_by_fingerprint ON memories (fingerprint);
        CREATE INDEX memories_by_kind ON memories (kind, state, author);
        CREATE INDEX memories_by_session ON memories (session, turn);
        CREATE INDEX memories_in_inbox ON memories (inbox) WHERE inbox != '';

        CREATE TABLE anchors (
            memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
            path TEXT NOT NULL,
            symbol TEXT NOT NULL,
            file_digest TEXT NOT NULL,
            digest TEXT NOT NULL,
            PRIMARY KEY (memory, path, symbol)
        ) WITHOUT ROWID;
        CREATE INDEX anchors_by_path ON anchors (path);

        CREATE TABLE history (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
            step TEXT NOT NULL,
            at REAL NOT NULL,
            actor TEXT NOT NULL,
            action TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0,
            before TEXT
        );
        CREATE INDEX history_by_memory ON history (memory);

        CREATE TABLE forgotten (fingerprint TEXT PRIMARY KEY) WITHOUT ROWID;

        CREATE TABLE vectors (
            memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
            model TEXT NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (memory)
        );

        CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = 'porter unicode61 remove_diacritics 2');
        INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
        CREATE TRIGGER words_follow_deletion AFTER DELETE ON memories BEGIN
            DELETE FROM words WHERE rowid = old.id;
        END;
    """)


@MIGRATIONS()
def create_edits_and_notes(db: Database) -> None:
    db.executescript("""
        CREATE TABLE versions (digest TEXT PRIMARY KEY, size INTEGER NOT NULL, text TEXT NOT NULL);

        CREATE TABLE edits (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            worktree TEXT NOT NULL,
            path TEXT NOT NULL,
            at REAL NOT NULL,
            change TEXT NOT NULL,
            old_digest TEXT NOT NULL,
            new_digest TEXT NOT NULL,
            withheld TEXT NOT NULL
        );
        CREATE INDEX edits_by_path ON edits (path);
        CREATE INDEX edits_by_old ON edits (old_digest);
        CREATE INDEX edits_by_new ON edits (new_digest);
        CREATE TRIGGER versions_follow_edits AFTER DELETE ON edits BEGIN
            DELETE FROM versions WHERE digest IN (old.old_digest, old.new_digest)
                AND NOT EXISTS (SELECT 1 FROM edits WHERE old_digest = digest OR new_digest = digest);
        END;

        CREATE TABLE turn_edits (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
            PRIMARY KEY (turn, edit)
        ) WITHOUT ROWID;
        CREATE INDEX turn_edits_by_edit ON turn_edits (edit);
        CREATE TRIGGER edits_follow_turns AFTER DELETE ON turn_edits BEGIN
            DELETE FROM edits WHERE id = old.edit AND NOT EXISTS (SELECT 1 FROM turn_edits WHERE edit = old.edit);
        END;

        CREATE TABLE writing_calls (
            event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
            turn INTEGER NOT NULL,
            worktree TEXT NOT NULL,
            began REAL NOT NULL,
            ended REAL NOT NULL,
            paths TEXT NOT NULL,
            is_command INTEGER NOT NULL
        );
        CREATE INDEX writing_calls_by_turn ON writing_calls (turn);
        CREATE INDEX writing_calls_by_time ON writing_calls (ended);
        CREATE TRIGGER edits_follow_calls AFTER DELETE ON writing_calls BEGIN
            DELETE FROM edits WHERE path IN (SELECT value FROM json_each(old.paths))
                AND worktree = old.worktree AND at BETWEEN old.began AND old.ended;
        END;

        CREATE TABLE notes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created REAL NOT NULL,
            text TEXT NOT NULL,
            path TEXT NOT NULL,
            line INTEGER NOT NULL,
            symbol TEXT NOT NULL,
            quote TEXT NOT NULL,
            session TEXT NOT NULL,
            worktree TEXT NOT NULL,
            decision INTEGER,
            became INTEGER REFERENCES memories ON DELETE CASCADE,
            delivered REAL,
            delivered_to TEXT NOT NULL DEFAULT ''
        );
    """)


@MIGRATIONS()
def add_pins_checks_and_kept_code(db: Database) -> None:
    db.executescript("""
        ALTER TABLE memories ADD COLUMN uid TEXT NOT NULL DEFAULT '';
        ALTER TABLE memories ADD COLUMN client TEXT NOT NULL DEFAULT '';
        ALTER TABLE memories ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE memories ADD COLUMN forbid TEXT NOT NULL DEFAULT '';
        ALTER TABLE memories ADD COLUMN rejected REAL;
        ALTER TABLE memories ADD COLUMN rejection TEXT NOT NULL DEFAULT '';
        ALTER TABLE memories ADD COLUMN variant TEXT NOT NULL DEFAULT '';
        CREATE INDEX memories_by_uid ON memories (uid);

        UPDATE memories SET uid = substr(fingerprint, 1, 10) WHERE kind = 'decision';
        UPDATE memories SET client = coalesce((SELECT client FROM sessions WHERE id = session), '')
        WHERE kind != 'turn';
        UPDATE memories SET rejected = (
            SELECT max(at) FROM history
            WHERE memory = memories.id AND actor = 'owner' AND action = 'rejected' AND NOT undone
        ) WHERE state = 'rejected';

        CREATE TABLE kept_code (
            memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
            anchor TEXT NOT NULL,
            digest TEXT NOT NULL,
            start_line INTEGER NOT NULL,
            text TEXT NOT NULL,
            symbols TEXT NOT NULL,
            PRIMARY KEY (memory, anchor, digest)
        );
    """)


@MIGRATIONS()
def create_redaction_marks(db: Database) -> None:
    db.executescript("""
        CREATE TABLE redaction (version INTEGER NOT NULL);
        INSERT INTO redaction VALUES (0);
        CREATE TABLE secret_decisions (memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE);
    """)
