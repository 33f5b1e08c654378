"""The parts from which `Compaction`, `Report` and `Status` draw themselves in a notebook.

Styles are inline and text takes the page's colour, since viewers strip style sheets and differ in how they mark a
dark theme.
"""

from collections.abc import Iterable, Mapping
from html import escape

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


def figures(values: Iterable[tuple[str, int]]) -> str:
    return _line((_figure(*figure) for figure in values), gap="2em")


def heading(content: str) -> str:
    return f'<div style="margin-top:1em">{content}</div>'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(before: int, after: int, window: int | None) -> str:
    return f"<b>{before:,} → {after:,} tokens</b>" + (f", in a window of {window:,}" if window else "")


def chart(before: Mapping[str, int], after: Mapping[str, int], totals: tuple[int, int], window: int | None) -> str:
    """Two bars of tokens by kind, with their key."""
    scale = max(window or 0, sum(before.values()), sum(after.values()), 1)
    keys = [_key(kind, before.get(kind, 0), after.get(kind, 0)) for kind in _COLOURS]
    return (
        _bar("Before", before, totals[0], window, scale)
        + _bar("After", after, totals[1], window, scale)
        + _line([*keys, _LIMIT_KEY if window else ""], gap="1.2em")
    )


def text_section(title: str, texts: Iterable[str]) -> str:
    return _section(title, "".join(map(_text, texts)))


def chip_section(title: str, values: Iterable[str]) -> str:
    return _section(title, _line(map(_chip, values), gap=".4em"))


def card(*parts: str) -> str:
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
