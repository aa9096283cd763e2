"""What an independent tool says of each name in a checkout.

A site has `path`, `line`, `name`, `call` and `targets`. Those are None if the oracle does not know, and otherwise the
project's symbols that the name means, each as its path, a line of it, its name and whether it is a function or class.
"""

import argparse
import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks.call_edges import jedi_oracle
from benchmarks.harness import go_sources
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of

HERE = Path(__file__).parent


def oracle_sites(root: Path, paths: list[str], options: argparse.Namespace) -> list[dict]:
    """For the language that has the most files."""
    cache = options.cache and options.cache / f"{root.name}-{options.files}.json"
    if cache and cache.exists():
        return json.loads(cache.read_text(encoding="utf-8"))
    by_language = defaultdict(list)
    for path in paths:
        language = LANGUAGES[language_of(path)]
        by_language["js" if language.family == "js" else language.name].append(path)
    language = max(("python", "js", "go", "java"), key=lambda each: len(by_language[each]))
    paths = by_language[language]
    sample = sorted(random.Random(0).sample(paths, min(len(paths), options.files or len(paths))))
    if language == "python":
        sites = list(jedi_oracle.sites(root, sample))
    elif language == "js" and not options.typescript:
        raise SystemExit(
            f"{root.name} needs the compiler: run `npm install typescript@5` and pass --typescript"
        )
    else:
        command = {
            "js": ["node", HERE / "typescript_oracle.js", options.typescript],
            "go": [options.go, "run", *go_sources("oracle")],
            "java": ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", HERE / "JavaOracle.java"],
        }[language]
        output = subprocess.run(
            [*command, root], input=json.dumps(sample), stdout=subprocess.PIPE, encoding="utf-8", check=True
        )
        sites = [json.loads(line) for line in output.stdout.split("\n") if line]
    if cache:
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(sites), encoding="utf-8")
    return sites
