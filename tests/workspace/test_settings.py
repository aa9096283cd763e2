import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.workspace.saving import save_settings
from ctxdeck.engine.workspace.settings import KEYS, load_settings


def test_the_project_overrides_the_user_and_the_environment_overrides_both(repo, configure, monkeypatch):
    configure("[retrieval]\ntop_k = 3\nmax_tokens = 400\n[memory]\nrecall_display_cap = 2\n")
    repo.write(".ctxdeck.toml", "[retrieval]\ntop_k = 5\n[memory]\nrecall_display_cap = 4\n")
    monkeypatch.setenv("CTXDECK_RECALL_DISPLAY_CAP", "9")
    found = {entry.key: (entry.value, entry.source) for entry in load_settings(repo.root).entries()}
    assert found["retrieval.max_tokens"] == (400, "user")
    assert found["retrieval.top_k"] == (5, "project")
    assert found["memory.recall_display_cap"] == (9, "environment")
    assert found["engine.idle_seconds"] == (600, "default")


@pytest.mark.parametrize(
    "line",
    [
        'compression.ollama_url = "http://127.0.0.1:9"',
        'embedding.model = "someone/else"',
        'retrieval.rerank_model = "someone/else"',
        'retrieval.weights = "/etc/hostname"',
        'storage.path = "/tmp/elsewhere"',
        "indexer.redact_secrets = false",
        "indexer.max_auto_files = 0",
        "memory.redact_pii = false",
        "context_files.working_dir_only = false",
    ],
)
def test_a_project_cannot_set_what_only_the_user_may(repo, line):
    repo.write(".ctxdeck.toml", line)
    loaded = load_settings(repo.root)
    assert loaded.settings == load_settings(None).settings
    assert f"`{line.split()[0]}` is ignored" in loaded.warnings[0]


def test_a_project_adds_to_the_ignore_patterns_and_cannot_negate_the_users(repo, configure):
    configure('indexer.ignore = ["private/"]')
    repo.write(".ctxdeck.toml", 'indexer.ignore = ["!private/", "*.gen"]')
    assert list(load_settings(repo.root).settings.indexer.ignore) == ["!private/", "*.gen", "private/"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_settings_are_read_as_people_save_them(repo, encoding):
    text = '# café\r\n[Retrieval]\r\n  Top-K = "4"\r\n[compression]\r\nlevel = " Minimal "\r\n'
    repo.write(".ctxdeck.toml", text.encode(encoding))
    loaded = load_settings(repo.root)
    assert (loaded.settings.retrieval.top_k, loaded.settings.compression.level) == (4, "minimal")
    assert not loaded.warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[retrieval\ntop_k = 3", "line 1"),
        ('retrieval.top_k = "many"', "`retrieval.top_k`: expected `int`"),
        ("retrieval.top_k = 0", ">= 1"),
        ('compression.level = "standrad"', "Did you mean `standard`?"),
    ],
)
def test_a_broken_file_is_an_error_that_names_it_and_the_cause(configure, home, text, cause):
    configure(text)
    with pytest.raises(EngineError) as error:
        load_settings(None)
    assert str(home / "config.toml") in error.value.message
    assert cause in error.value.message


def test_a_misspelt_key_is_a_warning_with_a_suggestion(configure):
    configure("[retrieval]\ntopk = 3")
    assert "Did you mean `retrieval.top_k`?" in load_settings(None).warnings[0]


def test_a_project_file_that_links_outside_is_not_read(repo, tmp_path):
    (tmp_path / "other.toml").write_text("private_name = 1")
    (repo / ".ctxdeck.toml").symlink_to(tmp_path / "other.toml")
    with pytest.raises(EngineError, match="leaves the project"):
        load_settings(repo.root)


def test_saving_keeps_comments_and_refuses_a_wrong_value(configure, home):
    configure("# mine\n[Retrieval]\ntop_k = 3 # few\n")
    save_settings({"retrieval.top_k": 7, "ui.keys": {"quit": "x"}})
    with pytest.raises(EngineError, match="Valid: "):
        save_settings({"compression.level": "huge"})
    assert (home / "config.toml").read_text().startswith("# mine\n[Retrieval]\ntop_k = 7 # few\n")
    assert load_settings(None).settings.ui.keys == {"quit": "x"}


VALUES = st.sampled_from(
    ["1", "-1", "nan", "1e999", "true", '""', "[1]", '["a"]', "{a=1}", "1979-05-27", "9" * 30]
)
ASSIGNMENTS = st.builds("{} = {}".format, st.sampled_from([*KEYS, "retrieval", "a.b.c"]), VALUES)


@given(
    st.binary() | st.lists(ASSIGNMENTS | st.text(), max_size=3).map(lambda lines: "\n".join(lines).encode())
)
def test_any_settings_file_gives_settings_or_a_clear_error(home, content):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(content)
    with contextlib.suppress(EngineError):
        assert len(load_settings(None).entries()) == len(KEYS)
