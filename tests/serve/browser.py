"""Debian's headless Chromium, driven by Playwright. It can reach only the tests' own servers."""

import contextlib
import urllib.parse

from conftest import PATIENCE
from playwright.sync_api import expect, sync_playwright

# Unlike 127.0.0.1, this name for loopback is no secure context, as plain HTTP to another machine is not.
INSECURE_HOST = "skerry.test"

FLAGS = [
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
]

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium-headless-shell", args=FLAGS)
        with contextlib.closing(browser):
            yield browser


def origin_of(url):
    return urllib.parse.urlsplit(url.removeprefix("blob:"))[:2]


class Tab:
    """A page with cookies of its own, and a record of its requests and its errors."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.requests = []
        self.errors = []
        # Chromium logs every request that fails. A test that provokes some names a part of those messages here.
        self.provoked = []
        self.page = browser.new_context(**{"viewport": {"width": 1200, "height": 800}} | options).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._log)
        self.page.goto(url)

    def _log(self, message):
        if message.type in ("error", "warning"):
            self.errors.append(f"{message.text} at {message.location['url']}")

    def asked_for(self, part):
        """How many of its requests have had `part` in their URL."""
        self.page.wait_for_timeout(1)  # Playwright reports only while it is being called.
        return sum(part in url for url in self.requests)

    def close(self):
        """Fails for any error, such as a breach of the content security policy, and any request to another origin."""
        errors = [error for error in self.errors if not any(part in error for part in self.provoked)]
        self.page.context.close()
        assert not errors, errors
        assert {origin_of(url) for url in self.requests} == {origin_of(self.url)}, self.requests
