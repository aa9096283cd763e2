import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.secrets.forms import misses, read_forms
from ctxdeck.engine.workspace.secrets import is_secret_file, redact_secrets

# Joined from pieces, so that scanners do not take this file for a leak.
DIGEST = "sha256:" + "14cea493d9a34af3" * 4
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


@pytest.mark.parametrize("file", ["forms.txt", "more_forms.txt"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_generated_secrets_are_caught_in_every_form(file, line_end):
    forms = read_forms(file)
    missed = {name: len(misses(name, form.replace("\n", line_end), 10)) for name, form in forms.items()}
    assert len(forms) >= 40
    assert [name for name, count in missed.items() if count > 2] == []
    assert sum(missed.values()) <= 0.01 * 10 * len(forms)


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.cs", '"Server=db;Password={};Encrypt=true"'),
        ("a.yml", "password: {}  # staging\nuser: shop\n"),
        ("a.yml", "password: ${{DB_PASSWORD:-{}}}"),
        ("a.xml", "<password>{}</password><id>ci</id>"),
        ("a.py", 'connect(url, "shop", "{}", timeout="30s")'),
        ("a.csv", "user,password,role\nana,{},admin\n"),
        ("", "The password is {}, I think."),
        ("", "GET /?token={}&page=2"),
    ],
)
def test_only_the_value_goes(path, template):
    assert redact_secrets(template.format(RANDOM), path) == template.format("[REDACTED:SECRET]")


def test_a_secret_goes_wherever_the_text_repeats_it():
    text = f'password = "{RANDOM[:12]}"\nassert sent == ["{RANDOM[:12]}"]'
    assert redact_secrets(text, "a.py").count("[REDACTED:SECRET]") == 2


def test_a_bare_word_is_a_literal_in_configuration_and_a_variable_in_code():
    line = "password = hunter22\n"
    assert redact_secrets(line, "app.ini") == "password = [REDACTED:SECRET]\n"
    assert redact_secrets(line, "app.py") == line


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yml", "password: ${DB_PASSWORD}\ntoken: ${{ secrets.GH_PAT }}\nsecret: '{{ vault_pw2 }}'"),
        ("a.yml", "secretName: shop-tls-2024\npassword_file: /run/secrets/db1\npassword: !Ref DbPass"),
        (
            "a.yml",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db1\n      key: password",
        ),
        (
            "a.yml",
            "key: ${{ runner.os }}-pip-${{ hashFiles('a.txt') }}\nuses: actions/cache@" + "a1b2c3d9" * 5,
        ),
        ("a.sh", 'PASSWORD="$1"\nTOKEN=$(cat token.txt)\nmysql -p shop2024\ndocker run -p 8080:80 mysql'),
        (
            "a.json",
            '{"password": "Mot de passe", "forgotPassword": "Forgot your password?", "token": "Token"}',
        ),
        (
            "a.py",
            'PASSWORD_FIELD = "user_pw2"\nfields = ("password1", "password2")\nlogin(user, "password123")',
        ),
        ("a.py", 'TOKEN = re.compile(r"[a-z0-9]+\\d{2}")\nkey = sha256(b64(x1)).hexdigest()'),
        ("a.ts", "password: z.string().min(8),\ntoken: Base64Url,\nconst key = `${a1}:${b2}`"),
        (
            "a.md",
            "Passwords are hashed with PBKDF2, SHA-256 or Argon2id.\nThe token is an OAuth2 JWT (RFC7519).",
        ),
        (
            "a.md",
            f"| No change in this pass. |\n| Image `minio/minio:RELEASE.2025-09-07T16-13-09Z@{DIGEST}` |",
        ),
        ("a.yml", f"auth: registry.example.org:5000/team/gate:r7-X2k@{DIGEST}\ntoken: gate@{DIGEST}"),
        ("", "Fix the token refresh in commit 3f2a9c1d7be04a55, then bump auth-client to v2.14.0-rc1"),
        ("", "Pass `errorInfo` on, so that tests pass on SO36303462 in parse_token (jv_parse.c:167)"),
        ("", "app/auth.py:4-6 check_password id=2f96bf43dbe4"),
        ("", '{"symbol":"check_password","status":"current","digest":"f561a268eb22eea9"}'),
        ("", "tokens = sqlparse.parse(sql)[0]"),
        ("", "The password reset in ResetView2 fails, see auth/views.py:120 and issue #4211"),
        ("", "toolu_01" + RANDOM[:22] + " call_" + RANDOM[:24] + " 0b7e1c52-93fa-4d1e-8a60-5c2f9be3d714"),
        ("", "src/app.js:3:const port = process.env.PORT\nREADME.md:9:copy .env:example first\n.env\nsrc\n"),
    ],
)
def test_references_labels_and_ids_are_left_alone(path, text):
    assert redact_secrets(text, path) == text


@pytest.mark.parametrize(
    "output",
    [
        "a.py:1:shown\n.env:2:A=private\nb.py:3:shown",
        "./api/.env.local-1-A=private\n./api/.env.local:2:private\n--\nb.py-3-shown",
        "HEAD~2:prod.env:A=private\nHEAD~2:a.py:shown",
        'credentials.json:  "a": "private"\na.py:shown',
        "a.py\n1:shown\n\n.env\n2:private\n3-private\n\nb.py\n4:shown",
        "==> .env <==\nprivate\n\n==> a.txt <==\nshown",
        '<file name="/app/.env">\nprivate\n</file>\nshown',
        "diff --git a/.env b/.env\nnew file mode 100644\n--- /dev/null\n+++ b/.env\n@@ -0,0 +1 @@ private\n"
        "+private\n private\ndiff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n+shown",
        "--- a/tls.key\n+++ /dev/null\n@@ -1 +0,0 @@\n-private\ncommit 1\n\n    shown",
        "*** Add File: .env\n+private\n*** Update File: a.py\n+shown",
    ],
)
def test_lines_of_a_secret_file_go_from_a_search_or_a_diff_and_others_stay(output):
    redacted = redact_secrets(output)
    assert "private" not in redacted
    assert redacted.count("shown") == output.count("shown")
    assert redact_secrets(redacted) == redacted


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
