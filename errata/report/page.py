"""The report as one HTML page that needs nothing else: no script, font or link."""

from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from errata.cli.output import printable
from errata.report.document import Card, Document, Plot, tone


def render_page(document: Document) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"tone": tone, "with_code": _with_code, "runs": _runs, "kind": _kind}
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    # In ASCII, so that it survives any shell's redirection.
    return printable(template.render(document=document)).encode("ascii", "xmlcharrefreplace").decode()


def _with_code(text: str) -> Markup:
    """Escape the text, and set what stands in backticks as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if odd % 2 else part for odd, part in parts)


def _kind(block: object) -> str:
    return type(block).__name__


def _runs(blocks: list[object]) -> list[tuple[bool, list[object]]]:
    """Neighbouring plots and cards share a grid."""
    return [(in_grid, list(run)) for in_grid, run in groupby(blocks, lambda b: isinstance(b, Card | Plot))]
