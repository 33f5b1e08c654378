"""How well `classify` reads labelled provider errors."""

from collections.abc import Iterator

from benchmarks.options import Options
from benchmarks.table import Table, count_of
from makeroom import Overflow, classify
from workloads import Json
from workloads.recorded import load_rows


def run(options: Options) -> Iterator[Table]:
    rows = load_rows(options.data, "errors")
    results = {row["id"]: (_label(row), classify(row["body"], status=row.get("status"))) for row in rows}
    overflows = [(wanted, got) for wanted, got in results.values() if wanted]
    figures = {
        "Overflows recognised": [got is not None for _, got in overflows],
        "Other errors taken for one": [got is not None for wanted, got in results.values() if not wanted],
        **{
            title: [got is not None and getattr(got, field) == getattr(wanted, field) for wanted, got in overflows]
            for title, field in {"Right kind": "kind", "Right limit": "limit", "Right size": "used"}.items()
        },
    }
    misread = ", ".join(f"`{name}`" for name, (wanted, got) in results.items() if got != wanted)
    yield Table(
        "Provider errors", list(figures), [list(map(count_of, figures.values()))], misread and f"Misread: {misread}."
    )


def _label(row: Json) -> Overflow | None:
    """The data's kind `overflow` is makeroom's `context`, and `other` marks a look-alike."""
    if row["kind"] == "other":
        return None
    return Overflow("context" if row["kind"] == "overflow" else row["kind"], row.get("limit"), row.get("used"))
