"""Measuring every signal for an exam's questions, with the engine's own code, so that weights can be fitted."""

import time
from dataclasses import dataclass

import numpy as np

from benchmarks.retrieval.exam import Question, strangers
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.measuring import gather_evidence, measure
from ctxdeck.engine.search.ranking import Measured
from ctxdeck.engine.workspace.listing import EVERYTHING
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings


@dataclass(frozen=True)
class Sample:
    exam: str
    repository: str
    question: Question
    evidence: Evidence
    measured: Measured | None
    is_stranger: bool
    """The question is about another repository."""
    paths: list[str]
    """Of the candidate files."""
    right_files: np.ndarray
    right_chunks: np.ndarray

    @property
    def wants_lines(self):
        return all(target.start_line for target in self.question.targets)

    def hit(self, slot):
        corpus = self.evidence.contents.corpus
        path = corpus.records[corpus.chunks["file"][slot]].path
        return path, corpus.chunks["start"][slot], corpus.chunks["end"][slot]


def collect(repositories, *, vectors):
    """Samples without vectors, and with them if `vectors`."""
    samples = {False: [], True: []}
    for repository in repositories:
        index = _open_index(repository.root, vectors)
        same_exam = [other for other in repositories if other.exam == repository.exam]
        for is_stranger, questions in (
            (False, repository.questions),
            (True, strangers(repository, same_exam)),
        ):
            for question in questions:
                samples[False].append(_sample(repository, index, question, is_stranger, lambda text: None))
                if vectors:
                    samples[True].append(
                        _sample(repository, index, question, is_stranger, index.embedder().embed_query)
                    )
        index.close()
    return samples


def _open_index(root, vectors):
    settings = LiveSettings(root)
    index = Index(Project.open(root, settings.refresh().settings), settings)
    for job in index.reindex(EVERYTHING, full=False):
        job.done.wait()
    while vectors and (report := index.vectors.report())[0] != "ready":
        if report[0] in ("off", "unavailable"):
            raise SystemExit(report[2])
        time.sleep(0.02)
    return index


def _sample(repository, index, question, is_stranger, embed):
    corpus = index.contents.corpus
    evidence = gather_evidence(index, question.query, corpus.files["alive"], embed)
    measured = measure(evidence, 10)
    paths, right_chunks = [], np.zeros(0, bool)
    if measured:
        candidates = measured.candidates
        paths = [corpus.records[slot].path for slot in candidates.files]
        spans = zip(
            candidates.owners,
            *(corpus.chunks[end][candidates.chunks] for end in ("start", "end")),
            strict=True,
        )
        right_chunks = np.array(
            [
                any(target.is_met_by(paths[owner], start, end) for target in question.targets)
                for owner, start, end in spans
            ]
        )
    right_files = np.array([question.is_right_file(path) for path in paths], bool)
    return Sample(
        repository.exam,
        repository.name,
        question,
        evidence,
        measured,
        is_stranger,
        paths,
        right_files,
        right_chunks,
    )
