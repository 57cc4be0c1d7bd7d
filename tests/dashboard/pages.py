"""The dashboard's pages, drawn without a browser."""

import html
import json
import re

import pytest

AppTest = pytest.importorskip("streamlit.testing.v1").AppTest


def view(name, store="reports", **address):
    def script(name, store):
        import importlib
        from pathlib import Path

        from arena.dashboard.stored_runs import StoredRuns

        with StoredRuns(Path(store)) as stored_runs:
            importlib.import_module(f"arena.dashboard.views.{name}").show(stored_runs)

    app = AppTest.from_function(script, args=[name, store], default_timeout=120)
    app.query_params.update(address)
    assert not app.run().exception
    return app


def markup(app):
    return " ".join(
        json.loads(part.proto.json).get("html", "") for part in app.get("bidi_component")
    )


def text(app):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup(app))).split())
