"""The whole account of a fit's methods, for the page and for a file."""

from collections.abc import Mapping
from typing import Any

from pictopics.core.view import TopicView
from pictopics.report.methods.command import notes_on_command, repeating_command
from pictopics.report.methods.paragraphs import of_refits, of_shares, of_the_fit
from pictopics.report.methods.references import cited_in


def methods(view: TopicView, paths: Mapping[str, list[str]] | None = None) -> dict[str, Any]:
    """`paths` fills in the command's placeholders. A page, which gets shared, has none."""
    paragraphs = {"fit": of_the_fit(view), "shares": of_shares(view), "refits": of_refits(view)}
    return paragraphs | {
        "references": cited_in(" ".join(paragraphs.values())),
        "command": repeating_command(view.state, paths or {}),
        "notes": " ".join(notes_on_command(view, paths or {})),
    }


def as_markdown(parts: Mapping[str, Any]) -> str:
    """Each paragraph is one line, so that it pastes into a word processor as a paragraph."""
    blocks = [
        *("# Methods", parts["fit"]),
        *("## If you report results of `shares`", parts["shares"]),
        *("If you used `--refits N`, add:", parts["refits"]),
        *("## References", *parts["references"]),
        *("## To repeat the fit", f"```sh\n{parts['command']}\n```", parts["notes"]),
    ]
    return "\n\n".join(blocks) + "\n"
