"""Renders Markdown with GitHub's own parser, raw HTML allowed, to see what it would become."""

import re

import cmarkgfm
from cmarkgfm.cmark import Options


def assert_inert(markdown: str) -> None:
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    tags = set(re.findall(r"<(\w+)", html))
    assert "attacked" in html
    assert not tags & {"a", "img", "script", "b", "h1"}, f"{tags}\n{html}"
    assert html.count("<details") == html.count("</details"), html
