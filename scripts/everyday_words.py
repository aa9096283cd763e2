"""Writes the stems that the commit messages of at least half of the given repositories use.

python -m scripts.everyday_words GIT_FOLDER...

The shipped list comes from the 14 repositories of the retrieval benchmark.
"""

import re
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import Stemmer

LIST = Path(__file__).resolve().parents[1] / "engine" / "memory" / "decisions" / "everyday_words.txt"
COMMITS = 3000
# A trailer names people, and an address is no word.
_NOT_PROSE = re.compile(r"^\W*[\w-]+-by:.*|\S+@\S+|https?://\S+", re.MULTILINE)


def main() -> None:
    folders, having = sys.argv[1:], Counter[str]()
    for folder in folders:
        command = ["git", "--git-dir", folder, "log", f"-{COMMITS}", "--no-merges", "--format=%B"]
        text = subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")
        words = re.findall(r"[a-z]{2,}", _NOT_PROSE.sub("", text.lower()))
        having.update(set(Stemmer.Stemmer("english").stemWords(words)))
    stems = sorted(stem for stem, count in having.items() if 2 * count >= len(folders))
    LIST.write_text(textwrap.fill(" ".join(stems), 110) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
