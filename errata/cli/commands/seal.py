"""Seal the log up to now, or check that nothing sealed was changed.

The seal is printed on one line. Keep it where whoever can write to the data folder can't: only then does
a check prove anything against them. `errata serve` and `errata run` seal by themselves.
"""

from argparse import ArgumentParser, Namespace

from errata.cli.context import open_home
from errata.cli.output import ProgressLine, say
from errata.schemas.errors import ErrataError
from errata.schemas.person import person
from errata.schemas.printable import printable
from errata.streams.home import Home
from errata.streams.seals.chain import Chain
from errata.streams.seals.check import check
from errata.streams.seals.seal import Seal, last_seal
from errata.streams.seals.sealing import begin_anew, seal

_NO_SEAL = object()


def configure(parser: ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check",
        nargs="?",
        const=_NO_SEAL,
        metavar="SEAL",
        help="exit 1, naming the place, if a sealed event was changed, or if the log doesn't reach SEAL",
    )
    mode.add_argument(
        "--anew",
        action="store_true",
        help="give up on a broken chain and seal the log as it stands; older seals then fail",
    )


def run(args: Namespace) -> int:
    given = Seal.parse(args.check) if isinstance(args.check, str) else None
    with open_home(args) as home:
        if not (home.on_kafka or given or last_seal(home) or (home.folder / "log.sqlite").exists()):
            raise ErrataError(f"There is no log in {home.folder}. Name the data folder with --home.")
        if args.check is not None:
            return _check(home, given)
        if args.anew:
            _begin_anew(home)
        head = seal(home, ProgressLine())
        print(head)
        if not (last_seal(home) or head).is_on(Chain(home)):
            say("The log doesn't reach the seal that was made before this one. Run `errata seal --check`.")
    return 0


def _check(home: Home, given: Seal | None) -> int:
    from errata.operations.seals import note_check

    report = check(home, given, ProgressLine(), indexes=True)
    if not given:  # a seal of another log must not raise the alert
        note_check(home, report)
    if report.breaks:
        print(f"BROKEN. Breaks: {report.breaks:,}.", *map(printable, report.listed), sep="\n")
        say(
            "Keep a copy of the data folder as evidence. Then restore a backup that passes this check, "
            "or accept the log as it stands with `errata seal --anew`. "
            "A backup brings back whoever was forgotten since it was made, so forget them again."
        )
        return 1
    print(printable(("Intact. " if report.head.number else "") + report.summary()))
    if given:
        print(f"The log reaches the seal that you gave, number {given.number}.")
    elif report.head.number:
        say(
            "Whoever can rewrite the folder can rewrite its seals. Only a seal kept elsewhere rules that out."
        )
    return 0


def _begin_anew(home: Home) -> None:
    from errata.operations.seals import note_check

    if not check(home, progress=ProgressLine()).breaks:
        raise ErrataError("The chain is not broken, so it is kept. `errata seal` adds to it.")
    begin_anew(home, person())
    note_check(home, left := check(home))
    for text in left.listed:
        say(f"This is still wrong: {text}")
