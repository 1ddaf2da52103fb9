import numpy as np
from playwright.sync_api import expect

from tests.report.pages import go, section


def test_the_page_gives_its_verdicts_and_methods_but_no_path(page, model, tmp_path):
    sweeps = np.arange(10.0, 101, 10)
    model._update(trace=np.column_stack([sweeps, sweeps - 1000]))
    model.export("methods", tmp_path / "methods.md")
    page.goto(model.report(tmp_path / "r.html").as_uri())
    go(page, "About")
    expect(page.locator(".warning")).to_contain_text("has not settled")
    paragraph = section(page, "Methods, for a paper").locator(".copyable").first
    assert paragraph.locator("p").inner_text() in (tmp_path / "methods.md").read_text("utf-8")
    box = paragraph.get_by_role("button").bounding_box()
    assert box["width"] > box["height"]  # A long paragraph must not squeeze it to one letter.
    paragraph.get_by_role("button").click()
    assert page.evaluate("getSelection().toString()").startswith("We found visual topics in 36")
    expect(page.locator("pre")).to_contain_text("pictopics fit IMAGES --topics 5 --words 20")
    assert "/" not in page.locator("pre").inner_text()
