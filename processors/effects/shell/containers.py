"""What `docker run` does to the folders that it mounts. The rest of a container is thrown away with it."""

import re

from errata.processors.effects import Command
from errata.processors.effects.paths import is_within, words
from errata.processors.effects.shell.wrappers import skip_options

_VALUED = words(
    "-v --volume --mount -e --env --env-file -w --workdir -u --user -p --publish --name --network"
    " --platform --entrypoint --gpus -m --memory --cpus -l --label"
)
_MOUNT = re.compile(r"([/~.$][^:]*):(/[^:]*)(?::rw)?")
_PATH = re.compile(r"""(?<![^\s"'=>])/[^\s"';&|]*""")
MAX_MOUNTS = 20


def as_on_host(command: Command) -> list[str]:
    """The container's command with its paths in the host's terms, or nothing if it has no mount."""
    volumes = command.values("-v", "--volume")[:MAX_MOUNTS]
    mounts = [(mount[2].rstrip("/"), mount[1]) for volume in volumes if (mount := _MOUNT.fullmatch(volume))]

    def on_host(path: re.Match[str]) -> str:
        for inside, outside in sorted(mounts, reverse=True):
            if is_within(path[0], inside):
                return outside + path[0][len(inside) :]
        return f"/tmp/container{path[0]}"

    argv = skip_options(list(command.args[1:]), _VALUED)[1:]
    if not mounts or not argv:
        return []
    folder = next(iter(command.values("-w", "--workdir")), "/")
    return ["env", "-C", *(_PATH.sub(on_host, arg) for arg in [folder, *argv])]
