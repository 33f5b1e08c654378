"""Keeps the suite quick, by not repeating work that no test is about."""

import functools
import gc
import ssl

import pytest


def pytest_collection():
    """Collection imports the SDKs, whose many objects all stay in use."""
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session", autouse=True)
def certificates_are_read_once():
    """Each new client would read every root certificate, though no test uses TLS."""
    with pytest.MonkeyPatch.context() as patcher:
        patcher.setattr(ssl, "create_default_context", functools.cache(ssl.create_default_context))
        yield
