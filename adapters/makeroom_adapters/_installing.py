"""One wrapping for every client of every SDK that the program imports, now or later."""

import importlib.util
import sys
from types import ModuleType

import wrapt

from makeroom._base.errors import UnsupportedClientError
from makeroom._base.sdks import SDKS, either
from makeroom._events.reporter import log
from makeroom_adapters import load
from makeroom_adapters._wrapping import Wrapping


class Installation:
    def __init__(self) -> None:
        self.wrapping: Wrapping | None = None
        self._covered: set[str] = set()
        self._awaited: set[str] = set()

    def start(self, wrapping: Wrapping) -> None:
        if not any(map(_is_available, SDKS)):
            packages = either(sdk.package for sdk in SDKS.values())
            raise UnsupportedClientError(f"install() needs {packages}. For anything else, wrap a function")
        self.wrapping = wrapping
        for module in SDKS:
            if sys.modules.get(module):
                self._cover(module)
            elif module not in self._awaited:
                self._awaited.add(module)
                wrapt.register_post_import_hook(self._on_import, module)

    def stop(self) -> None:
        self.wrapping = None
        while self._covered:
            load(self._covered.pop()).uninstall()

    def _on_import(self, module: ModuleType) -> None:
        self._cover(module.__name__)

    def _cover(self, module: str) -> None:
        if self.wrapping is None:
            return
        try:
            load(module).check_version()
            load(module).install(self.wrapping)
        except UnsupportedClientError as error:
            log.warning("%s", error)
        except (ImportError, AttributeError):  # The program's own import of the SDK must not fail on our account.
            log.warning("%s cannot be intercepted: upgrade makeroom", module)
        else:
            self._covered.add(module)


def _is_available(module: str) -> bool:
    try:
        return bool(sys.modules.get(module) or importlib.util.find_spec(module))
    except ImportError:
        return False
