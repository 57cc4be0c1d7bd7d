"""The form's fields. What was typed comes back after another page, and after a reload."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st


class Fields:
    def __init__(self, typed: dict[str, Any]) -> None:
        self._typed = typed

    def any(
        self, widget: Callable[..., Any], label: str, key: str, usual: Any, **options: Any
    ) -> Any:
        if key not in st.session_state:
            st.session_state[key] = self._typed.get(key, usual)
        self._typed[key] = value = widget(label, key=key, persist_state="session", **options)
        return value

    def text(
        self, label: str, key: str, usual: str = "", example: str = "", about: str = ""
    ) -> str:
        options = {"placeholder": example, "help": about or None}
        return str(self.any(st.text_input, label, key, usual, **options)).strip()

    def lines(self, label: str, key: str, example: str = "") -> list[str]:
        typed = self.any(st.text_area, label, key, "", placeholder=example)
        return [line.strip() for line in typed.splitlines() if line.strip()]

    def tick(self, label: str, key: str, about: str = "") -> bool:
        return bool(self.any(st.checkbox, label, key, False, help=about or None))

    def count(self, label: str, key: str) -> range:
        return range(self.any(st.number_input, label, key, 0, min_value=0, max_value=30, step=1))


def stated(section: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in section.items() if value not in (None, "", [], {})}
