"""What an agent is working from, and what it has since replaced."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from makeroom._history.plan import Place
from makeroom._pipeline.pruning.files import FileUse, file_uses, lines_of
from makeroom._pipeline.pruning.markers import is_failure
from makeroom._pipeline.pruning.parts import Part, ToolUse

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_NAMES_KEPT = 1_024
_LONGEST_NAME = 128
_FILES_IN_HAND = 3
_COVERED_SHARE = 0.8
"""A view of a file is superseded once later views show this share of its lines."""
_LONGEST_NAMING_CALL = 100
_SHORTEST_LOADED_TEXT = 400


class WorkingState:
    """Sorts the tool uses of one list."""

    def __init__(self, uses: Sequence[ToolUse], keep_latest: tuple[str, ...]) -> None:
        self.latest: list[ToolUse] = []
        """The latest use of each `keep_latest` tool, and of each thing that it loads. The newest is first."""
        self.files: list[FileUse] = []
        """The views of the files being edited, the most needed first."""
        self.superseded: dict[Place, Part] = {}
        """For a call or result, the later one that stands for it."""
        self._sort_by_call(uses, keep_latest)
        self._sort_by_file(list(file_uses([use for use in uses if not matches(use.call.passage.tool, keep_latest)])))

    def _sort_by_call(self, uses: Sequence[ToolUse], keep_latest: tuple[str, ...]) -> None:
        newest: dict[tuple[str, str], ToolUse] = {}
        for use in reversed(uses):
            tool = use.call.passage.tool
            is_state = matches(tool, keep_latest)
            key = tool, use.call.text if not is_state or _loads(use) else ""
            if later := newest.get(key):
                self.superseded[use.result.place] = later.result
                self.superseded |= {use.call.place: later.call} if is_state and use.call != later.call else {}
            elif not is_failure(use.result.text):
                newest[key] = use
                self.latest += [use] if is_state else []

    def _sort_by_file(self, touched: Sequence[FileUse]) -> None:
        by_path: dict[str, list[FileUse]] = defaultdict(list)
        for each in reversed(touched):
            by_path[each.path].append(each)
        current = {path: self._without_superseded(views) for path, views in by_path.items()}
        edited = list(dict.fromkeys(each.path for each in reversed(touched) if each.edits))[:_FILES_IN_HAND]
        reads = [_main_read(current[path]) for path in edited]
        in_hand = {*edited, *(each.path for each in touched[-_FILES_IN_HAND:] if edited)}
        others = sorted((each for path in in_hand for each in current[path]), key=lambda each: each.use.result.place)
        self.files = list(dict.fromkeys([*filter(None, reads), *reversed(others)]))

    def _without_superseded(self, views: Sequence[FileUse]) -> list[FileUse]:
        """Those views of one file, newest first, whose lines the later ones do not show."""
        shown: set[str] = set()
        current: list[FileUse] = []
        for each in views:
            lines = set[str]().union(*map(lines_of, each.views)) if len(views) > 1 else set()
            if lines and len(lines & shown) >= _COVERED_SHARE * len(lines):
                self.superseded |= {view.place: current[0].views[0] for view in each.views}
            elif each.use.result.place not in self.superseded:
                current.append(each)
                shown |= lines
        return current


@lru_cache(_NAMES_KEPT)
def matches(tool: str, names: tuple[str, ...]) -> bool:
    """Whether a name or pattern fits the tool's whole name, or a run of its words. Case and a plural do not count."""
    words = [word.lower() for word in _WORD.findall(tool[:_LONGEST_NAME])]
    runs = {"_".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
    forms = {tool.lower(), *runs, *(run.removesuffix("s") for run in runs)}
    return any(fnmatchcase(form, name.lower()) for name in names for form in forms)


def _loads(use: ToolUse) -> bool:
    """Whether a call names something to load, and does not replace what the tool held before."""
    call = use.call.text
    names_only = len(call) <= _LONGEST_NAMING_CALL and "[" not in call
    return matches(use.call.passage.tool, ("skill",)) or (names_only and len(use.result.text) >= _SHORTEST_LOADED_TEXT)


def _main_read(views: Sequence[FileUse]) -> FileUse | None:
    """The latest read, of views that are newest first. A command that only names the file answers in a line or two."""
    return next((each for each in views if not each.edits and len(each.use.result.text) >= _SHORTEST_LOADED_TEXT), None)
