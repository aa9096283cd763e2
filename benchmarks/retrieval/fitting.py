"""Fitting the weights: softmax models for files and chunks, logistic ones for the query's form and confidence."""

import numpy as np
from msgspec.structs import replace

from ctxdeck.engine.search.confidence import match_indicators
from ctxdeck.engine.search.ranking import SignalRanking
from ctxdeck.engine.search.signals import (
    ALL_SIGNALS,
    CHUNK_SIGNALS,
    FILE_SIGNALS,
    Profile,
    SignalKind,
    Weights,
)

# How strongly each kind of weight is pulled back to its prior. There are only a few hundred questions.
FILE_PULL, DEFINITION_PULL, REPORT_PULL, FORM_PULL, CONFIDENCE_PULL = 6.0, 2.0, 4.0, 0.3, 0.7
DESCRIBED_PULL, NEED_PULL, NEIGHBOUR_PULL = 20.0, 3.0, 0.7
# Where a file's and a chunk's signals are fitted together, many say the same, so each starts low.
_START = {name: kind.prior / 3 for name, kind in (FILE_SIGNALS | CHUNK_SIGNALS).items() if not kind.fixed}
_SIDELINED = ("test", "example", "docs", "ancillary", "changelog")
# A report names paths and quotes messages in passing, so there these start low and are fitted like the rest.
_REPORT_PRIORS = {"named_path": 1.0, "named_line": 1.0, "quotation": 0.0, "chunk_quotation": 0.0}
# Calling a good answer "no good match" costs more than the opposite.
ANSWERED_WEIGHT, ANSWERED_TASK_WEIGHT, ANSWERED_REPORT_WEIGHT = 1.5, 5.0, 10.0
STEPS = 10
# The unlikely chunks of a sample add time and nothing else.
CHUNKS_FITTED = 250


def fit_weights(samples, follow_ups=()):
    usable = [sample for sample in samples if sample.measured]
    reports = [sample for sample in usable if sample.measured.report]
    short = [sample for sample in usable if not sample.measured.report]
    words = [sample for sample in short if not sample.measured.has_vectors]
    # A task's search that spells out no names reads like a topic, and would blur the two forms.
    own = [one for one in words if not one.is_stranger and (not one.is_task or one.form["names"] > 1)]
    form = _logistic([sample.form for sample in own], [sample.wants_lines for sample in own], FORM_PULL)
    words_only = _fit_profile(words, form, Profile({}, {}, {}))
    # Fewer repositories may have vectors, so that fit starts from the one without them.
    embedded = [sample for sample in short if sample.measured.has_vectors]
    with_vectors = _fit_profile(embedded, form, words_only) if embedded else words_only
    for_reports = _fit_reports(reports, form) if reports else None
    return Weights(form, words_only, with_vectors, for_reports, fit_neighbours(follow_ups))


def fit_neighbours(follow_ups):
    rows, wanted = [one.signals for one in follow_ups], [one.is_wanted for one in follow_ups]
    return _logistic(rows, wanted, NEIGHBOUR_PULL) if rows else {}


def _fit_profile(samples, form, start):
    usable = [one for one in samples if not one.is_stranger and not one.is_task and one.right_files.any()]
    files = _fit_signals(FILE_SIGNALS, _file_groups(usable), start.file, FILE_PULL, every=True)
    described = [sample for sample in usable if sample.wants_lines and sample.right_chunks.any()]
    groups = [
        (sample.measured.chunks.values.T[inside], sample.right_chunks[inside])
        for sample in described
        if (inside := sample.right_files[sample.measured.candidates.owners]).any()
    ]
    chunks = _fit_signals(CHUNK_SIGNALS, groups, start.chunk, DEFINITION_PULL, every=False)
    # For a description the files are weighed again, now that it is known how good their definitions are.
    draft = Profile(files, chunks, {})
    weights, kinds = (
        Weights(form, draft, draft),
        FILE_SIGNALS | {"definitions": SignalKind("", start.definitions)},
    )
    groups = _file_groups(
        described, lambda one: [SignalRanking(one.measured, weights, one.form).definition_points]
    )
    chunks |= _fit_signals(kinds, groups, files, DESCRIBED_PULL, every=False)
    definitions = chunks.pop("definitions")
    profile = Profile(files, chunks, {}, definitions, _fit_needs(samples, start.needs))
    return _with_confidence(profile, samples, form, ANSWERED_WEIGHT)


def _fit_needs(samples, start):
    """Only tasks say what a fix needs. A commit's subject has the words of the code as it was after the fix."""
    tasks = [one for one in samples if one.is_task and not one.is_stranger]
    groups = _chunk_groups(tasks, Profile({}, start or _START, {}))
    return _fit_signals(FILE_SIGNALS | CHUNK_SIGNALS, groups, start or _START, NEED_PULL, every=True)


def _fit_reports(samples, form):
    start = Profile({}, _START | _REPORT_PRIORS, {})
    groups = _chunk_groups([sample for sample in samples if not sample.is_stranger], start)
    chunks = _fit_signals(ALL_SIGNALS, groups, start.chunk, REPORT_PULL, every=True, free=_REPORT_PRIORS)
    return _with_confidence(Profile({}, chunks, {}, 1.0), samples, form, ANSWERED_REPORT_WEIGHT)


def _with_confidence(profile, samples, form, answered_weight):
    weights, rows, answered, weighing = Weights(form, profile, profile, profile), [], [], []
    for sample in samples:
        if not sample.is_identifier:
            ranking = SignalRanking(sample.measured, weights, sample.form)
            if (
                sample.is_stranger
                or sample.is_task
                or sample.right_files[np.argsort(-ranking.file_points)[:3]].any()
            ):
                rows.append(sample.indicators | match_indicators(ranking))
                answered.append(not sample.is_stranger)
                weighing.append(
                    1 if sample.is_stranger else ANSWERED_TASK_WEIGHT if sample.is_task else answered_weight
                )
    return replace(profile, confidence=_logistic(rows, answered, CONFIDENCE_PULL, np.array(weighing)))


def _is_code(sample):
    """Nearly every answer in the exams is code. Tests and docs are left out, or fitting would learn to bury them."""
    return sum(sample.measured.files[name] for name in _SIDELINED) == 0


def _file_groups(samples, more=lambda sample: ()):
    return [
        (np.vstack([sample.measured.files.values, *more(sample)]).T[is_code], sample.right_files[is_code])
        for sample in samples
        if sample.right_files[is_code := _is_code(sample)].any()
    ]


def _chunk_groups(samples, start):
    groups = []
    for sample in samples:
        measured, owners = sample.measured, sample.measured.candidates.owners
        tables = [measured.files.values[:, owners], measured.chunks.values]
        values = np.vstack([*tables, *([measured.report.values] if measured.report else [])]).T
        points = values @ np.concatenate(start.for_definitions)[: values.shape[1]]
        kept = sample.right_chunks.copy()
        kept[np.argsort(-points)[:CHUNKS_FITTED]] = True
        kept &= _is_code(sample)[owners]
        if sample.right_chunks[kept].any():
            groups.append((values[kept], sample.right_chunks[kept]))
    return groups


def _fit_signals(kinds, groups, start, pull, *, every, free=()):
    priors = np.array([start.get(name, kind.prior) for name, kind in kinds.items()])
    pulls = np.array([1e6 if kind.fixed and name not in free else pull for name, kind in kinds.items()])
    return dict(zip(kinds, _softmax(groups, priors, pulls, every=every).round(2).tolist(), strict=True))


def _softmax(groups, priors, pulls, *, every):
    """Newton's method. `every` right candidate should be likely, or else any one of them is enough."""
    if not groups:
        return priors
    values = np.vstack([rows for rows, _ in groups])
    right = np.concatenate([marks for _, marks in groups])
    sizes = [len(rows) for rows, _ in groups]
    starts, owners = np.cumsum(sizes) - sizes, np.arange(len(groups)).repeat(sizes)
    weights = priors.copy()
    for _ in range(STEPS):
        points = values @ weights
        odds = np.exp(points - np.maximum.reduceat(points, starts)[owners]) + 1e-300
        chances = odds / np.add.reduceat(odds, starts)[owners]
        wanted = right * (np.sqrt(odds) if every else odds)
        wanted = wanted / np.add.reduceat(wanted, starts)[owners]
        means = np.add.reduceat(values * chances[:, None], starts)
        spread = (values.T * chances) @ values - means.T @ means
        slope = values.T @ (chances - wanted) + pulls * (weights - priors)
        weights -= 0.7 * np.linalg.solve(spread + np.diag(pulls), slope)
    return weights


def _logistic(rows, outcomes, pull, importance=1.0):
    names = list(dict.fromkeys(name for row in rows for name in row))
    values = np.array([[row.get(name, 0.0) for name in names] for row in rows], float)
    outcomes = np.array(outcomes, float)
    pulls = np.array([0.01 if name == "always" else pull for name in names])
    weights = np.zeros(len(names))
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-values @ weights))
        curvature = (values.T * (importance * chances * (1 - chances))) @ values + np.diag(pulls)
        weights -= np.linalg.solve(
            curvature, values.T @ (importance * (chances - outcomes)) + pulls * weights
        )
    return dict(zip(names, weights.round(2).tolist(), strict=True))
