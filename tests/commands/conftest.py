import pytest

from browsing import CHROMIUM, Page, chromium, serving
from support import needs


@pytest.fixture(scope="module")
def address():
    with serving() as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    needs(CHROMIUM)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    yield (opened := Page(browser))
    opened.tab.close()
    assert opened.faults == []
