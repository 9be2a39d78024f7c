import pytest
import yaml

from errata.schemas.errors import BadMessage
from errata.schemas.typed_settings import settings_text, share_as_written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_pasted_from_a_page(encoding):
    pasted = "```yaml\r\nlog:\r\n\xa0\xa0name:\xa0a\xa0b\r\n```\r\n".encode(encoding)
    assert yaml.safe_load(settings_text(pasted)) == {"log": {"name": "a\xa0b"}}


def test_another_encoding_is_named_with_its_line():
    with pytest.raises(BadMessage, match="line 2 is not UTF-8"):
        settings_text("a: 1\n# é".encode("cp1252"))


def test_shares():
    assert [share_as_written(written) for written in ("80%", "0,8", 0.8)] == [0.8] * 3
    with pytest.raises(ValueError, match="with its sign"):
        share_as_written("80")
