"""Check the screen as it stands with axe-core."""

from pathlib import Path

from support import unavailable

AXE = Path(__file__).with_name("node_modules") / "axe-core" / "axe.min.js"


def assert_accessible(page):
    if not AXE.exists():
        unavailable("axe-core is missing: run `npm install --prefix tests/page --no-package-lock`")
    # Evaluated, since the page's policy refuses an inline script.
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }} }}")
    # A colour that is still fading in would be measured wrongly.
    page.evaluate("() => document.getAnimations().forEach((one) => { try { one.finish() } catch {} })")
    found = page.evaluate("() => axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    serious = {
        one["id"]: [node["html"][:160] for node in one["nodes"]]
        for one in found
        if one["impact"] in ("serious", "critical")
    }
    assert serious == {}, serious
