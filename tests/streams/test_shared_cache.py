import subprocess
import sys

import pytest

from tests.support.builders import action

READERS = """
import sys, threading
from pathlib import Path
from errata.streams.database import Database, share_one_cache

def resident_mb():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) // 1024

def read():
    database.rows("SELECT sum(length(CAST(value AS TEXT))) FROM records")
    has_read.release()
    threading.Event().wait()

share_one_cache()
database, has_read, before = Database(Path(sys.argv[1]), durable=True), threading.Semaphore(0), resident_mb()
for _ in range(12):
    threading.Thread(target=read, daemon=True).start()
    has_read.acquire()
print(resident_mb() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's /proc")
def test_twelve_threads_that_read_a_log_of_20_mb_do_not_each_keep_it(home):
    home.log.append([action(input="x" * 3000) for _ in range(5000)])
    home.close()
    grown_mb = subprocess.check_output([sys.executable, "-c", READERS, home.folder / "log.sqlite"])
    assert int(grown_mb) < 100
