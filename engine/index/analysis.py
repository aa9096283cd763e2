"""All that a worker does with one file: read, parse, and turn it into rows that the engine only has to store."""

import bisect
import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from ctxdeck.engine.index.chunk_rows import CHUNK_ROW
from ctxdeck.engine.index.definitions import distances_from_openers
from ctxdeck.engine.index.postings import Field, pack
from ctxdeck.engine.index.records import (
    CHUNK_ID_BYTES,
    CHUNK_KINDS,
    Analysis,
    Content,
    Definition,
    FileRecord,
    Outline,
    Task,
    chunk_passage,
    file_passage,
    passage_key,
    short_hash,
)
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.index.terms import TermHasher, definition_key, telling_name, term_hash
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.model import Chunk, Name, Parsed
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.listing import why_foreign
from ctxdeck.engine.workspace.reading import FileText, Skipped, read_raw, source_text
from ctxdeck.engine.workspace.stamps import FOLDER, UNNAMEABLE

FINGERPRINT_BYTES = 7
MAX_OUTLINE_NAMES = 60
MAX_TERM_COUNT = 0xFFFF

Run = tuple[Field, int, bytes]


def analyse(root: str, tasks: list[Task], hasher: TermHasher) -> Iterator[Analysis]:
    """Each step is done for all the files before the next, while its code and tables are in the CPU's cache."""
    read = [(task, *_read(root, task)) for task in tasks]
    parses = [_parse(task, source) if source else None for task, _, source in read]
    for (task, record, source), parsed in zip(read, parses, strict=True):
        yield _tabulate(task, record, source, parsed, hasher) if source and parsed else Analysis(record)


def _read(root: str, task: Task) -> tuple[FileRecord, FileText | None]:
    """There is no text if the file is skipped, or has not changed."""
    record = FileRecord(task.path, task.stamp, task.settings.key())
    try:
        if task.stamp == UNNAMEABLE:
            raise Skipped("its name is not valid UTF-8")
        if task.stamp == FOLDER:
            raise Skipped(why_foreign(Path(root, task.path)))
        raw = read_raw(root, task.path)
        record = msgspec.structs.replace(record, raw_digest=hashlib.sha256(raw).hexdigest()[:24])
        if task.known_digest and record.raw_digest == task.known_raw_digest:
            return msgspec.structs.replace(record, digest=task.known_digest), None
        source = source_text(task.path, raw, redact=task.settings.redact)
    except Skipped as skipped:
        return msgspec.structs.replace(record, reason=str(skipped)), None
    digest = hashlib.sha256((source.kernel + source.text).encode(errors="replace")).hexdigest()[:24]
    return msgspec.structs.replace(record, digest=digest), None if digest == task.known_digest else source


def _parse(task: Task, source: FileText) -> Parsed:
    return parse_source(
        task.path,
        source.text,
        chunking=task.settings.chunking,
        budget_chars=task.settings.budget_chars,
        plain=bool(task.failure or source.kernel),
    )


def _tabulate(
    task: Task, record: FileRecord, source: FileText, parsed: Parsed, hasher: TermHasher
) -> Analysis:
    path, chunks = task.path, parsed.chunks
    lines = source.text.split("\n")
    outline = Outline(chunks, parsed.imports, _outline_names(parsed), source.cells, parsed.comments)
    bodies = ["\n".join(lines[chunk.start - 1 : chunk.end]) for chunk in chunks]
    body_terms = [hasher.hash_text(body) for body in bodies]
    names = _names_by_chunk(parsed)
    symbol_terms = [
        hasher.hash_text(_symbol_words(chunk, own)) for chunk, own in zip(chunks, names, strict=True)
    ]
    prose_terms = [hasher.hash_text(prose) for prose in _prose_by_chunk(parsed, lines)]

    rows = [
        (
            chunk_id,
            passage_key(chunk_passage(path, chunk, outline, body, header=task.settings.context_headers)),
            chunk.start,
            chunk.end,
            *(min(len(hashes) >> 2, MAX_TERM_COUNT) for hashes in terms),
            CHUNK_KINDS.index(chunk.kind),
            chunk.part > 0,
            distance,
        )
        for chunk, distance, chunk_id, body, *terms in zip(
            chunks,
            # Even chunks stand in place of definitions.
            [0] * len(chunks) if task.settings.chunking == "ast-density" else distances_from_openers(chunks),
            _chunk_ids(path, chunks, bodies),
            bodies,
            body_terms,
            symbol_terms,
            prose_terms,
            strict=True,
        )
    ]
    chunk_runs: list[Run] = _definitions(names)
    chunk_runs += [
        (Field.OWNER, slot, hasher.hash_text(chunk.symbol.rpartition(".")[0]))
        for slot, chunk in enumerate(chunks)
        if "." in chunk.symbol and chunk.kind != "section"
    ]
    file_runs: list[Run] = _path_runs(path, hasher)
    for field, terms in ((Field.BODY, body_terms), (Field.SYMBOL, symbol_terms), (Field.PROSE, prose_terms)):
        chunk_runs += [(field, slot, hashes) for slot, hashes in enumerate(terms) if hashes]
        if field != Field.SYMBOL:
            file_runs.append((field, 0, b"".join(terms)))

    by_chunk, by_file = pack(chunk_runs) if chunk_runs else b"", pack(file_runs)
    checksum = zlib.crc32(by_chunk, zlib.crc32(by_file))
    language = _kernel_language(source.kernel) if source.kernel else language_of(path, source.text)
    record = msgspec.structs.replace(
        record,
        reason=f"chunked by lines: {fallback}" if (fallback := task.failure or parsed.note) else "",
        language=language,
        lines=len(lines) - (not lines[-1]),
        chunks=len(chunks),
        role=role_of(path, language).value,
        vector_key=passage_key(file_passage(path, outline)),
        fingerprint=short_hash(f"{path}\0{record.digest}\0{len(chunks)}\0{checksum}", FINGERPRINT_BYTES),
    )
    content = Content(
        source.text,
        msgspec.msgpack.encode(outline),
        parsed.facts,
        np.array(rows, CHUNK_ROW).tobytes(),
        by_chunk,
        by_file,
        hasher.new_words(),
    )
    return Analysis(record, content)


def _kernel_language(kernel: str) -> str:
    return kernel if kernel in LANGUAGES else language_of(f"cell.{kernel.replace('#', 's')}")


def _own_name(chunk: Chunk) -> str:
    return chunk.symbol.rpartition(" > " if chunk.kind == "section" else ".")[2]


def _outline_names(parsed: Parsed) -> list[str]:
    ordered = sorted(parsed.names, key=lambda name: (name.kind == "variable", name.member))
    names = [name.name for name in ordered] or [_own_name(chunk) for chunk in parsed.chunks if chunk.symbol]
    return list(dict.fromkeys(names))[:MAX_OUTLINE_NAMES]


def _chunk_ids(path: str, chunks: list[Chunk], bodies: list[str]) -> list[int]:
    """An id depends on what a chunk is called, never on where it lies, so it survives edits elsewhere."""
    namesakes = Counter((chunk.symbol, chunk.part) for chunk in chunks)
    seen: Counter[str] = Counter()
    ids = []
    for chunk, body in zip(chunks, bodies, strict=True):
        identity = f"{path}\0{chunk.symbol}"
        if not chunk.symbol or chunk.part or namesakes[chunk.symbol, 0] > 1:
            identity += "\0" + _opening(chunk, body)
        seen[identity] += 1
        ids.append(short_hash(f"{identity}\0{seen[identity]}", CHUNK_ID_BYTES))
    return ids


def _opening(chunk: Chunk, body: str) -> str:
    """The signature, which tells overloads apart, or else the first line."""
    offset = chunk.head - chunk.start if chunk.start <= chunk.head <= chunk.end else 0
    return body.split("\n", offset)[-1].lstrip().partition("\n")[0]


def _prose_by_chunk(parsed: Parsed, lines: list[str]) -> list[str]:
    prose, position, comments = [], 0, parsed.comments
    for chunk in parsed.chunks:
        own: list[str] = []
        while position < len(comments) and comments[position][0] <= chunk.end:
            start, end = comments[position]
            own += lines[max(start, chunk.start) - 1 : min(end, chunk.end)]
            if end > chunk.end:
                break
            position += 1
        prose.append("\n".join(own))
    return prose


def _names_by_chunk(parsed: Parsed) -> list[list[Name]]:
    ends = [chunk.end for chunk in parsed.chunks]
    names: list[list[Name]] = [[] for _ in ends]
    for name in parsed.names if ends else ():
        names[min(bisect.bisect_left(ends, name.line), len(ends) - 1)].append(name)
    return names


def _symbol_words(chunk: Chunk, names: list[Name]) -> str:
    """A small type is one chunk, and its methods' names count as much as if each had its own."""
    inner = [] if chunk.kind == "function" else [name.name for name in names if name.kind != "variable"]
    return " ".join(dict.fromkeys([_own_name(chunk), *inner]))


def _definitions(names: list[list[Name]]) -> list[Run]:
    strongest: dict[tuple[int, str], int] = {}
    for slot, own in enumerate(names):
        for name in own:
            place = slot, definition_key(name.name)
            strongest[place] = max(strongest.get(place, 0), _strength(name))
    # A term's count is how often its hash is repeated.
    return [
        (Field.DEFINED, slot, term_hash(key).to_bytes(4, "little") * strength)
        for (slot, key), strength in strongest.items()
    ]


def _strength(name: Name) -> Definition:
    if name.kind == "type":
        return Definition.TYPE
    if name.kind == "function":
        return Definition.MEMBER if name.member else Definition.FUNCTION
    return Definition.LOCAL if name.member else Definition.VARIABLE


def _path_runs(path: str, hasher: TermHasher) -> list[Run]:
    return [
        (Field.FILE_NAME, 0, hasher.hash_text(telling_name(path))),
        (Field.FOLDER, 0, hasher.hash_text(path.rpartition("/")[0])),
    ]
