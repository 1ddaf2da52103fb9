"""Steps that the tests of the report share."""

from playwright.sync_api import expect

NASTY = "<img src=x onerror=alert(1)><!--{{7*7}}'\"&amp;"
VIEWS = "Topics Motifs Map Images Groups Time Regression Audit Quality About".split()


def check_layout(page):
    """The view fits its window, and shows no user's text as markup and no failed value."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.locator("main img, main script").count() == 0
    check_text(page.inner_text("main"))


def check_text(text):
    words = set(text.replace("false discovery", "").split())
    assert not {"undefined", "NaN", "null", "false"} & words
    assert "(s)" not in text
    assert "This cannot be shown" not in text


def painted(page):
    page.locator("body:not([aria-busy])").wait_for()


def go(page, view):
    link = page.get_by_role("navigation").get_by_role("link", name=view)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    painted(page)


def visit(page, address):
    """Open an address within the page, and wait until it is drawn."""
    page.evaluate(
        "hash => { history.pushState(null, '', hash); dispatchEvent(new Event('popstate')); }",
        f"#/{address}",
    )
    painted(page)


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def pictured(scope):
    """The ids of the pictures in a page, or in a part of one."""
    return scope.locator(".well canvas").evaluate_all("all => all.map(each => each.ariaLabel)")


def sides(canvas):
    """The colours at the left and at the right of a canvas."""
    return canvas.evaluate(
        """canvas => [0.15, 0.85].map(x => [...canvas.getContext("2d")
            .getImageData(x * canvas.width, canvas.height / 2, 1, 1).data].slice(0, 3))"""
    )
