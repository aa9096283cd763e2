"""Fitting the weights: softmax models for files and chunks, logistic ones for the query's form and confidence."""

import numpy as np

from ctxdeck.engine.search.confidence import indicators
from ctxdeck.engine.search.ranking import SignalRanking
from ctxdeck.engine.search.signals import CHUNK_SIGNALS, FILE_SIGNALS, Profile, Weights, probability

# How strongly each kind of weight is pulled back to its prior. There are only a few hundred questions.
FILE_PULL, CHUNK_PULL, FORM_PULL, CONFIDENCE_PULL = 3.0, 1.5, 0.3, 0.7
_SIDELINED = ("test", "example", "docs", "ancillary", "changelog")
# Calling a good answer "no good match" costs more than the opposite.
ANSWERED_WEIGHT = 1.5
STEPS = 10


def fit_weights(samples):
    """`samples` is what `collect` returns."""
    own = [sample for sample in samples[False] if not sample.is_stranger]
    form = _logistic(
        [sample.evidence.query.form() for sample in own], [sample.wants_lines for sample in own], FORM_PULL
    )
    words_only = _fit_profile(samples[False], form)
    return Weights(form, words_only, _fit_profile(samples[True], form) if samples[True] else words_only)


def specificity(weights_of_form, sample):
    return probability(weights_of_form, sample.evidence.query.form())


def _fit_profile(samples, form):
    usable = [sample for sample in samples if not sample.is_stranger and sample.right_files.any()]
    profile = Profile(_fit_files(usable), _fit_chunks(usable), {})
    weights = Weights(form, profile, profile)
    rows, answered = [], []
    for sample in samples:
        if sample.measured and not sample.evidence.query.identifier:
            ranking = SignalRanking(sample.measured, weights, specificity(form, sample))
            if sample.is_stranger or sample.right_files[np.argsort(-ranking.file_points)[:3]].any():
                rows.append(indicators(sample.evidence, sample.measured, ranking))
                answered.append(not sample.is_stranger)
    return Profile(profile.file, profile.chunk, _logistic(rows, answered, CONFIDENCE_PULL, ANSWERED_WEIGHT))


def _fit_files(samples):
    """Nearly every answer in the exams is code. Tests and docs are left out, or fitting would learn to bury them."""
    groups = []
    for sample in samples:
        files = sample.measured.files
        is_code = sum(files[name] for name in _SIDELINED) == 0
        if sample.right_files[is_code].any():
            groups.append((files.values.T[is_code], sample.right_files[is_code]))
    return _fit_signals(FILE_SIGNALS, groups, FILE_PULL, every=True)


def _fit_chunks(samples):
    groups = []
    for sample in samples:
        inside = sample.right_files[sample.measured.candidates.owners]
        if sample.wants_lines and sample.right_chunks.any():
            groups.append((sample.measured.chunks.values.T[inside], sample.right_chunks[inside]))
    return _fit_signals(CHUNK_SIGNALS, groups, CHUNK_PULL, every=False)


def _fit_signals(kinds, groups, pull, *, every):
    priors = np.array([kind.prior for kind in kinds.values()])
    pulls = np.array([1e6 if kind.fixed else pull for kind in kinds.values()])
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


def _logistic(rows, outcomes, pull, positive_weight=1.0):
    names = list(dict.fromkeys(name for row in rows for name in row))
    values = np.array([[row.get(name, 0.0) for name in names] for row in rows], float)
    outcomes = np.array(outcomes, float)
    importance = 1 + (positive_weight - 1) * outcomes
    pulls = np.array([0.01 if name == "always" else pull for name in names])
    weights = np.zeros(len(names))
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-values @ weights))
        curvature = (values.T * (importance * chances * (1 - chances))) @ values + np.diag(pulls)
        weights -= np.linalg.solve(
            curvature, values.T @ (importance * (chances - outcomes)) + pulls * weights
        )
    return dict(zip(names, weights.round(2).tolist(), strict=True))
