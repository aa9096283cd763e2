"""The options that scoring and fitting share, and the state folder that they work in."""

import json
import os
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"


def add_state_arguments(parser):
    parser.add_argument(
        "--checkouts", required=True, metavar="DIR", help="holds the repositories, or gets clones"
    )
    parser.add_argument(
        "--home", default=CACHE / "exam-home", help="ctxdeck's state, kept so that vectors are reused"
    )
    parser.add_argument("--mirrors", metavar="DIR", help="clone from DIR/OWNER+NAME/repo, not from GitHub")
    parser.add_argument(
        "--held-out", metavar="DIR", help="holds <repository>.json, fitted without it by `fit`"
    )
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="these repositories alone")
    parser.add_argument("--no-model", action="store_true", help="search by words alone")


def held_out_setting(options, repository):
    if not options.held_out:
        return []
    return [f"retrieval.weights = {json.dumps(str(Path(options.held_out, f'{repository}.json').resolve()))}"]


def use_state(options, settings=()):
    """`settings` are TOML lines such as `retrieval.ranking = "rrf"`."""
    home = Path(options.home).resolve()
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text("\n".join(["indexer.max_auto_files = 0", *settings, ""]))
    os.environ.update(CTXDECK_HOME=str(home), CTXDECK_EMBED_BACKEND="none" if options.no_model else "local")
