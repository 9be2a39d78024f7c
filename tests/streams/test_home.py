import os
import stat

import pytest


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_in_a_folder_that_is_open_to_all_errata_keeps_its_own_files_private(cli, jsonl, tmp_path):
    folder = tmp_path / "home"
    (folder / "snapshots").mkdir(parents=True)
    (folder / "notes.txt").touch()
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)
    cli("run", jsonl([{"agent": "a", "action_type": "shell", "input": {"command": "ls"}}]))

    open_to_all = {path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & stat.S_IRWXO}
    assert open_to_all == {"home", "notes.txt"}
    assert (folder / "log.sqlite").stat().st_size
