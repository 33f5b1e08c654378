"""The errors that makeroom raises itself. Errors of an SDK stay the SDK's own."""


class MakeroomError(Exception):
    """The base of makeroom's own errors."""


class ContextOverflowError(MakeroomError):
    """A request cannot be made to fit, and the server would cut it silently instead of rejecting it."""


class SettingsError(MakeroomError, ValueError):
    """A setting is misspelt or has an impossible value."""


class UnsupportedClientError(MakeroomError, TypeError):
    """The object is not a client that makeroom can wrap."""


class HistoryError(MakeroomError, ValueError):
    """What was given as a message list is not one."""


class ReportError(MakeroomError, ValueError):
    """The object is not a reply or a stream whose request makeroom knows."""
