"""Lines of a secret file reach no payload, however a real command prints them."""

import subprocess

from tests.memory.inprocess import files_holding

PRIVATE = "quixzorbly"
SHOWING = [
    "grep -rn REGION .",
    "grep -r -B1 REGION .",
    "grep -rh REGION .",
    "grep REGION api/.en*",
    "grep -r REGION . | cut -d: -f2",
    "git grep -n REGION HEAD",
    "git grep --heading -n REGION",
    "cat .env*",
    "cat api/.e*",
    "tail -n +1 .e* app.py",
    "cat link.txt",
    "git show HEAD:.env",
    "git cat-file -p HEAD:api/.env.local",
    "git blame .env",
    "git show",
    "git log -p",
    "git diff",
    "find . -name '.env*' -exec cat {} +",
    "find api -type f -exec cat {} +",
    "git ls-files | xargs cat",
    "for file in .e*; do cat $file; done",
    "sh -c 'cat .env'",
    "set -a; . ./.env; env | grep REGION",
    """awk '{print}' .env""",
    """perl -e 'open(F, ".env"); print <F>'""",
]
HARMLESS = ["cat app.py", "grep -rn shown --exclude=.env .", "git show HEAD:app.py", "cat *.py", "git log -p"]


def report(engine, repo, command):
    output = subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True).stdout
    engine.used("s", "Bash", arguments={"command": command}, output=output)
    last = engine.call("list_events", session_id="s").data["events"][-1]
    return output, engine.call("session_event", id=last["id"]).text


def test_no_command_brings_a_secret_file_into_memory(engine, repo, home):
    for path in (".env", "api/.env.local"):
        repo.write(path, f"ZONE={PRIVATE}\nREGION={PRIVATE}\n")
    repo.write("app.py", "shown=1\n")
    (repo.root / "link.txt").symlink_to(".env")
    repo.commit()
    repo.write(".env", f"REGION={PRIVATE}2\n")

    results = {command: report(engine, repo, command) for command in SHOWING}

    assert [command for command, (output, _) in results.items() if PRIVATE not in output] == []
    assert [command for command, (_, kept) in results.items() if PRIVATE in kept] == []
    assert files_holding(home, PRIVATE) == []
    assert [command for command in HARMLESS if "shown=1" not in report(engine, repo, command)[1]] == []


def test_a_file_that_is_read_or_written_is_redacted_by_its_own_syntax(engine, home):
    text = "password: amber-falcon\nport: 5432\n"
    engine.used("s", "Read", arguments={"path": "db.yml"}, output=text)
    engine.used("s", "Write", arguments={"path": "db.yml", "content": text})
    assert files_holding(home, "port: 5432")
    assert files_holding(home, "-falcon") == []


def test_a_password_in_a_prompt_reaches_no_bootstrap_and_no_file(engine, home):
    password = "n3Yw8" + "tB5cJ7d"
    engine.event("s", "prompt", text=f"Run it with export DB_PASSWORD={password} please")
    engine.event("s", "turn_end")
    assert "DB_PASSWORD=[REDACTED:SECRET] please" in engine.call("bootstrap", session="next").text
    assert files_holding(home, password) == []


def test_a_secret_that_was_named_once_stays_out_when_it_is_repeated_bare(engine, home):
    said, read = "marmot" + "4471", "Qu1x" + "-otter!9"
    engine.call("agent_event", event="prompt", session="s", text=f"Use DB_PASSWORD={said} here")
    env = {"id": "1", "tool": "Bash", "arguments": {"command": "cat .env"}, "output": f"SMTP_PASS={read}\n"}
    engine.call("agent_event", event="tool", session="s", use=env)
    engine.call("agent_event", event="turn_end", session="s", text=f"Neither {said} nor {read} lets me in.")
    engine.call("agent_event", event="prompt", session="other", text=f"Try {said} again, on {said}0.")
    engine.call("record_decision", decision=f"Stop using {read}")

    assert files_holding(home, f"Try [REDACTED:SECRET] again, on {said}0.")
    assert files_holding(home, f"{said} ") == files_holding(home, read) == []
