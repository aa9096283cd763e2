import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets

# Joined from pieces, so that scanners do not take this file for a leak.
RANDOM = "q8Zr3LmX0aT7vKp2Nw9Yc4Hd6Jf1Bs5GuE3x"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("template", "secret", "label"),
    [
        ("id = '{}'", "AKIA" + "IOSFODNN7EXAMPLE", "AWS_KEY"),
        ("# {}", "ghp_" + RANDOM, "GITHUB_TOKEN"),
        ("{}", "github_pat_" + RANDOM, "GITHUB_TOKEN"),
        ("slack({})", "xoxb-" + "1234567890-" + RANDOM, "SLACK_TOKEN"),
        ('"{}"', "sk_live_" + RANDOM, "STRIPE_KEY"),
        ("use {} here", "sk-ant-" + RANDOM, "API_KEY"),
        ("jwt: {}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NSJ9." + RANDOM, "JWT"),
        ("postgres://app:{}@db/main", "hunter22", "PASSWORD"),
        ("Authorization: Bearer {}", RANDOM, "TOKEN"),
        ('API_KEY: str = "{}"', RANDOM, "SECRET"),
        ('{{"client_secret": "{}"}}', RANDOM, "SECRET"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY", "AWS_KEY"),
        ("password: {}\n", RANDOM, "SECRET"),
    ],
)
def test_a_secret_value_is_replaced_and_its_surroundings_are_kept(template, secret, label):
    assert redact_secrets(template.format(secret)) == template.format(f"[REDACTED:{label}]")


@pytest.mark.parametrize(
    "block",
    [
        f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE}\nab==\n{END}",
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0011\n\n{KEY_LINE}\n{END}",
        f'"{BEGIN}\\n" +\n    "{KEY_LINE}\\n" +\n    "{END}"',
        f"# {BEGIN}\n# {KEY_LINE}\n# {KEY_LINE}",
    ],
)
def test_a_private_key_goes_and_later_lines_keep_their_numbers(block):
    text = f"before\n{block}\nafter()\n"
    redacted = redact_secrets(text)
    assert KEY_LINE[:20] not in redacted
    assert "[REDACTED:PRIVATE_KEY]" in redacted
    assert redacted.split("\n").index("after()") == text.split("\n").index("after()")


@pytest.mark.parametrize(
    "code",
    [
        "token = get_token()",
        "password = request.form['password']",
        'TOKEN_HEADER = "X-Amz-Security-Token"',
        'api_key = "your-api-key-here-123"',
        'secret = os.environ["APP_SECRET_V2"]',
        "token: AuthenticationTokenProvider",
        "tokenizer = base64_sha256_utf8_tokenizer",
        'token_type = "urn:ietf:params:oauth:token-type:saml2"',
        'url = f"postgres://{user}:{password}@{host}"',
        f'if line.startswith("{BEGIN}"):\n    parse_the_following_block(line)\n',
        "task-" + "a" * 40,
    ],
)
def test_code_that_only_looks_like_a_secret_is_left_alone(code):
    assert redact_secrets(code) == code


@given(
    st.lists(st.text() | st.sampled_from([BEGIN, END, KEY_LINE, "\n", "token=", RANDOM, '"', "://a:", "@"]))
)
def test_redaction_never_moves_a_line_and_a_second_pass_changes_nothing(pieces):
    text = "".join(pieces)
    redacted = redact_secrets(text)
    assert redacted.count("\n") == text.count("\n")
    assert redact_secrets(redacted) == redacted


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "api/.env.local",
        "prod.env",
        "tls/server.PEM",
        "credentials.json",
        "id_rsa",
        ".aws/credentials",
    ],
)
def test_secret_files_are_recognised(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path", ["src/env/main.py", "secrets.py", "credentials.go", "env.ts", "keys.py", "id_rsa.py"]
)
def test_source_with_a_similar_name_is_not_a_secret_file(path):
    assert not is_secret_file(path)
