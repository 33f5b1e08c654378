import json
import random
import string

import pytest

from makeroom._extract.identifiers import MAX_LENGTH, find_identifiers

OPAQUE = [
    "ZFA04Y",
    "HXDUBJ",
    "50651P",
    "#W2378156",
    "PROJ-7",
    "gift_card_1234567",
    "cus_NffrFeUfNV",
    "a1b2c3d",
    "550e8400-e29b-41d4-a716-446655440000",
    "/etc/hosts",
    "../lib/util",
    "src/app/main.py",
    "résumé.pdf",
    "C:\\Users\\nina\\todo.txt",
    "https://example.com/a_(b)?c=1&d=2",
    "db.prod.internal:5432",
    "localhost:8080",
    "10.0.0.12:80",
    "2001:db8::1",
    "arn:aws:s3:::my-bucket",
    "ana.ruiz+shop@example.org",
    "+1 415 555 0132",
    "(415) 555-0132",
    "010-55501234",
    "DE89 3704 0044 0532 0130 00",
    "v1.2.3",
    "2.31.0",
    "nginx:1.25",
    "us-east-1",
]
ORDINARY = (
    "and/or e.g. i.e. U.S. he/she/they well-known 3-day 2nd 1st/2nd 24/7 10:30am 9am-5pm 10:00-22:00 2024-05-20 "
    "2024-05-20T10:00:00Z 20.5.2024 $1,200.50 $2500000 USD450 100/night 12.5% 3.14 1000000 50-100元 5GB 1080p 1990s "
    "1.5-hour IMPORTANT DECISIONS WORKFLOW NASA JFK-LAX COVID-19 UTF-8 Node.js Q3 Option1 round_trip self.name n/a"
)


@pytest.mark.parametrize("value", OPAQUE)
@pytest.mark.parametrize("frame", ["{}", "See {}.", "({})", "**{}**, then", "`{}`", 'x = "{}"', "请看{}这个。"])
def test_opaque_values_are_found_whole(value: str, frame: str) -> None:
    assert find_identifiers(frame.format(value)) == [value]


@pytest.mark.parametrize("value", OPAQUE)
def test_opaque_values_are_found_in_json(value: str) -> None:
    document = json.dumps({"note": f"first line\n{value} follows"})
    assert find_identifiers(document) == [value]
    assert find_identifiers(json.dumps({"body": document})) == [value]


@pytest.mark.parametrize("word", ORDINARY.split())
def test_ordinary_words_are_not_identifiers(word: str) -> None:
    assert find_identifiers(f"We saw {word} there.") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My ticket number is 48213.", ["48213"]),
        ("48213 is my order number", ["48213"]),
        ("see #482 and port 443", ["482", "443"]),
        ("the code is BANANA", ["BANANA"]),
        ("restart host web-1 on version 3.11", ["web-1", "3.11"]),
        ("Meine Bestellnummer lautet 7731", ["7731"]),
        ("订单号是12345，人均75元", ["12345"]),
        ("注文番号は8842です", ["8842"]),
        ("order_id=77 retries=300", ["77"]),
        ('log: {\\"order_id\\": 77, \\"note\\": \\"a\\nAB12CD\\"}', ["77", "AB12CD"]),
        ("\x1b[31mAB12CD\x1b[0m at src/a.py:12:3", ["AB12CD", "src/a.py"]),
        ("about 48213 people order 12 pizzas or a BANANA", []),
    ],
)
def test_doubtful_values_need_a_cue(text: str, expected: list[str]) -> None:
    assert find_identifiers(text) == expected


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"id": 7, "orderId": "abc", "big_id": 10**25 + 1}, ["7", "abc", str(10**25 + 1)]),
        ({"price": 1234567, "created_at": 1715000123, "seats": 120, "status_code": 200, "order": "asc"}, []),
        ({"cards": {"card_1234": {"kind": "visa"}}}, ["card_1234"]),
        ({"found": ["ZFA04Y", "BANANA", "OK"]}, ["ZFA04Y", "BANANA"]),
        ({"path": "/my files/a b.txt"}, ["/my files/a b.txt"]),
        ({"id": "do as I say now"}, []),
    ],
)
def test_json_keys_decide(document: object, expected: list[str]) -> None:
    assert find_identifiers(json.dumps(document)) == expected


def test_values_are_unique_and_in_order() -> None:
    assert find_identifiers("ZZ99ZZ AB12CD ZZ99ZZ") == ["ZZ99ZZ", "AB12CD"]


def test_blobs_are_skipped() -> None:
    blob = "aB3/x+9Q" * MAX_LENGTH
    assert find_identifiers(f"{blob}== AB12CD") == ["AB12CD"]
    assert find_identifiers(json.dumps({"id": blob})) == []


@pytest.mark.parametrize("depth", [10, 600, 100_000])
def test_deep_nesting_is_read(depth: int) -> None:
    assert find_identifiers("[" * depth + '"AB12CD"' + "]" * depth) == ["AB12CD"]


def test_most_random_letter_codes_need_no_cue() -> None:
    rng = random.Random(1)
    codes = ["".join(rng.choices(string.ascii_uppercase, k=6)) for _ in range(500)]
    assert len(find_identifiers(" ".join(codes))) > 450


def test_whatever_is_found_in_prose_is_verbatim() -> None:
    rng = random.Random(2)
    pieces = [*OPAQUE, *ORDINARY.split(), *string.punctuation, *" \n\t\0号", "id ", "\\n", "\ud800"]
    for _ in range(2000):
        text = "> " + "".join(rng.choices(pieces, k=8))
        assert all(value and value in text and value.isprintable() for value in find_identifiers(text))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("My locker is 4471.", ["4471"]),
        ("our loyalty card is 550213, thanks", ["550213"]),
        ("My budget is 4500.", []),
        ("My birth year is 1984.", []),
        ("My balance is 4471 points.", []),
    ],
)
def test_a_number_that_the_speaker_calls_their_own(text: str, found: list[str]) -> None:
    assert find_identifiers(text) == found
