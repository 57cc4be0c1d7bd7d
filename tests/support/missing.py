"""What a test needs from the machine."""

import os

import pytest


def missing(what):
    """CI installs all of it, so there a skip would hide tests that no longer run."""
    if os.environ.get("CI"):
        pytest.fail(what, pytrace=False)
    pytest.skip(what, allow_module_level=True)
