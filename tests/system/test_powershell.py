import pytest

from ctxdeck.engine.agents.tool_calls import ToolCall
from ctxdeck.engine.api.context import ToolUse


@pytest.fixture
def run(tmp_path):
    for path in ("src/app/a.py", "src/app/b c.py", "out.txt", ".env"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    return lambda command: ToolCall(
        ToolUse(id="1", tool="PowerShell", arguments={"command": command}), str(tmp_path)
    )


@pytest.mark.parametrize(
    ("command", "read", "is_whole"),
    [
        (r"Get-Content src\app\a.py", ["src/app/a.py"], True),
        (
            r"Set-Location -Path .\src; cd app; gc -Raw -Encoding utf8 'b c.py', a.py",
            ["src/app/b c.py", "src/app/a.py"],
            True,
        ),
        (r'get-content -LiteralPath "src\app\b c.py" -TotalCount 20', ["src/app/b c.py"], False),
        (r"Get-Content src/app/a.py | Select-Object -Skip 10 -First 5", ["src/app/a.py"], False),
        (r"(Get-Content -Path:src\app\a.py)[3..9]", ["src/app/a.py"], False),
        (r"$text = Get-Content out.txt", ["out.txt"], False),
        (r"Push-Location src; Pop-Location; type out.txt", ["out.txt"], False),
        (r"""pwsh.exe -NoProfile -Command "cd src/app; type a.py" """, ["src/app/a.py"], True),
        (r"Set-Location $env:WORK; Get-Content missing.py", [], True),
    ],
)
def test_reads(run, tmp_path, command, read, is_whole):
    call = run(command)
    assert list(call.effect(tmp_path).read) == read
    assert call.seen_whole == (call.read if is_whole else [])


@pytest.mark.parametrize(
    "command",
    [
        r"Select-String -Path src\app\a.py -Pattern 'def \w+' -Context 2",
        r"sls 'def \w+' src\app\a.py",
        r"Get-ChildItem -Recurse src\app\a.py | Select-String -CaseSensitive 'def \w+'",
    ],
)
def test_searches(run, tmp_path, command):
    call = run(command)
    assert (call.query, call.places) == (r"def \w+", [str(tmp_path / "src/app/a.py")])


@pytest.mark.parametrize(
    "command",
    [
        "@'\nGet-Content .env; it's text\n'@ | Set-Content out.txt",
        "Get-Location 2>&1 > out.txt",
        "1 | Out-File -FilePath out.txt",
    ],
)
def test_writes(run, tmp_path, command):
    effect = run(command).effect(tmp_path)
    assert (effect.edited, effect.read) == (("out.txt",), ())


def test_a_secret_file_is_recognised(run, tmp_path):
    for command in (r"Get-Content .\.env", "Select-String KEY -Path .env"):
        assert run(command).effect(tmp_path).subject.endswith(".env")


def test_a_posix_line_that_only_mentions_a_cmdlet_stays_posix(run):
    assert run(r"grep 'x; Get-Content y' src/app/b\ c.py").places[0].endswith("b c.py")
