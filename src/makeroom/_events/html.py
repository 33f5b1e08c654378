"""`Compaction`, `Report` and `Status` as HTML, for notebooks.

Styles are inline and text takes the page's colour, since viewers strip style sheets and differ in how they mark a
dark theme.
"""

from collections.abc import Iterable, Mapping
from html import escape

from makeroom._events.compaction import Compaction
from makeroom._events.events import Status
from makeroom._events.report import Report

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "system": "#8c8c8c",
    "summary": "#009e73",
    "user": "#0072b2",
    "assistant": "#56b4e9",
    "tools": "#e69f00",
    "media": "#cc79a7",
}
_TINT = "rgba(128,128,128,.16)"
_LIMIT_KEY = '<div><span style="border-left:2px solid;margin-right:.2em"></span> window</div>'


def status_html(status: Status, latest: Compaction | None) -> str:
    figures = [
        ("Compactions", status.compactions),
        ("Prunes", status.prunes),
        ("Retries", status.retries),
        ("Tokens saved", status.tokens_saved),
        ("Tokens spent", status.tokens_spent),
        *((f"Window of {model}", window) for model, window in status.windows.items()),
    ]
    totals = _line((_figure(*figure) for figure in figures), gap="2em")
    last = (
        [f'<div style="margin-top:1em">Latest compaction: {_headline(latest)}</div>', *_details(latest)]
        if latest
        else []
    )
    return _card("<b>makeroom status</b>", totals, *last)


def compaction_html(compaction: Compaction) -> str:
    count = len(compaction.dropped)
    replaced = f"{_counted(count, 'message')} summarised" if count else "no message dropped"
    return _card(f"{_headline(compaction)}; {replaced}", *_details(compaction))


def report_html(report: Report) -> str:
    done = [
        f"{_counted(len(things), noun)} {verb}"
        for things, noun, verb in (
            (report.dropped, "message", "summarised"),
            (report.pruned, "message", "pruned"),
            (report.recalled, "passage", "recalled"),
        )
        if things
    ]
    title = ("Digest" if report.summary_by == "digest" else "Summary by a model") + ", reused" * report.summary_reused
    return _card(
        f"{_headline(report)}; {', '.join(done) or 'nothing left out'}",
        *_details(report, title),
        _section("Recalled", "".join(map(_text, report.recalled))),
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _details(compaction: Compaction, summary_title: str = "Summary") -> tuple[str, ...]:
    before, after = compaction.kinds_before, compaction.kinds_after
    scale = max(compaction.window or 0, sum(before.values()), sum(after.values()), 1)
    keys = [_key(kind, before.get(kind, 0), after.get(kind, 0)) for kind in _COLOURS]
    return (
        _bar("Before", before, compaction.tokens_before, compaction.window, scale),
        _bar("After", after, compaction.tokens_after, compaction.window, scale),
        _line([*keys, _LIMIT_KEY if compaction.window else ""], gap="1.2em"),
        _section(summary_title, _text(compaction.summary)),
        _section("Rules carried", "".join(map(_text, compaction.rules))),
        _section("Identifiers carried", _line(map(_chip, compaction.identifiers), gap=".4em")),
    )


def _card(*parts: str) -> str:
    # The classes stop MathJax from reading the text between two dollar signs as a formula.
    return (
        '<div class="makeroom tex2jax_ignore mathjax_ignore" style="max-width:52em;padding:.8em 1em;line-height:1.5;'
        f'overflow-wrap:anywhere;border:1px solid rgba(128,128,128,.4);border-radius:6px">{"".join(parts)}</div>'
    )


def _line(parts: Iterable[str], *, gap: str) -> str:
    content = "".join(parts)
    return content and f'<div style="display:flex;flex-wrap:wrap;gap:.3em {gap};margin-top:.5em">{content}</div>'


def _figure(label: str, value: int) -> str:
    return f'<div><div style="font-size:1.4em">{value:,}</div><div style="opacity:.8">{escape(label)}</div></div>'


def _headline(compaction: Compaction) -> str:
    window = f", in a window of {compaction.window:,}" if compaction.window else ""
    return f"<b>{compaction.tokens_before:,} → {compaction.tokens_after:,} tokens</b>{window}"


def _bar(label: str, kinds: Mapping[str, int], total: int, window: int | None, scale: int) -> str:
    segments = "".join(_segment(kind, kinds[kind], scale) for kind in _COLOURS if kinds.get(kind, 0) > 0)
    return (
        f'<div style="display:flex;align-items:center;gap:.6em;margin-top:.5em"><div style="width:4em">{label}</div>'
        f'<div style="position:relative;display:flex;flex:1;height:1.4em;background:{_TINT}">'
        f"{segments}{_limit_mark(window, scale)}</div>"
        f'<div style="width:5em;text-align:right">{total:,}</div></div>'
    )


def _segment(kind: str, tokens: int, scale: int) -> str:
    style = f"width:{tokens / scale:.2%};min-width:2px;background:{_COLOURS[kind]}"
    return f'<div title="{kind}: {tokens:,} tokens" style="{style}"></div>'


def _limit_mark(window: int | None, scale: int) -> str:
    if not window:
        return ""
    style = f"position:absolute;left:{window / scale:.2%};top:-3px;bottom:-3px;border-left:2px solid"
    return f'<div title="window: {window:,} tokens" style="{style}"></div>'


def _key(kind: str, before: int, after: int) -> str:
    if before <= 0 and after <= 0:
        return ""
    swatch = f'<span style="display:inline-block;width:.8em;height:.8em;background:{_COLOURS[kind]}"></span>'
    return f'<div>{swatch} {kind} <span style="opacity:.8">{before:,} → {after:,}</span></div>'


def _section(title: str, content: str) -> str:
    return content and (
        f'<details open style="margin-top:.7em"><summary style="cursor:pointer"><b>{title}</b></summary>'
        f'<div style="max-height:20em;overflow:auto;scrollbar-color:gray transparent">{content}</div></details>'
    )


def _text(text: str) -> str:
    style = "white-space:pre-wrap;margin-top:.4em;padding-left:.7em;border-left:3px solid rgba(128,128,128,.4)"
    return text and f'<div dir="auto" style="{style}">{escape(text)}</div>'


def _chip(value: str) -> str:
    style = f"font-family:monospace;padding:0 .4em;border-radius:3px;background:{_TINT}"
    return f'<span style="{style}">{escape(value)}</span>'
