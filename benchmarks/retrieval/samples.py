"""Measuring every signal for an exam's questions, with the engine's own code, so that weights can be fitted."""

from dataclasses import dataclass

import numpy as np

from benchmarks.retrieval.exam import Question, strangers
from benchmarks.retrieval.indexes import open_index, report_indexes
from ctxdeck.engine.search.confidence import query_indicators
from ctxdeck.engine.search.definitions import MAX_HIT_LINES
from ctxdeck.engine.search.filters import allowed_files
from ctxdeck.engine.search.measuring import gather_evidence, measure
from ctxdeck.engine.search.ranking import Measured


@dataclass(frozen=True)
class Sample:
    exam: str
    repository: str
    question: Question
    is_stranger: bool
    """The question is about another repository."""
    is_identifier: bool
    is_embedded: bool
    """The model was on, although an identifier or a path does not use it."""
    form: dict[str, float]
    indicators: dict[str, float]
    measured: Measured | None
    spans: dict[int, tuple[str, int, int]]
    """Of the candidate chunks, by slot."""
    right_files: np.ndarray
    right_chunks: np.ndarray

    @property
    def is_task(self):
        return self.question.category == "task"

    def hit(self, slot):
        """As `hit_span` gives it, as far as the candidates tell."""
        candidates = self.measured.candidates
        own = candidates.definitions == candidates.definitions[candidates.chunks == slot]
        (path, start, _), (_, _, end) = (self.spans[one] for one in candidates.chunks[own][[0, -1]].tolist())
        return (path, start, end) if end - start < MAX_HIT_LINES else self.spans[slot]

    @property
    def wants_lines(self):
        return all(target.start_line for target in self.question.targets)


def collect(repositories, *, vectors):
    """Samples without vectors, and with them if `vectors`."""
    samples = []
    for repository in repositories:
        index = open_index(repository.root, vectors=vectors)
        same_exam = [other for other in repositories if other.exam == repository.exam]
        embedders = [no_vector, index.embedder().embed_query] if vectors else [no_vector]
        for is_stranger, questions in (
            (False, repository.questions),
            (True, strangers(repository, same_exam)),
        ):
            samples += [
                measured_sample(repository.exam, repository.name, index, question, is_stranger, embed)
                for question in questions
                for embed in embedders
            ]
        index.close()
    return samples


def collect_reports(fixes, options):
    """Each report on its own commit, and beside every second one a report from another repository."""
    samples = []
    for number, (fix, targets, index) in enumerate(report_indexes(fixes, options)):
        others = [other for other in fixes if other.repository != fix.repository]
        exam = "Python reports" if targets[0].path.endswith(".py") else "other reports"
        for one in (fix, *others[number * 7 % max(len(others), 1) :][: number % 2]):
            question = Question(one.report, "report", targets)
            samples.append(
                measured_sample(exam, index.project.name, index, question, one is not fix, no_vector)
            )
    return samples


def no_vector(text):
    return None


def measured_sample(exam, repository, index, question, is_stranger, embed):
    corpus = index.contents.corpus
    evidence = gather_evidence(index, question.query, allowed_files(index, "", "", question.kind), embed)
    measured = measure(evidence, 10)
    paths, spans = [], {}
    if measured:
        candidates = measured.candidates
        paths = [corpus.records[slot].path for slot in candidates.files]
        ends = [corpus.chunks[end][candidates.chunks].tolist() for end in ("start", "end")]
        for slot, owner, start, end in zip(candidates.chunks.tolist(), candidates.owners, *ends, strict=True):
            spans[slot] = paths[owner], start, end
    return Sample(
        exam,
        repository,
        question,
        is_stranger,
        bool(evidence.query.identifier),
        embed is not no_vector,
        evidence.query.form(),
        query_indicators(evidence),
        measured,
        spans,
        np.array([question.is_right_file(path) for path in paths], bool),
        np.array(
            [any(target.is_met_by(*span) for target in question.targets) for span in spans.values()], bool
        ),
    )
