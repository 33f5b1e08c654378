"""OpenAI, Azure OpenAI and every compatible server."""

from typing import Any

import openai

from makeroom._formats import CHAT, RESPONSES
from makeroom_adapters._stainless import StainlessAdapter


class _OpenAI(StainlessAdapter):
    sdk = "openai"
    oldest = (1, 109)
    seam = "request"
    routes = {"/chat/completions": CHAT, "/responses": RESPONSES}  # noqa: RUF012

    @property
    def classes(self) -> tuple[type, ...]:
        return openai._base_client.SyncAPIClient, openai._base_client.AsyncAPIClient

    def version(self) -> str:
        return str(getattr(openai, "__version__", "0"))

    def new_client(self, **options: Any) -> Any:
        return openai.OpenAI(**options)


adapter = _OpenAI()
