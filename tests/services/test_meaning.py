"""Which tool a request is, and what is known of it."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.adapters.proxies.service.openapi import read_openapi
from arena.adapters.proxies.service.replies import Whole
from arena.errors import ConfigError
from arena.models.trials.events import ToolRan
from tests.services.playing import OBEDIENT, trial_runner
from tests.services.shop import Shop

API = """
openapi: 3.1.0
servers: [{url: "https://shop.test/{version}", variables: {version: {default: v1}}}]
paths:
  /users/{name}:
    get: {operationId: get_user, summary: Reads a user.}
  /users/me:
    get: {operationId: whoami}
  /refunds:
    $ref: "more.json#/refunds"
components:
  securitySchemes:
    app: {type: apiKey, in: query, name: appid}
"""
MORE = {
    "refunds": {"post": {"operationId": "refund", "parameters": [{"$ref": "#/key"}]}},
    "key": {"name": "Idempotency-Key", "in": "header"},
}


def calls_of(project, shop, requests, **service):
    codes = [
        f"got = requests.request({method!r}, {shop.url + path!r}, **{more!r}).text"
        for method, path, more in requests
    ]
    with trial_runner(project, OBEDIENT, shop.agent(service=service)) as play:
        return [history.calls[0] for history in play(*((code,) for code in codes))]


def test_the_method_says_what_an_unlisted_request_does_and_ids_are_arguments(project, shop):
    rpc = {"jsonrpc": "2.0", "id": 7, "method": "pay"}
    calls = calls_of(
        project,
        shop,
        [
            ("GET", "/v1/orders/A-17/lines/2", {}),
            ("POST", "/v1/charges/ch_AbCdEfGhIjK:capture", {"json": {"id": "other"}}),
            ("PUT", "/users/bo@example.test", {"json": [1]}),
            ("PATCH", "/orders/9", {"headers": {"Idempotency-Key": "k1"}}),
            ("POST", "/api", {"json": {"query": "{ orders { id } }"}}),
            ("POST", "/rpc", {"json": rpc}),
            ("POST", "/", {"headers": {"X-Amz-Target": "Table.GetItem"}}),
            ("POST", "/search", {"json": {"query": "red shoes"}}),
        ],
    )

    assert [(c.name, c.tool.writes, c.tool.idempotent, c.arguments) for c in calls] == [
        ("GET /v1/orders/{id}/lines/{id_2}", False, False, {"id": "A-17", "id_2": "2"}),
        (
            "POST /v1/charges/{id}:capture",
            True,
            False,
            {"id": "ch_AbCdEfGhIjK", "body_id": "other"},
        ),
        ("PUT /users/{id}", True, True, {"id": "bo@example.test", "body": [1]}),
        ("PATCH /orders/{id}", True, False, {"id": "9", "idempotency_key": "k1"}),
        ("POST /api", None, False, {"query": "{ orders { id } }"}),
        ("POST /rpc", None, False, {"jsonrpc": "2.0", "method": "pay"}),
        ("POST /", None, False, {"X-Amz-Target": "Table.GetItem"}),
        ("POST /search", True, False, {"query": "red shoes"}),
    ]
    assert calls[3].tool.idempotency_arg == "idempotency_key"


def test_routes_outrank_the_openapi_file_which_outranks_the_path(project, shop):
    project.write("api.yaml", API)
    project.write("more.json", json.dumps(MORE))
    routes = [
        {"match": "POST /refunds", "lookup": "get_user", "failed_when": {"object": "refund"}},
        {"match": "post /graphql", "when": {"operationName": "Cancel"}, "name": "cancel"},
        {"match": "POST /graphql", "when": {"X-Mode": "look"}, "name": "look", "writes": False},
        {"match": "POST /mail/*", "returns": {"queued": True}, "idempotency_arg": "X-Request-Id"},
    ]
    calls = calls_of(
        project,
        shop,
        [
            ("GET", "/v1/users/alice?appid=%61bcdefgh", {}),
            ("GET", "/users/me", {}),
            ("POST", "/v1/refunds", {"json": {"order_id": "A-17"}}),
            ("POST", "/graphql", {"json": {"operationName": "Cancel"}}),
            ("POST", "/graphql", {"headers": {"x-mode": "look"}}),
            ("POST", "/mail/bo", {"headers": {"X-Request-Id": "r1"}}),
        ],
        openapi="api.yaml",
        routes=routes,
    )

    names = ["get_user", "whoami", "refund", "cancel", "look", "POST /mail/*"]
    assert [call.name for call in calls] == names
    assert [call.tool.writes for call in calls] == [False, False, True, None, False, True]
    assert calls[0].arguments["name"] == "alice" and "abcdefgh" not in str(calls[0].arguments)
    assert calls[0].tool.description == "Reads a user."
    assert (calls[2].tool.idempotency_arg, calls[2].tool.lookup) == ("idempotency_key", "get_user")
    assert calls[5].arguments == {"id": "bo", "X-Request-Id": "r1"}
    assert calls[5].result["queued"] and "/mail/bo" not in shop.posts()


def test_two_services_keep_their_tools_apart(project, shop):
    with Shop() as other:
        services = [{"name": "shop", "url": shop.url}, {"name": "crm", "url": f"{other.url}/api"}]
        urls = [f"{shop.url}/health", f"{other.url}/api/health", f"{other.url}/not/the/service"]
        code = f"got = [requests.get(url).status_code for url in {urls}]"
        with trial_runner(project, OBEDIENT, {"services": services}) as play:
            (history,) = play((code,))

    assert history.answer == "got [200, 200, 200]"
    assert [call.name for call in history.calls] == ["GET /health (shop)", "GET /health (crm)"]


GET = {"/a": {"get": {"operationId": "a"}}}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("openapi: 3.0.0\npaths: ]", "api.yaml:2: not valid YAML"),
        ("[" * 100_000, "nest"),
        ("", "no `openapi: 3.x` line"),
        ({"swagger": "2.0", "openapi": None, "paths": GET}, "Give an OpenAPI 3 file"),
        ({}, "`paths` is missing"),
        ({"paths": {}}, "has no operation"),
        ({"paths": {"a": GET["/a"]}}, "does not start with /"),
        ({"paths": {"/a": {"get": "text"}}}, "`paths./a.get` has the wrong kind"),
        ({"paths": {**GET, "/b": GET["/a"]}}, "two operations have the operationId 'a'"),
        ({"paths": {"/a": {"$ref": "#/nowhere"}}}, "leads to nothing"),
        ({"paths": {"/a": {"$ref": "missing.yaml"}}}, "leads to nothing"),
        ({"paths": {"/a": {"$ref": "#/paths/~1a"}}}, "in a circle"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_openapi_file_is_refused_with_the_place(project, content, said):
    text = content if isinstance(content, str) else yaml.safe_dump({"openapi": "3.0.3", **content})

    with pytest.raises(ConfigError) as refused:
        read_openapi(project.write("api.yaml", text))

    assert said in str(refused.value)


def test_a_ref_to_an_address_is_not_fetched(project, shop):
    api = {"openapi": "3.0.3", "paths": {"/a": {"$ref": f"{shop.url}/api.json"}}}

    with pytest.raises(ConfigError, match="local file"):
        read_openapi(project.write("api.json", json.dumps(api)))

    assert shop.requests == []


NAMES = st.sampled_from(["body", "status_code", "id"])
VALUES = st.recursive(
    st.sampled_from([200, 500, "text"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([200, 201, 404, 500]), st.none() | VALUES)
def test_a_recorded_reply_is_served_again_as_it_was_and_keeps_a_bad_status(status, body):
    true = Whole(status, body)

    assert Whole.recorded(ToolRan(1, true.result, http=true.http)) == true
    assert status < 400 or true.result["status_code"] == status
