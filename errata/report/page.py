"""The report as one HTML page that needs nothing else: no script, font or image."""

from itertools import groupby
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from errata.report.document import Card, Document, Plot, prose, tone
from errata.schemas.printable import printable


def render_page(document: Document, *, in_console: bool = False) -> str:
    """`in_console` adds a link back to it."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"tone": tone, "prose": prose, "runs": _runs, "kind": _kind}
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    page = template.render(document=document, in_console=in_console)
    # In ASCII, so that it survives any shell's redirection.
    return printable(page).encode("ascii", "xmlcharrefreplace").decode()


def _kind(block: object) -> str:
    return type(block).__name__


def _runs(blocks: list[object]) -> list[tuple[bool, list[object]]]:
    """Neighbouring plots and cards share a grid."""
    return [(in_grid, list(run)) for in_grid, run in groupby(blocks, lambda b: isinstance(b, Card | Plot))]
