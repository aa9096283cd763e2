"""The tables of `graph.db`. Readers use `nodes`, `edges`, `unresolved`, `external_imports`, `aliases` and `incomplete`.

A node keeps its id while its file is edited, but ids depend on the order of edits: sort answers by path and
line. The nodes of one file have neighbouring ids.
"""

# Raise this when the tables change, or when resolution would give other edges for the same facts.
FORMAT = 8

LABELS = {
    "Project": "the root folder",
    "Folder": "a folder that holds indexed files",
    "File": "an indexed file of any language",
    "Module": "the code of one parsed file; the caller of whatever is called outside any function",
    "Class": "a class, struct, record, object, union or Ruby module",
    "Interface": "an interface, trait or protocol",
    "Enum": "an enumeration",
    "Type": "a type alias",
    "Function": "a function, a macro with parameters, a test callback or an inline route handler",
    "Method": "a function that belongs to a type or object, constructors included",
    "Variable": "a top-level variable or constant",
    "Field": "a variable, property or enum member of a type, or a key of a top-level object",
    "Route": "an HTTP route, named like `GET /users/<id>`",
}

EDGE_TYPES = {
    "CONTAINS_FOLDER": "Project or Folder -> Folder",
    "CONTAINS_FILE": "Project or Folder -> File",
    "DEFINES": "File -> its Module and top-level symbols; a symbol -> those nested in it, other than methods",
    "DEFINES_METHOD": "a type -> its Method, which may be in another file",
    "IMPORTS": "Module -> Module",
    "CALLS": "Function, Method or Module -> what it calls, one edge for each call; constructing calls the Class",
    "CALL_REFERENCE": "a symbol -> a Function or Method that it names without calling, or that is stored in it",
    "REFERENCES": "a symbol or Module -> a symbol that it uses in another way, one edge for each line and `kind`",
    "INHERITS": "a type -> its base",
    "IMPLEMENTS": "a type -> an Interface",
    "OVERRIDE": "Method or Field -> the member of a base or interface that it replaces",
    "DECORATES": "a decorator or annotation -> the symbol that carries it",
    "USES_TYPE": "Function or Method -> a type in its signature",
    "TESTS": "a test -> a symbol outside the tests that it calls directly",
    "TESTS_FILE": "a test File -> the File that it is named after and uses",
    "HANDLES": "a handler -> its Route",
}

TABLES = """
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    name TEXT NOT NULL,
    -- <project>.<path parts>.<enclosing names>.<name>. Not unique: overloads share one, and a Python
    -- package's Module shares its Folder's. A File keeps its suffix and a Module drops it.
    qualified_name TEXT NOT NULL,
    file_path TEXT NOT NULL,        -- a Folder's own path; '' for the Project
    language TEXT,
    start_line INTEGER,             -- takes in decorators, but not comments; NULL for Project, Folder and File
    end_line INTEGER,
    line INTEGER,                   -- where the name stands
    parent_id INTEGER,              -- what encloses it in the source: a symbol, else its File, else a Folder
    parent_class TEXT,              -- the plain name of the type that a member belongs to
    signature TEXT,                 -- the header on one line, without decorators
    docstring TEXT,                 -- docstring or leading comment, without its markers; long ones are cut
    return_type TEXT,               -- as declared; for a Variable or Field, its declared type
    visibility TEXT,                -- public, protected, private, internal or package
    is_test INTEGER NOT NULL DEFAULT 0,         -- anything in a test file, or marked as a test
    is_entry_point INTEGER NOT NULL DEFAULT 0,  -- a main function, script Module, command or route handler
    complexity INTEGER,             -- cyclomatic: 1 plus its branches; for Function and Method
    param_count INTEGER,
    params TEXT,                    -- JSON list of names without self, so it lines up with edges.args
    decorators TEXT,                -- JSON list of their texts; NULL if there are none
    method TEXT,                    -- Route: GET, POST, ... or ANY
    path TEXT,                      -- Route: with the prefixes of its routers
    assigned INTEGER NOT NULL DEFAULT 0         -- a Field without a declaration, whose lines belong to another symbol
);

CREATE TABLE edges (
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    type TEXT NOT NULL,
    line INTEGER,                   -- for a call, the line of the called name; NULL for containment
    confidence TEXT NOT NULL DEFAULT 'resolved',  -- 'resolved' by scope and type, or 'guessed' by name
    args TEXT,                      -- CALLS: JSON list of the arguments as written, each cut short
    -- REFERENCES: read, write, type, base, raise, catch, decorator, import or export.
    -- CALLS: NULL, or raise, property (reading or setting it runs it) or indirect (through a variable or wrapper).
    kind TEXT,
    -- The file whose resolution made the edge, where that is not just the file of `source`.
    made_by INTEGER
);

-- Calls that have no edge.
CREATE TABLE unresolved (
    source INTEGER NOT NULL,        -- the calling node
    name TEXT NOT NULL,             -- the last name of what is called
    line INTEGER NOT NULL,
    external INTEGER NOT NULL,      -- 1: known to be a builtin or another package's; 0: might be ours
    count INTEGER NOT NULL,         -- such calls on that line
    PRIMARY KEY (source, name, line, external)
) WITHOUT ROWID;

-- Imports of code outside the project, the standard library included.
CREATE TABLE external_imports (
    source INTEGER NOT NULL,        -- the importing Module
    module TEXT NOT NULL,           -- as written: os.path, @scope/name/sub, github.com/a/b/c
    package TEXT NOT NULL,          -- os, @scope/name, github.com/a/b
    line INTEGER NOT NULL,
    PRIMARY KEY (source, module)
) WITHOUT ROWID;

-- The other names under which symbols are exported, and where.
CREATE TABLE aliases (name TEXT NOT NULL, node INTEGER NOT NULL, file INTEGER NOT NULL, line INTEGER NOT NULL);

-- The files whose resolution stopped early, so that some of their edges are missing.
CREATE TABLE incomplete (file INTEGER PRIMARY KEY, reason TEXT NOT NULL);

-- The rest is the resolver's own.

CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, digest TEXT NOT NULL);

-- The files that have their nodes, but are still to be resolved.
CREATE TABLE pending (file INTEGER PRIMARY KEY);

-- A copy of the facts that the nodes were made from, since the index may have moved on.
CREATE TABLE outlines (file INTEGER PRIMARY KEY, slots BLOB NOT NULL, outline BLOB NOT NULL);
CREATE TABLE uses (file INTEGER PRIMARY KEY, uses BLOB NOT NULL);

-- Symbols that other files can reach without naming their file. `home` is a namespace or an owning type.
CREATE TABLE names (
    name TEXT NOT NULL, home TEXT NOT NULL, node INTEGER NOT NULL, PRIMARY KEY (name, home, node)
) WITHOUT ROWID;

-- For each file, the hashes of all that its resolution looked up, whether found or not.
CREATE VIRTUAL TABLE lookups USING fts5(keys, content='', contentless_delete=1, detail=none, tokenize=ascii);

-- The same for each outermost function whose edges are in the graph, so that an edit can keep those edges.
CREATE TABLE blocks (file INTEGER PRIMARY KEY, blocks BLOB NOT NULL);

-- A route's path on its own router, and the prefixes under which routers are mounted on each other.
CREATE TABLE routes (node INTEGER PRIMARY KEY, router TEXT NOT NULL, path TEXT NOT NULL);
CREATE TABLE mounts (
    file INTEGER NOT NULL, router TEXT NOT NULL, parent TEXT NOT NULL, prefix TEXT NOT NULL, replaces INTEGER NOT NULL
);

-- The nodes that are entry points only because they handle a route.
CREATE TABLE handlers (node INTEGER PRIMARY KEY);
"""

# Made late in the first build, which is faster than keeping them up row by row.
NODE_INDEXES = (
    "CREATE INDEX nodes_by_name ON nodes (name)",
    "CREATE INDEX nodes_by_qualified_name ON nodes (qualified_name)",
    "CREATE INDEX nodes_by_file ON nodes (file_path)",
    "CREATE INDEX nodes_by_label ON nodes (label)",
)
EDGE_INDEXES = (
    "CREATE INDEX edges_out ON edges (source, type, target)",
    "CREATE INDEX edges_in ON edges (target, type, source)",
    "CREATE INDEX edges_by_maker ON edges (made_by) WHERE made_by IS NOT NULL",
    "CREATE INDEX unresolved_by_name ON unresolved (name)",
    "CREATE INDEX aliases_by_name ON aliases (name)",
    "CREATE INDEX aliases_by_file ON aliases (file)",
    "CREATE INDEX mounts_by_file ON mounts (file)",
)
