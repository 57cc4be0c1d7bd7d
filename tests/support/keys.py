"""A test must not see the keys or the models of whoever runs it."""

from reliable_agent.catalog import PROVIDERS


def drop_keys(monkeypatch):
    for provider in PROVIDERS.values():
        for name in (*provider.key_variables, provider.model_variable):
            monkeypatch.delenv(name or "", raising=False)
