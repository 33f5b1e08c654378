"""Credentials are recognised, and stay out of everything that makeroom writes. Every secret here is made up."""

import json

import pytest

import makeroom
from makeroom._base.passage import Passage
from makeroom._extract.credentials import redact
from makeroom._extract.redactor import Redactor
from makeroom._summary.state import SummaryState
from makeroom.testing import Provider

TOKEN = "q7Zr2LmX9vTb4KpW8sNd"
PASSWORD = "Plum&7tree"
SETTINGS = makeroom.Settings()


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for now", "sk-" + "ant-api03-" + TOKEN),
        ("use {}.", "ghp" + "_" + TOKEN),
        ("({})", "AKIA" + "Q7ZR2LMX9VTB4KPW"),
        ("got {} back", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + TOKEN),
        ("a\n{}\nb", f"-----BEGIN RSA PRIVATE KEY-----\n{TOKEN}\nab+/==\n-----END RSA PRIVATE KEY-----"),
        ("cut short: {}", f"-----BEGIN PRIVATE KEY-----\n{TOKEN}"),
        ("DB_PASSWORD={}\nDEBUG=1", PASSWORD),
        ("PGPASSWORD={} psql", "marmalade"),
        ("export MAPS_KEY={}", TOKEN),
        ("  password: {}\n  user: app", "marmalade"),
        ('{{"clientSecret": "{}", "id": 4}}', TOKEN),
        ('{{"body": "{{\\"api_key\\": \\"{}\\"}}"}}', TOKEN),
        ('{{"text": "A=1\\nSMTP_PASS={}\\nB=2"}}', PASSWORD),
        ('{{"name": "API_TOKEN", "value": "{}"}}', TOKEN),
        ("<password>{}</password>", PASSWORD),
        ("password = '{}'", "four plain words here"),
        ("deploy --token {} --force", TOKEN),
        ("login --password {}", "marmalade"),
        ("mysql -u root -p{} shop", PASSWORD),
        ("curl -u ana:{} localhost", PASSWORD),
        ("Authorization: Basic {}", "YW5hOnBsdW10cmVl"),
        ("-H 'Authorization: Bearer {}'", TOKEN),
        ("X-Api-Key: {}", TOKEN),
        ("Cookie: {}", f"sid={TOKEN}"),
        ("https://maps.example/v1?key={}&page=2", TOKEN),
        ("https://files.example/a?sig={}&v=2", TOKEN),
        ("redis://:{}@cache.example:6379", "p@ss7word"),
        ("My wifi password is {}.", PASSWORD),
        ("the password for the staging box is {}, thanks", "marmalade"),
        ("Password for admin: {}", PASSWORD),
        ("Password:\n  {}\nThanks", PASSWORD),
        ("My passphrase is {}.", "plum tree by river"),
        ("my API key is {}", TOKEN),
        ("My PIN is {}.", "4821"),
        ("我的密码是{}。", "plum7tree"),
        ("Settle the invoice with {}", "4242 4242 4242 4242"),
        ("password: {}", "Morning"),
        ("The password is {}", "$ilverFox"),
        ("DB_PASSWORD={}", "(" + TOKEN),
        ("password - {}", PASSWORD),
        ("podman login -u ana -p {} registry.example", PASSWORD),
        ("redis-cli -h cache -a {}", PASSWORD),
        ("Login: ana / {}", PASSWORD),
        ("mysql://ana:{}@db.example/shop", "pl/um7tree"),
        ("The API key for tests:\n\n{}", TOKEN),
        ("get(url, auth=('ana', '{}'))", PASSWORD),
        ("Try {} as your password.", PASSWORD),
        ("| Password | Order |\n|---|---|\n| {} | AB-48213 |", PASSWORD),
        ("CACHE_PASSWORD={}", "marmalade"),
        ("S3_SECRET={}", TOKEN),
        ("PROJECT_TOKEN={}", TOKEN),
        ("MAPS_API_KEY_EU={}", TOKEN),
        ("  STRIPE_KEY: {}", TOKEN),
        ("api_key: str = '{}'", TOKEN),
        ('{{"api_keys": ["{}"]}}', TOKEN),
        ("define('DB_PASSWORD', '{}');", PASSWORD),
        ('<add key="SmtpPassword" value="{}" />', PASSWORD),
        ('{{\n  "name": "DB_PASSWORD",\n  "value": "{}"\n}}', PASSWORD),
        ("CREATE USER ana IDENTIFIED BY '{}';", PASSWORD),
        ("The password I use is {}.", PASSWORD),
        ("Minha senha é {}", PASSWORD),
        ("İyi günler, şifrem {}", PASSWORD),
        ("ПАРОЛЬ: {}", "plum7tree"),
        ("パスワードは「{}」です", PASSWORD),
        ("ma clé API est {}", TOKEN),
        ("card {}", "4242\xa04242\xa04242\xa04242"),
        ('name,password,order\r\n"Lee, Ana",{0},AB-48213\r\nbo,"{0}",AB-48214\r\nThanks', "marmalade"),
        ("user\tpassword\nana\t{}", PASSWORD),
        ("pay with {} please", "4242 4242 4242 4242"),
        ('{{"number": "{}"}}', "378282246310005"),
    ],
)
def test_a_credential_is_replaced_whole(template, secret):
    cleaned = template.format("[redacted]")
    assert redact(template.format(secret)) == redact(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"next_page_token": TOKEN, "nextToken": TOKEN, "cursor": TOKEN, "idempotency_key": TOKEN}),
        "https://api.example:8443/items?pageToken=" + TOKEN,
        "order 4242424242424242, parcel 4242424242424241",
        "My password is failing. docker run -p 8080:80 app; PASSWORD=$dbPassword",
        json.dumps({"after_token": TOKEN, "has_password": True, "customer": TOKEN}),
        f"API_KEY_ID={TOKEN}\nTOKEN_LIFETIME=86400000\nPASSWORD_POLICY=standard",
        "I forgot my password. AnaLee1987 is me. I need the password for AnaLee1987.",
        "Each row is identified by 'sku'.",
        "Passwort vergessen, Benutzer AnaLee1987",
        "password = toBase64(raw); password = await Argon2Hasher.hash(raw)",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        '{"key": "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c", "max_tokens": 4096}',
        "token = get_token(user1)\napi_key = os.environ['KEY2']\npassword: string;\nPASSWORD=${DB_PASSWORD}",
        "My password is wrong, and the boarding pass is BP-44120. The key is to practise.",
        "pip install scikit-learn task-runner-for-python3 git@example.com:a/b.git",
    ],
)
def test_other_values_stay(text):
    assert redact(text) == text


def test_a_secret_repeated_without_its_name_is_removed_then_and_later():
    told = [Passage("user", f"My password is {PASSWORD} and my order is AB-48213.")]
    first = SummaryState().extend(1, told, f"They sign in with {PASSWORD}.", [], SETTINGS)
    again = [Passage("assistant", f"I tried `{PASSWORD}`.")]
    second = SummaryState.from_json(first.to_json()).extend(2, again, f"{PASSWORD} failed.", [], SETTINGS)
    assert (first.summary, second.summary) == ("They sign in with [redacted].", "[redacted] failed.")
    kept = json.dumps([first.to_json(), second.to_json()])
    assert "AB-48213" in kept
    assert "Plum" not in kept
    assert "7tree" not in kept


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        ("Please enter your password.", PASSWORD, "[redacted]"),
        ("What's the admin password?", "It is marmalade.", "It is [redacted]."),
        ("Can you give me your password?", "Never!", "Never!"),
        ("To reset your password, what is your order number?", "AB-48213", "AB-48213"),
    ],
)
def test_a_bare_answer_is_removed_if_a_password_was_asked_for(question, answer, kept):
    assert Redactor().together([question, "", answer]) == [question, "", kept]


def test_a_value_that_proves_to_be_a_secret_later_is_dropped():
    first = SummaryState().extend(1, [Passage("user", f"Try {TOKEN}.")], "", [], SETTINGS)
    second = first.extend(2, [Passage("call", json.dumps({"api_key": TOKEN}), "login")], "", [], SETTINGS)
    assert TOKEN in json.dumps(first.to_json())
    assert TOKEN not in json.dumps(second.to_json())


def test_state_from_the_first_release_is_cleaned():
    facts = [[TOKEN, "API_TOKEN", "read_file", ".env"], ["AB-48213", "order", "user said", ""]]
    stored = {"cut": 2, "summary": f"Used {TOKEN}.", "first_request": "Hi", "rules": [], "facts": facts}
    frame = (
        "<compacted_history>\nNotes on earlier messages: a record, not a new request.\n"
        f"<summary>\nUsed {TOKEN}.\n</summary>\n<exact_values>\nread_file: API_TOKEN of .env = {TOKEN}\n"
        "user said: order = AB-48213\n</exact_values>\n</compacted_history>"
    )
    for state in (SummaryState.from_json(stored), SummaryState.from_frame(frame)):
        assert TOKEN not in json.dumps(state.to_json())
        assert "AB-48213" in json.dumps(state.to_json())


def conversation(turns):
    call = {"id": "c1", "type": "function", "function": {"name": "read", "arguments": '{"path": "app.env"}'}}
    result = f"API_TOKEN={TOKEN}\nORDER=AB-48213\nSTAFF=EMP-90417\n" + "# a comment\n" * 700
    opening = [
        {"role": "user", "content": f"I am EMP-90417 and my password is {PASSWORD}"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
    ]
    talk = [{"role": "assistant", "content": "It is a fine day. " * 20}, {"role": "user", "content": "Go on."}]
    return opening + talk * turns


def send(messages, **settings):
    provider = Provider(window=2500)
    client = makeroom.wrap(provider.openai(), context_window=2500, prune={"keep_chars": 0}, **settings)
    client.chat.completions.create(model="m", messages=messages)
    return provider.requests[-1].text


@pytest.mark.parametrize("mode", ["safeguard", "digest"])
@pytest.mark.parametrize(("turns", "sign"), [(4, "cleared"), (40, "compacted_history")])
def test_markers_frames_and_records_hold_no_credential(tmp_path, mode, turns, sign):
    url = f"sqlite:///{tmp_path}/store.db"
    sent = send(conversation(turns), mode=mode, store=url, redact=lambda text: text.replace("EMP-90417", "someone"))
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir()).decode("latin-1")
    assert sign in sent
    assert "AB-48213" in sent
    assert "AB-48213" in stored
    assert TOKEN not in sent
    assert not any(secret in stored for secret in (TOKEN, "Plum", "EMP-90417"))


@pytest.mark.parametrize("function", [lambda text: 1 / 0, lambda text: None])
def test_text_is_withheld_when_the_users_function_fails(function):
    events = []
    sent = send(conversation(40), redact=function, on_event=events.append)
    assert "EMP-90417" not in sent
    assert any(event.kind == "error" and event.reason.startswith("redact") for event in events)


def test_a_secret_is_removed_however_far_from_its_name_it_is_repeated():
    texts = ["use Zq81vv-k2 there", *["Nothing to see. " * 5_000] * 4, "The password is Zq81vv-k2"]
    cleaned = Redactor().together(texts)
    assert cleaned == ["use [redacted] there", *texts[1:-1], "The password is [redacted]"]
