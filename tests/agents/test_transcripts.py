import json

from ctxdeck.engine.agents.clients import find_client
from ctxdeck.engine.agents.transcripts import LiveTranscript
from ctxdeck.engine.api.sessions import Usage


def test_each_response_counts_once_whichever_agent_wrote_it(tmp_path):
    path = tmp_path / "session.jsonl"
    transcript = LiveTranscript(find_client("another"), str(path))

    def usage_after(*rows):
        with path.open("a") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        return transcript.new_usage()

    def claude(**usage):
        return {"message": {"id": "m", "model": "opus", "usage": usage}}

    block = claude(input_tokens=5, output_tokens=2, cache_read_input_tokens=7, cache_creation_input_tokens=3)
    assert usage_after(claude(input_tokens=0, output_tokens=0)) == (Usage(), "")
    assert usage_after(block, block) == (Usage(5, 2, 7, 3), "opus")
    assert usage_after(block) == (Usage(), "")

    counts = {"input_tokens": 10, "cached_input_tokens": 4, "output_tokens": 1}
    codex = {"payload": {"info": {"last_token_usage": counts, "total_token_usage": counts}}}
    assert usage_after(codex, codex) == (Usage(6, 1, 4), "")
