"""Stands in for `vllm serve MODEL --host HOST --port PORT`, with a child process as vLLM has.

It notes each start in the file that NOTES names. The model `broken` fails, and `slow` never loads.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.judge_server import ModelServer

if __name__ == "__main__":
    model, _, _, _, port, *arguments = sys.argv[1:]
    engine = subprocess.Popen(["sleep", "600"])
    with Path(os.environ["NOTES"]).open("a") as notes:
        print(json.dumps({"model": model, "pids": [os.getpid(), engine.pid], "args": arguments}), file=notes)
    if model == "broken":
        sys.exit("loading\nValueError: not enough GPU memory\nshutting down")
    if model != "slow":
        ModelServer(model=model, port=int(port))
    threading.Event().wait()
