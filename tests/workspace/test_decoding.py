import pytest

from ctxdeck.engine.workspace.decoding import decode

CODE = "def load_settings(path):\n    with open(path) as file:\n        return parse(file.read())\n\n\n" * 40


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("shift_jis", "設定ファイルを読み込む。見つからない場合は既定値"),
        ("shift_jis", "ユーザーを削除する"),
        ("euc_jp", "ユーザーを削除する"),
        ("gbk", "读取配置文件，找不到则使用默认值"),
        ("big5", "讀取設定檔，找不到則使用預設值"),
        ("euc_kr", "사용자 인증 실패"),
        ("cp1251", "Читает файл настроек"),
        ("koi8_r", "Читает файл настроек"),
        ("cp1253", "Σφάλμα σύνδεσης"),
        *(
            ("cp1252", western)
            for western in ("© 2004", "città è già", "“it’s” – €5", "äöüÄÖÜß", "naïve", "¿Qué año?", "«»")
        ),
        *((wide, "café 認証") for wide in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig")),
    ],
)
def test_one_comment_among_much_code_reads_as_it_was_written(encoding, comment):
    text = f"{CODE}# {comment}\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "line", ["# coding: {}", "// -*- coding: {} -*-", '<?xml encoding="{}"?>', '@charset "{}";']
)
def test_a_declared_coding_is_believed(line):
    text = line.format("iso-8859-15") + "\n€\n"
    assert decode(text.encode("iso-8859-15")) == text


def test_a_stray_byte_costs_utf8_only_itself():
    assert decode("é è à ü ö ñ".encode() + b"\xff") == "é è à ü ö ñ\ufffd"


@pytest.mark.parametrize(
    "raw", [b"\x7fELF\2\1\1" + bytes(300), bytes(range(256)) * 9, b"text " * 200 + b"\0"]
)
def test_binary_is_not_text(raw):
    assert decode(raw) is None
