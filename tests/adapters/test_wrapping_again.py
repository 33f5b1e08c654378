"""Copies of a wrapped client, wrapping it again, and wrapping anew for every request."""

import copy

import pytest

import makeroom
from makeroom._api import wrapping
from makeroom._api.repeated_wraps import RepeatedWraps
from makeroom.testing import Provider
from tests.frameworks.loopback import CLIENTS, STAINLESS, WINDOW, assert_recovered, connect, send


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(wrapping, "_repeated_wraps", RepeatedWraps())
    return Provider(WINDOW)


@pytest.mark.parametrize("kind", STAINLESS)
def test_a_copy_stays_wrapped_with_its_own_key_and_address(provider, kind):
    client = makeroom.wrap(connect(provider, kind))
    tenant = copy.copy(client)
    tenant.api_key, tenant.base_url = "tenant-b", f"{provider.url}/b/{'v1' if 'openai' in kind else ''}"
    send(tenant)
    assert_recovered(provider)
    assert all("tenant-b" in str(r.headers) and r.path.startswith("/b/") for r in provider.requests)
    send(client)
    assert "tenant-b" not in str(provider.requests[-1].headers)


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_copy_shares_the_totals(provider, kind):
    client = makeroom.wrap(connect(provider, kind))
    send(copy.copy(client))
    assert makeroom.status(client).compactions == 1


def test_a_wrap_for_every_request_is_warned_of_once(provider, caplog):
    for _ in range(12):
        makeroom.wrap(provider.openai())
    [warning] = caplog.messages
    assert "Wrap once" in warning
    assert __file__ in warning


def test_sound_ways_of_wrapping_often_are_not_warned_of(provider, caplog, tmp_path):
    client = makeroom.wrap(provider.openai())
    for number in range(12):
        makeroom.wrap(provider.openai(api_key=f"tenant-{number}"))
        makeroom.wrap(provider.openai(), store=f"sqlite:///{tmp_path}/store.db")
        makeroom.wrap(client, max_attempts=number + 1)
    assert caplog.messages == []


def test_other_settings_share_the_summaries_windows_and_totals(provider):
    client = makeroom.wrap(provider.openai())
    send(client)
    provider.requests.clear()
    changed = makeroom.wrap(client, max_attempts=2)
    send(changed)
    assert [(request.purpose, request.outcome) for request in provider.requests] == [("call", "answered")]
    assert makeroom.status(changed) == makeroom.status(client)


def test_another_store_starts_afresh(provider, tmp_path):
    client = makeroom.wrap(provider.openai())
    send(client)
    assert makeroom.status(makeroom.wrap(client, store=f"sqlite:///{tmp_path}/store.db")) == makeroom.Status()
