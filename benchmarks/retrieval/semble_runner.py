"""Run by the Python of an environment that has semble: indexes a folder, then answers one query per input line."""

import json
import sys
import time

from semble import SembleIndex
from semble.utils import format_results

index = SembleIndex.from_path(sys.argv[1])
print("{}", flush=True)
for line in sys.stdin:
    query = json.loads(line)
    started = time.perf_counter()
    results = index.search(query, top_k=10)
    seconds = time.perf_counter() - started
    hits = [(one.chunk.file_path, one.chunk.start_line, one.chunk.end_line) for one in results]
    # Its tool answers with five hits unless asked for more.
    text = json.dumps(format_results(query, results[:5]))
    print(json.dumps({"hits": hits, "seconds": seconds, "text": text}), flush=True)
