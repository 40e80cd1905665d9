import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from served import serving
from support import unavailable

# Chromium otherwise calls its maker's services at every start.
QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
PATIENCE = 90_000  # Milliseconds. A first answer loads its models, maybe on a busy machine.

# The policy would block an inline script or an outside picture quietly. The page must not even try.
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
    throw new Error(`${event.violatedDirective} blocked ${event.blockedURI}`);
})"""


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, its event loop keeps other tests from starting theirs."""
    program = shutil.which("chromium") or unavailable("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(params=[(1280, 800), (360, 700)], ids=["desktop", "phone"])
def viewport(request):
    return dict(zip(("width", "height"), request.param, strict=True))


@pytest.fixture
def visit(browser):
    """Serve a book and open its page. The test fails if a script throws, or if anything else is requested."""
    faults = []

    def check(route, url):
        address = route.request.url
        if address == f"{url}/" or address.startswith((f"{url}/page/", f"{url}/v1/")):
            return route.continue_()
        faults.append(f"requested {address}")
        return route.abort()

    def open_page(book, tab="ask", reach=None, **options):
        url = running.enter_context(serving(book, reach=reach)).rstrip("/")
        context = running.enter_context(browser.new_context(**options))
        context.set_default_timeout(PATIENCE)
        context.add_init_script(REPORT_VIOLATIONS)
        context.route("**/*", lambda route: check(route, url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(f"{url}/#{tab}")
        return page

    with ExitStack() as running:
        yield open_page
    assert faults == []
