"""OpenAI, Azure OpenAI and every compatible server."""

from makeroom._base.sdks import Sdk
from makeroom._formats import CHAT, RESPONSES
from makeroom_adapters._stainless import StainlessAdapter


def make_adapter(sdk: Sdk) -> StainlessAdapter:
    return StainlessAdapter(sdk, {"/chat/completions": CHAT, "/responses": RESPONSES})
