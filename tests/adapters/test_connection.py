"""Requests of makeroom's own, through each SDK."""

import pytest

from makeroom._base.steps import run
from makeroom._formats import FORMATS
from makeroom.testing import Provider
from makeroom_adapters import adapter_for
from tests.support import SDK_ERRORS, both_loops, formats
from workloads import connect


def post(provider, format, asynchronous, text, **fields):
    client, form = connect(provider, format, asynchronous), FORMATS[format]
    body = form.question({}, "model", "Be brief.", text, 50) | fields
    return form.answer(run(adapter_for(client).connect(client, form).post(body, "summary", 5))).text


@formats
@both_loops
def test_a_streamed_answer_is_assembled(format, asynchronous):
    whole = post(Provider(4000), format, asynchronous, "Hello", stream=False)
    assert whole
    assert post(Provider(4000), format, asynchronous, "Hello", stream=True) == whole


@formats
def test_a_streamed_request_raises_the_sdks_error(format):
    with pytest.raises(SDK_ERRORS):
        post(Provider(300), format, False, "word " * 2000, stream=True)
