"""Take the README's picture."""

from tests.browser.driver import Host, Lab, chromium
from tests.helpers import ROOT

if __name__ == "__main__":
    with Host() as host, chromium() as browser:
        lab = Lab(browser, host.url, viewport={"width": 1400, "height": 930})
        lab.visit(table="spirals", hidden="10,8").train()
        lab.page.mouse.move(0, 0)
        lab.page.screenshot(path=ROOT / "docs" / "screenshot.png")
