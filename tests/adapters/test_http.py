import gzip
import ssl

import pytest
import trustme

from einvoice.adapters import http
from einvoice.domain.failure import Kind
from tests.adapters.outside import closed_port, failure_of, hang_up, http_server, reply, trickle


@pytest.fixture(autouse=True)
def server():
    with http_server() as server:
        yield server


def ask(url, timeout=5):
    return http.exchange("It", url, timeout, {"Authorization": "Bearer token"}, b"question")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_time_out_bounds_the_whole_exchange(server, start):
    server.answer = trickle(start)
    failure = failure_of(ask, server.url, 0.3)
    assert (failure.kind, str(failure)) == (Kind.RECOVERABLE, "It did not answer in time.")


@pytest.mark.parametrize(
    "answer", [hang_up, reply(200, b"half", Content_Length=8), reply(200, b"plain", Content_Encoding="gzip")]
)
def test_broken_reply_is_retried(server, answer):
    server.answer = answer
    assert failure_of(ask, server.url).kind is Kind.RECOVERABLE


def test_size_limit_counts_what_a_reply_unpacks_to(server, monkeypatch):
    monkeypatch.setattr(http, "LARGEST_REPLY", 1_000_000)
    server.answer = reply(200, gzip.compress(bytes(1_000_001)), Content_Encoding="gzip")
    assert "more than 1 MB" in str(failure_of(ask, server.url))


def test_redirect_is_not_followed(server):
    server.answer = reply(307, Location=f"{server.url}/elsewhere")
    assert (ask(server.url).status, len(server.requests)) == (307, 1)


def test_netrc_does_not_replace_the_token(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login a password b")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.answer = reply(200)
    ask(server.url)
    assert server.requests[0].headers["Authorization"] == "Bearer token"


def test_token_never_goes_to_an_untrusted_server():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with http_server(tls) as server:
        assert (failure_of(ask, server.url).kind, server.requests) == (Kind.AUTHENTICATION, [])


def test_no_connection_is_retried():
    with closed_port() as port:
        failure = failure_of(ask, f"http://127.0.0.1:{port}")
    assert failure.kind is Kind.RECOVERABLE
    assert "ConnectionRefusedError" in str(failure)
