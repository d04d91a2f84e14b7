import os

import pytest

from tooling.environment import OTHER_BROWSERS, other_browser

# Tests run two at a time, and the matrices are small: extra threads would only contend.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def browser():
    from tests.browser.driver import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def site():
    from tests.browser.driver import Host

    with Host() as host:
        yield host.url


@pytest.fixture(scope="session")
def native():
    from tests.browser.driver import served

    with served("--native") as url:
        yield url


@pytest.fixture
def new_lab(browser, site):
    """Makes labs, and fails the test if any of them met a script error or a traceback."""
    from tests.browser.driver import Lab

    labs = []

    def make(url=site, **options):
        labs.append(Lab(browser, url, **options))
        return labs[-1]

    yield make
    for lab in labs:
        lab.context.close()
    assert [fault for lab in labs for fault in lab.faults] == []


@pytest.fixture(params=["site", "native"])
def lab(request, new_lab):
    """The page on each engine in turn."""
    return new_lab(request.getfixturevalue(request.param))


@pytest.fixture(params=OTHER_BROWSERS)
def window(request, tmp_path_factory):
    """Firefox and then WebKit."""
    from tests.browser import webdriver

    name = request.param
    if not (program := other_browser(name)):
        pytest.skip(f"It needs Debian's {' and '.join(OTHER_BROWSERS[name].packages)}, or the like")
    with getattr(webdriver, name)(program, tmp_path_factory.mktemp(name)) as opened:
        yield opened
