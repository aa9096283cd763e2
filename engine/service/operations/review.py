"""Reviewing changes. These serve the owner's screen, and no agent has them as tools."""

from dataclasses import replace

import msgspec

from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.changes import CompareParams, DiffImpact, FileTexts
from ctxdeck.engine.api.diffs import split_lines
from ctxdeck.engine.api.memory import CheckParams, DecisionCheck
from ctxdeck.engine.api.review import (
    Attention,
    Authors,
    AuthorsParams,
    BrokenDecision,
    ChangeSet,
    DeliveredNotes,
    FileDiff,
    NotesParams,
    ReviewFileParams,
    ReviewParams,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.listing import needing_review
from ctxdeck.engine.review.notes import list_notes
from ctxdeck.engine.runtime.review import ReviewPart
from ctxdeck.engine.service.anchored import due_notes
from ctxdeck.engine.service.calls import ask
from ctxdeck.engine.service.operations.decisions import check_decisions
from ctxdeck.engine.service.operations.graph import compare_texts
from ctxdeck.engine.service.registry import Call, Reply, operation

MAX_LISTED_BREACHES = 50


@operation()
def review_changes(call: Call, params: ReviewParams) -> Reply[ChangeSet]:
    """List the files that a call, a turn, a session, the work tree or the branch has changed."""
    part = call.engine.part(ReviewPart)
    caveat = part.catch_up() if params.scope not in ("worktree", "branch") else ""
    changes = msgspec.structs.replace(part.reviewer.changes(params), caveat=caveat)
    lines = [
        f"{file.path} {file.change}{'?' * file.uncertain} {file.withheld or f'+{file.added} -{file.removed}'}"
        for file in changes.files
    ]
    more = f"[{counted(changes.more_files, 'more file')}]" if changes.more_files else ""
    return Reply(changes, "\n".join(filter(None, [changes.title, *(lines or ["No changes."]), more, caveat])))


@operation()
def review_file(call: Call, params: ReviewFileParams) -> Reply[FileDiff]:
    """Give one file of `review_changes`: both versions, redacted, with each hunk's authors and decisions."""
    part = call.engine.part(ReviewPart)
    part.catch_up()
    diff = part.reviewer.diff(params)
    old, new, lines = (
        split_lines(diff.old),
        split_lines(diff.new),
        [f"{params.path} {diff.file.withheld}".strip()],
    )
    for old_start, old_end, new_start, new_end in diff.blocks:
        lines.append(f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@")
        lines += [
            *(f"-{line}" for line in old[old_start:old_end]),
            *(f"+{line}" for line in new[new_start:new_end]),
        ]
    return Reply(diff, "\n".join(lines))


@operation()
def review_impact(call: Call, params: ReviewParams) -> Reply[DiffImpact]:
    """Run `compare_texts` on the files of `review_changes`."""
    head, files = call.engine.part(ReviewPart).reviewer.versions(params)
    texts = [
        FileTexts(
            file.path,
            None if file.change == "added" else file.old,
            None if file.change == "deleted" else file.new,
            file.old_path,
        )
        for file in files
        if not (file.withheld or file.worktree)
    ]
    reply = ask(replace(call, session=None), compare_texts, CompareParams(texts))
    left = [f"{counted(head.more_files, 'more file')}"] if head.more_files else []
    left += ["files in another worktree"] if any(file.worktree for file in files) else []
    return Reply(msgspec.structs.replace(reply.data, unchecked=[*reply.data.unchecked, *left]), reply.text)


@operation()
def review_authors(call: Call, params: AuthorsParams) -> Reply[Authors]:
    """Say which sessions' kept edits changed these lines, or this file."""
    part = call.engine.part(ReviewPart)
    part.catch_up()
    path = call.engine.project.relative(params.path)
    authors = part.reviewer.authors(path, params.start_line, params.end_line, params.since)
    lines = [f"{one.client} {one.session} turn {one.turn} ({one.evidence}): {one.prompt}" for one in authors]
    return Reply(Authors(authors), "\n".join(lines) or "No kept edit changed it.")


@operation()
def review_attention(call: Call, params: NoParams) -> Reply[Attention]:
    """List the owner's decisions that have drifted or are broken, and the owner's latest notes."""
    memory = call.memory
    part = call.engine.part(ReviewPart)
    with memory.store.read() as db:
        drifted = memory.code.all_checked(records.load(db, needing_review(db, memory.code)))
        notes = list_notes(db)
        has_checks = any(decision.forbid for decision in records.owner_decisions(db))
    check = DecisionCheck([], 0)
    if has_checks and call.engine.project.repository:
        check = ask(replace(call, session=None), check_decisions, CheckParams()).data
    listed = [(each.decision, breach) for each in check.touched for breach in each.breaches][
        :MAX_LISTED_BREACHES
    ]
    breaches = [
        BrokenDecision(
            decision,
            one.path,
            one.line,
            one.text,
            next(iter(part.reviewer.authors(one.path, one.line, one.line, 0)), None),
        )
        for decision, one in listed
    ]
    counts = (
        counted(check.breaches, "breach", "breaches"),
        f"{counted(len(drifted), 'decision')} drifted",
        f"{counted(sum(not note.delivered for note in notes), 'note')} not delivered",
    )
    return Reply(Attention(drifted, breaches, check.breaches - len(breaches), notes), f"{', '.join(counts)}.")


@operation()
def owner_notes(call: Call, params: NotesParams) -> Reply[DeliveredNotes]:
    """Hand this session the notes that the owner has written for it. Each is given once."""
    ids, text = due_notes(call, params.max_chars)
    return Reply(DeliveredNotes(ids), text)
