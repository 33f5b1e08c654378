"""The clients that a setting can name, in place of an SDK's object."""

from makeroom._base.sdks import NAMED_CLIENTS


def split_model(text: str) -> tuple[str | None, str]:
    """Split `provider/model-id` into a client's name and a model. Any other text is a model, returned whole."""
    provider, _, model = text.partition("/")
    return (provider.lower(), model) if provider.lower() in NAMED_CLIENTS and model else (None, text)
