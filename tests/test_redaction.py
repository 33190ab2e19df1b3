import base64
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_host.redaction import Redactor

# Keys are put together here, so that no scanner finds one in the repository.
BODY = "q7Rw2Lm9" + "Zx4Tb8Kd1Vn6Hs3Jf5Yc0Pg2Ue7A"
PREFIXES = "sk-ant-api03- sk-proj- sk-or-v1- sk- ghp_ github_pat_ glpat- AIza xoxb- sk_live_ npm_"
KEYS = [
    *(prefix + BODY for prefix in [*PREFIXES.split(), "pypi-Ag", "hf_"]),
    "AKIA" + BODY[:16].upper(),
    ".".join(["eyJ" + BODY, "eyJ" + BODY, BODY]),
]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(4)]
BLOCK = [BEGIN, *LINES, "Zm9vYg==", END]
redact = Redactor({})


def numbered(lines):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 9))


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
@pytest.mark.parametrize("frame", ["{}", "Use {}.", "({}),", "`{}`!", "鍵は{}です", '"a\\n{}"'])
def test_a_key_is_replaced_and_its_surroundings_stay(key, frame):
    assert redact.counted(frame.format(key)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("export DB_PASSWORD={}", "swordfish"),
        ("POSTGRES_PASSWORD={} make run", "supersecret"),
        ("DB_PASSWORD={}", "zL0c(6T&x=t$"),
        ("AWS_SECRET_ACCESS_KEY={}", "/" + BODY + "+a"),
        ('{{"password": "{}", "user": "me"}}', 'two \\" words'),
        ('"{{\\"api_key\\": \\"{}\\"}}"', BODY),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ("3\tpassword: {}", "p&ss(w0rd"),
        ("client_secret = '{}'", "swordfish"),
        ('password: str = "{}"', "hunter2"),
        ('config["authToken"] = "{}";', BODY),
        ("tool --password {} --verbose", "hunter2"),
        ("tool --api-key={} run", "abcdefgh"),
        ("https://a.test/?access_token={}&page=2", BODY),
        ("Server=a;Password={};Database=b", "hunter2"),
        ("postgres://me:{}@db.test/shop", "p@ss:word"),
        ("redis://:{}@cache", "swordfish"),
        ("Authorization: Bearer {}", BODY),
        ("Authorization: Basic {}", base64.b64encode(b"me:pw").decode()),
        ("My password is {}.", "hunter2"),
        ("my API key is {}", BODY),
        ("**Password:** {}", "hunter2"),
        ("**API key**: {}", BODY),
        ("senha: {}", "hunter2"),
        ("MAILGUN_KEY={}", BODY),
        ('GITHUB_PAT: "{}"', BODY),
        ("API_KEY_PROD={}", BODY),
        ("DB_PASSWORD_2={}", "swordfish"),
        ("secret_key_base: {}", BODY),
        ("ENV API_TOKEN {}", BODY),
        ("Uid=me;Pwd={};", "hunter2"),
        ("curl -sS -u 'me:{}' https://a.test", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("sshpass -p {} ssh a.test", "swordfish"),
        ("CREATE USER me WITH PASSWORD '{}';", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ("machine a.test login me password {}", "swordfish"),
        ("https://{}@a.test/me/shop.git", BODY),
        ("https://a.test/maps?key={}&zoom=2", BODY),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{BODY}"),
        ("https://discord.com/api/webhooks/12/{}", BODY),
        ("Cookie: theme=dark; sessionid={}; a=b", BODY),
        ('{{"auth": "{}"}}', BODY + "=="),
    ],
)
def test_only_the_value_of_a_password_is_replaced(frame, secret):
    assert redact.counted(frame.format(secret)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password()",
        "fn bind(token: &Token) { user_pass = '%s:%s' }",
        "def login(token: str, password: str | None = None, secret: SecretStr = None):",
        'api_key = os.environ["X"]',
        'API_KEY=process.env.KEY2 SECRET_KEY=config.get("X") DB_PASSWORD=$(cat file)',
        "if password == other2 or password==other2: return '%(password)s' % dict(password='%s')",
        "connect(password=password, token=self.token2, secret=args.secret)",
        "max_tokens = 4096, token = 12345678, token = 'identifier'",
        'api_key_env = "LOCAL_KEY"',
        "TOKEN=${TOKEN} PASSWORD=$DB_PASSWORD token: ${{ secrets.TOKEN }}",
        'api_key = "<your key>"; password = "changeme"; secret = "..."',
        "OPENAI_API_KEY=sk-" + "x" * 40,
        "input('Password: ', stream=None)",
        'if password == other: error = {"password": "Enter a password"}',
        "The password is required. Pass the --password option, or a bearer token.",
        "Authorization: Bearer $TOKEN; Bearer authentication",
        "postgres://user:password@host https://a.test:8080/me@b f'x://{user}:{pw}@h'",
        "PWD=/home/me/project2 private_key: ~/.ssh/id_ed25519",
        f"GPG_KEY={BODY} PUBLIC_KEY={BODY} cache_key = '{BODY}'",
        "STORAGE_KEY = 'myApplicationSettingsV2'; SORT_KEY = compute_sha256_of_the_row",
        "PASSWORD_FILE=/run/db1 PASSWORD_HASHER=argon2 TOKEN_URL=https://a.test/v1",
        'docker run -u 1000:1000 -p80:80 x; curl -u "me:$TOKEN" a.test; mysql -u me -p shop',
        "docker run --name mysql -p3306:3306 mysql",
        "The API key is missing. API key: required",
        "npm_config_global_prefix_for_users task-management-system-overview-2024",
        hashlib.sha256(b"").hexdigest() + " 550e8400-e29b-41d4-a716-446655440000",
        f'if line == "{BEGIN}":\n    return read_until("{END}")',
    ],
)
def test_code_prose_and_placeholders_stay(text):
    assert redact.counted(text) == (text, 0)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(BLOCK),
        "\r\n".join(BLOCK),
        " ".join(BLOCK),
        "\n".join(BLOCK[:3]),
        numbered(BLOCK),
        numbered(BLOCK[2:]),
        "\n".join(f"+  {line}" for line in BLOCK),
        "\n".join(f'    "{line}\\n"' for line in BLOCK),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A", "", *BLOCK[1:]]),
        json.dumps({"pem": "\n".join(BLOCK)}),
        json.dumps(numbered(BLOCK)),
    ],
    ids=range(11),
)
def test_a_private_key_goes_and_its_lines_stay(text):
    result, count = redact.counted(text + "\nThat is all.")
    assert not any(line[:6] in result or line[-6:] in result for line in BLOCK[1:-1])
    assert (count, result.count("\n")) == (1, text.count("\n") + 1)
    assert result.endswith("\nThat is all.")
    assert redact(result) == result


def test_a_private_key_keeps_its_markers_and_line_numbers():
    assert redact(numbered(BLOCK)) == numbered([BEGIN, *["[redacted]"] * 5, END])


def test_secrets_of_the_environment_are_replaced_wherever_they_stand():
    environ = {"MINE": "plainlowercase", "CI_TOKEN": "t0k3n.(a)", "DB_PASSWORD": "t0k3n.(a)more"}
    text = "xplainlowercase, t0k3n.(a)more, t0k3n.(a)"
    assert Redactor(environ, ["MINE"]).counted(text) == ("x[redacted], [redacted], [redacted]", 3)


def test_ordinary_values_of_the_environment_stay():
    environ = {
        "LOCAL_KEY": "ollama",
        "PWD": "/home/me/project2",
        "SSH_KEY": "/home/me/.ssh/id_ed25519",
        "USE_TOKEN": "true",
        "DB_PASSWORD": "postgres",
        "EDITOR": "editor-2000",
    }
    text = " ".join(environ.values())
    assert Redactor(environ, ["LOCAL_KEY", "UNSET"])(text) == text


def test_lone_surrogates_come_back_well_formed():
    assert Redactor({"A_KEY": "\udcff"})(f"\ud800 {KEYS[0]}") == "\ufffd [redacted]"


PIECES = [*"\"'\\\n =:@.,(é\ud800", "password", "TOKEN", "a://", "hunter2", "Bearer ", "--"]
PIECES += ["_KEY", BODY, "curl -u ", "**"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, *KEYS[-3:], BEGIN, END, LINES[0]])).map("".join))
def test_redaction_is_idempotent_keeps_lines_and_always_removes_a_key(text):
    result = redact(f"{text} {KEYS[0]}")
    assert KEYS[0] not in result
    assert result.encode().count(b"\n") == text.count("\n")
    assert redact.counted(result) == (result, 0)
