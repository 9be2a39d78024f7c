import pytest

from errata.schemas.errors import ErrataError
from errata.schemas.events.actions import Action
from tests.support.builders import action


@pytest.mark.parametrize("sound_share", [0, 0.5])
def test_a_damaged_mirror_is_rebuilt_from_kafka(kafka_home, sound_share):
    actions = kafka_home.append([action(output="x" * 500) for _ in range(300)])
    path = kafka_home.store.database.path
    kafka_home.close()
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * sound_share)].ljust(len(data), b"\xff"))

    if sound_share:  # it opens, and the damage shows only later
        with pytest.raises(ErrataError, match="Run the command again"):
            kafka_home.store.events(Action)
        kafka_home.close()
    kafka_home.sync()
    assert kafka_home.store.events(Action) == actions


def test_a_damaged_embedded_log_is_never_discarded(home):
    home.append([action()])
    home.close()
    (home.folder / "log.sqlite").write_bytes(b"\xff" * 9000)
    for _ in range(2):
        with pytest.raises(ErrataError, match="Restore it from a backup"):
            home.append([action()])
    assert (home.folder / "log.sqlite").read_bytes() == b"\xff" * 9000
