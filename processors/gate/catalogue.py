"""The rules, described for people: the source of `errata rules` and of the manual's page."""

from collections.abc import Sequence

from errata.processors.gate.detector import Detector
from errata.processors.gate.detectors import RULES
from errata.schemas.settings.gate import GateSettings


def rule_rows(settings: GateSettings, extra_detectors: Sequence[Detector] = ()) -> list[dict[str, str]]:
    """`does` is what a rule does under these settings."""

    def does(name: str, default: str) -> str:
        if name in settings.disabled:
            return "off"
        if name in settings.risks:
            return "block" if settings.risks[name] >= settings.block_at else "warn"
        return default

    built_in = [(r.name, r.group, does(r.name, r.default), r.example, r.meaning, r.spares) for r in RULES]
    installed = [
        (d.name, "installed", does(d.name, ""), "", (d.__doc__ or "").strip(), "") for d in extra_detectors
    ]
    columns = ("rule", "group", "does", "example", "meaning", "spares")
    return [dict(zip(columns, row, strict=True)) for row in built_in + installed]


def as_markdown(rows: list[dict[str, str]]) -> str:
    return "\n".join(
        f"### `{row['rule']}`\n\n{row['meaning']}\n\n- **Group:** {row['group']}."
        f" **Default:** {row['does']}.\n"
        f"- **Example:** {row['example']}\n- **Leaves alone:** {row['spares']}\n"
        for row in rows
    )


if __name__ == "__main__":
    print(as_markdown(rule_rows(GateSettings())), end="")
