"""Opens the page from a file, offline, and uses it by keyboard alone."""

import shutil

from playwright.sync_api import Browser, Page, expect, sync_playwright
from shop import LOGGING, ROUTE, SLEEP, TOOLS, UNSCOPED, VIEWS, Json, Shop, hostile, shop

SHOTS = TOOLS / "screenshots"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

# The lowest ratio of any text's colour to what is behind it, as WCAG computes it.
CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((c) => c.nodeType === 3 && c.data.trim());
  const nodes = [...document.querySelectorAll("body *:not(script)")].filter(hasText);
  return Math.min(...nodes.map((node) => {
    const [a, b] = [light(getComputedStyle(node).color), light(behind(node))];
    return Math.max(a / b, b / a);
  }));
}"""


def show(browser: Browser, project: Shop, report: Json, name: str, **options: object) -> Page:
    file = project.outer / f"{name}.html"
    file.write_text(project.render(report, "html"))
    page = browser.new_context(offline=True, **options).new_page()
    page.on("request", lambda request: faults.extend({request.url} - {file.as_uri()}))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(file.as_uri())
    page.screenshot(path=SHOTS / f"{name}.png", full_page=True)
    return page


def use_by_keyboard(page: Page, report: Json) -> None:
    findings, rows = page.locator(".finding:visible"), page.locator("#matrix tbody tr:visible")
    keys = page.keyboard
    expect(findings).to_have_count(len(report["findings"]))
    keys.press("Tab")
    expect(page.get_by_text("Skip to the findings")).to_be_focused()
    keys.press("/")
    keys.type("cents")
    expect(findings).to_have_count(1)
    expect(rows).to_have_count(1)
    keys.press("Escape")
    keys.press("Tab")
    keys.press("End")
    expect(findings).to_contain_text([UNSCOPED["title"]])
    expect(page.locator("output")).to_contain_text("1 of")
    keys.press("Home")
    keys.press("Tab")
    keys.type("fixed")
    expect(findings).to_have_count(1)
    expect(findings).not_to_have_attribute("open", "")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect(findings).to_have_attribute("open", "")
    expect(findings.locator("summary")).to_be_focused()

    page.get_by_label("Status").select_option("")
    page.get_by_label("Lens").select_option("devils-advocate")
    expect(findings).to_have_count(2)
    page.locator("#findings").focus()
    for key in "jjk":
        keys.press(key)
    expect(findings.first.locator("summary")).to_be_focused()
    keys.press("Enter")
    expect(findings.first.locator("pre")).to_be_hidden()


faults: list[str] = []
with shop() as project, sync_playwright() as playwright:
    project.review()
    project.commit(VIEWS, ROUTE.replace(f"    {SLEEP}\n", ""))
    project.review()
    project.commit(VIEWS, ROUTE.replace(f"    {SLEEP}\n    {LOGGING}\n", ""))
    report = project.review()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)

    backgrounds = set()
    for scheme in ("light", "dark"):
        page = show(browser, project, report, scheme, color_scheme=scheme)
        expect(page.locator("h1")).to_have_text("REJECT")
        expect(page.locator(".rule")).to_contain_text("veto by security")
        first = page.locator("#matrix tbody tr").first
        expect(first.get_by_label("critical")).to_have_count(2)
        expect(first.get_by_label("voted pass").first).to_be_visible()
        expect(page.locator(".marked").first).to_contain_text(UNSCOPED["quote"])
        expect(page.locator(".trend li")).to_have_count(3)
        assert page.evaluate(CONTRAST) >= 4.5
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        use_by_keyboard(page, report)
    assert len(backgrounds) == 2

    page = show(browser, project, report, "narrow", viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page = show(browser, project, report, "no-script", java_script_enabled=False)
    expect(page.locator(".finding:visible")).to_have_count(len(report["findings"]))
    show(browser, project, report | {"findings": [], "verdict": "approve"}, "empty")

    page = show(browser, project, hostile(report), "hostile")
    assert page.evaluate("window.attacked") is None
    expect(page.locator("img, b, a[href]:not([href^='#'])")).to_have_count(0)
    expect(page.locator("script")).to_have_count(1)
    expect(page.locator(".finding summary").last).to_contain_text("<script>window.attacked")
    assert not faults, faults
    print(f"the page works; screenshots are in {SHOTS}")
