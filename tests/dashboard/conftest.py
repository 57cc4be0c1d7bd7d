import pytest

from tests.support.browser import chromium


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(90_000)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
