"""The parts of the form that are folded away: tools, state, services and the simulated user."""

from __future__ import annotations

from typing import Any

import streamlit as st

from arena.dashboard.views.fields import Fields, stated

_WRITES = {"Not stated": None, "Yes": True, "No": False}
_APPROVALS = {"The agent asks for none": None, "Approve": "approve", "Deny": "deny"}
_ABOUT_KEYS = (
    "The argument, if any, whose value lets the tool ignore a repeated call. "
    "Without it, a safe retry counts as a second write."
)


def tools(fields: Fields) -> dict[str, Any]:
    st.caption(
        "List your agent's own tools here. Each counts as a write unless Writes is No. "
        "A suite's simulated tools need no entry."
    )
    found = []
    for number in fields.count("Number of tools", "tools"):
        name, about, code, writes, once = st.columns([2, 3, 3, 2, 2])
        key, tool = f"tool-{number}", dict[str, Any]()
        with name:
            tool["name"] = fields.text("Tool's name", f"{key}-name")
        with about:
            tool["description"] = fields.text("Description", f"{key}-about")
        with code:
            tool["entry_point"] = fields.text("Function", f"{key}-code", example="shop.py::refund")
        said = fields.any(
            writes.selectbox, "Writes", f"{key}-writes", "Not stated", options=_WRITES
        )
        tool["writes"] = _WRITES[said]
        with once:
            tool["idempotency_arg"] = fields.text(
                "Idempotency key", f"{key}-once", about=_ABOUT_KEYS
            )
        found.append(stated(tool))
    real = fields.tick(
        "Let the run call my write tools for real",
        "real",
        "Without this, a run stops before it calls any tool that is not declared a read.",
    )
    return {"tools": list(filter(None, found)), "allow_real_writes": real or None}


def state(fields: Fields) -> dict[str, Any]:
    st.caption("With your test backend's state, Arena sees what each call changed. It only reads.")
    left, right = st.columns(2)
    with left:
        source = fields.text("State", "state", example="shop.py::db, or sqlite:///shop.db")
        ignore = fields.lines("Changes to ignore, a path a line", "ignore", "orders.*.updated_at")
    with right:
        reset = fields.text("Reset before each trial", "reset", example="shop.py::reset")
        rules = fields.lines("Invariants, a function a line", "invariants", "shop.py::balanced")
    found = stated({"source": source, "ignore": ignore}) if ignore else source
    return {"state": found, "reset": reset, "invariants": rules}


def services(fields: Fields) -> list[dict[str, Any]]:
    st.caption("The HTTP services that the agent calls. Give test systems: faults strike them.")
    found = []
    for number in fields.count("Number of services", "services"):
        service = {}
        for column, (name, label, example) in zip(
            st.columns(4),
            (
                ("name", "Service's name", "shop"),
                ("url", "Service's address", "http://127.0.0.1:9000"),
                ("url_variable", "Variable that the agent reads it from", "SHOP_URL"),
                ("openapi", "OpenAPI file", "shop.yaml"),
            ),
            strict=True,
        ):
            with column:
                service[name] = fields.text(label, f"service-{number}-{name}", example=example)
        found.append(stated(service))
    return list(filter(None, found))


def user(fields: Fields) -> tuple[str | None, dict[str, Any], dict[str, Any]]:
    """The agent's `approvals`, the model that plays the user, and a task if one was written."""
    st.caption("A task's user answers the agent's questions, by rules or by a model.")
    first, second, third = st.columns(3)
    with first:
        model = {"user_model": fields.text("Model that plays the user", "user-model")}
    with second:
        model["user_provider"] = fields.text("Its provider", "user-provider", example="openai")
    usual = next(iter(_APPROVALS))
    approvals = fields.any(third.selectbox, "Approvals", "approvals", usual, options=_APPROVALS)
    st.caption("Write one task here to run it in place of the suite. It is saved in the store.")
    return _APPROVALS[approvals], model, _task(fields)


def _task(fields: Fields) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        prompt = fields.text("The user's first words", "task-prompt", example="Cancel my order.")
        goal = fields.text("The user's goal, for the model", "task-goal")
        facts = fields.lines("Facts that the model tells if asked", "task-facts", "order: A-17")
    with right:
        keywords = fields.text("A word that the agent must say", "task-keyword")
        rules = fields.lines(
            "Replies, as PATTERN => WORDS", "task-replies", "which order => It is A-17."
        )
    replies = [
        stated({"when": when.strip(), "say": say.strip()})
        for when, _, say in (rule.partition("=>") for rule in rules)
    ]
    known = {name.strip(): value.strip() for name, _, value in (f.partition(":") for f in facts)}
    simulated = stated({"goal": goal, "facts": known, "replies": replies})
    task = stated(
        {"prompt": prompt, "user": simulated, "expected_keywords": keywords and [keywords]}
    )
    return {"id": "task", **task} if task else {}
