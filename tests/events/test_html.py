"""What a notebook shows for a `Compaction` and a `Status`."""

import re
from dataclasses import asdict, replace
from html import escape
from xml.etree import ElementTree

import pytest

from makeroom import Compaction, Status, status
from makeroom.testing import Provider
from support import Bot, user
from workloads import plain_chat

HOSTILE = """</div><script>alert("x")</script><img src=x onerror='y'> & $1 and $2"""
COMPACTION = Compaction(
    messages=[],
    summary="They chose the blue one.",
    tokens_before=3_000,
    tokens_after=500,
    dropped=[{"role": "user", "content": "private"}],
    identifiers=["ORD-1"],
    rules=["Never phone me."],
    kinds_before={"system": 100, "user": 900, "tools": 2_000, "media": 0},
    kinds_after={"system": 100, "summary": 400},
    window=4_000,
)


def parsed(shown):
    """A strict parser, so that an unclosed tag fails."""
    return ElementTree.fromstring(shown._repr_html_().replace("<details open", '<details open=""'))


def bars(compaction):
    marks = [node.attrib for node in parsed(compaction).iter() if "title" in node.attrib]
    return [(mark["title"].partition(":")[0], float(re.search(r"([\d.]+)%", mark["style"])[1])) for mark in marks]


def test_bars_show_each_kind_as_a_share_of_the_window():
    before = [("system", 2.5), ("user", 22.5), ("tools", 50), ("window", 100)]
    assert bars(COMPACTION) == [*before, ("system", 2.5), ("summary", 10), ("window", 100)]


@pytest.mark.parametrize(("window", "marks"), [(1_500, [50, 50]), (None, [])])
def test_a_history_over_the_window_or_without_one_fills_the_bar(window, marks):
    shown = bars(replace(COMPACTION, window=window))
    assert sum(width for _, width in shown[:3]) == pytest.approx(100)
    assert [left for kind, left in shown if kind == "window"] == marks


@pytest.mark.parametrize("window", [4_000, None])
def test_the_legend_explains_the_line_at_the_limit(window):
    assert (" window" in parsed(replace(COMPACTION, window=window)).itertext()) == bool(window)


def test_the_summary_and_what_was_carried_are_shown_and_dropped_text_is_not():
    text = "".join(parsed(COMPACTION).itertext())
    assert all(part in text for part in ("3,000 → 500", "1 message summarised", "blue one", "ORD-1", "Never phone"))
    assert "private" not in text


@pytest.mark.parametrize(
    "shown",
    [
        replace(COMPACTION, summary=HOSTILE),
        replace(COMPACTION, rules=[HOSTILE]),
        replace(COMPACTION, identifiers=[HOSTILE]),
        Status(windows={HOSTILE: 1}),
    ],
)
def test_text_is_escaped(shown):
    assert escape(HOSTILE) in shown._repr_html_()
    assert {node.tag for node in parsed(shown).iter()} <= {"div", "span", "b", "details", "summary"}


def test_an_empty_compaction_has_no_sections():
    assert not parsed(Compaction([], "", 0, 0, [], [], [], {}, {})).findall("details")


def test_status_shows_every_total():
    texts = list(parsed(Status(1, 2, 3, {"small": 8_192}, 40_000, 5_000)).itertext())
    assert dict(zip(texts[2::2], texts[1::2], strict=True)) == {
        "Compactions": "1",
        "Prunes": "2",
        "Retries": "3",
        "Tokens saved": "40,000",
        "Tokens spent": "5,000",
        "Window of small": "8,192",
    }


def test_status_draws_the_latest_compaction_and_keeps_its_text_out_of_logs():
    bot, history = Bot(Provider(4000, summary="They chose <b>blue</b>.")), plain_chat()
    history[3] = user("The ticket is OPS-48213. Never phone me.")
    bot.send(history)
    totals = status(bot.client)
    assert {"They chose <b>blue</b>.", "OPS-48213", "Never phone me."} <= set(parsed(totals).itertext())
    widths = bars(totals)
    assert [kind for kind, _ in widths].count("window") == 2
    assert sum(width for _, width in widths[:3]) == pytest.approx(100, abs=0.1)
    assert "blue" not in f"{totals} {asdict(totals)}"
