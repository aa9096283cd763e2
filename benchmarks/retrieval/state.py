"""The options that scoring and fitting share, and the state folder that they work in."""

import os
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"


def add_state_arguments(parser):
    parser.add_argument("exams", nargs="+", metavar="EXAM", help="a folder with repos.json and annotations/")
    parser.add_argument(
        "--checkouts", required=True, metavar="DIR", help="holds the repositories, or gets clones"
    )
    parser.add_argument(
        "--home", default=CACHE / "exam-home", help="ctxdeck's state, kept so that vectors are reused"
    )
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="these repositories alone")
    parser.add_argument("--no-model", action="store_true", help="search by words alone")


def use_state(options, settings=()):
    """`settings` are TOML lines such as `retrieval.ranking = "rrf"`."""
    home = Path(options.home).resolve()
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text("\n".join(["indexer.max_auto_files = 0", *settings, ""]))
    os.environ.update(CTXDECK_HOME=str(home), CTXDECK_EMBED_BACKEND="none" if options.no_model else "local")
