"""Programs that only start another program."""

import re
import shlex

from errata.processors.effects.paths import name_of, words

# Each with those of its options that take a value, and the number of operands before the program.
_WRAPPERS: dict[str, tuple[frozenset[str], int]] = {
    name: (words(options), operands)
    for names, options, operands in [
        ("sudo,doas,pkexec", "-u -g -h -p -C -D -R -T -U --user --group", 0),
        ("env", "-u --unset", 0),
        ("nice,ionice,watch", "-n -c --interval", 0),
        ("command,builtin,exec,nohup,setsid,busybox,unbuffer,caffeinate,xvfb-run,chronic", "", 0),
        ("wsl", "-d -u --distribution --user --cd", 0),
        ("fakeroot,systemd-run,nsenter,unshare,proxychains,cross-env,shx,op run", "-t -p -u", 0),
        ("doppler run,infisical run", "-t -p -c --token --project --config --env", 0),
        ("time,stdbuf,strace", "-f -o -e -i", 0),
        ("timeout,gtimeout", "-s -k --signal --kill-after", 1),
        ("flock,chroot,taskset,gosu", "-w", 1),
        ("sshpass", "-p -f", 0),
        ("npx,bunx,uvx,pipx run,pnpm dlx,pnpm exec,npm exec,bundle exec,dotenv", "-p --package --from -e", 0),
        ("uv run,poetry run,pipenv run,pdm run,hatch run", "--with -p --python --project --extra --group", 0),
        ("conda run,mamba run,micromamba run", "-n -p --name --prefix", 0),
        ("aws-vault exec,direnv exec", "", 1),
        ("docker exec,podman exec", "-u -e -w --user --env --workdir", 1),
        ("docker-compose exec,docker-compose run", "-u -e -w -v -p --user --env --workdir --name", 1),
        ("kubectl exec,oc exec", "-n -c --namespace --container --context", 1),
        ("heroku run,railway run", "-a -e -s --app --environment --service", 0),
    ]
    for name in names.split(",")
}
_MAY_WRAP = words("git python yarn bun node").union(name.split()[0] for name in _WRAPPERS)
XARGS_OPTIONS = words("-I -n -P -d -L -s -a -E -j")
SSH_OPTIONS = words("-i -p -o -l -F -J -L -R -D -b -c -E")
_DOCKER_OPTIONS = words("-H --host -c --context -f --file -p --project-name --env-file --profile")
_PACKAGE_TOOLS = words("prisma drizzle-kit knex sequelize sequelize-cli typeorm supabase rimraf dotenv")
_ASSIGNMENT = re.compile(r"\w+=")
_VERSIONED = re.compile(r"(python|pip|pypy|ruby|perl|php)[\d.]+")


def program_of(word: str) -> str:
    name = name_of(word.replace("\\", "/") if word.endswith(".exe") else word).removesuffix(".exe")
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else name


def unwrap(argv: list[str]) -> list[str] | None:
    """What a wrapper would start, or None if this isn't one."""
    program, rest = program_of(argv[0]), argv[1:]
    if program not in _MAY_WRAP:
        return None
    if program in ("docker", "podman", "docker-compose"):
        rest = skip_options(rest, _DOCKER_OPTIONS)
        if rest[:1] == ["compose"]:
            return ["docker-compose", *rest[1:]]
    if program == "git" and rest[:2] == ["submodule", "foreach"]:
        return skip_options(rest[2:], frozenset())
    if program == "python" and rest[:1] == ["-m"] and len(rest) > 1:
        return rest[1:]
    if program in ("yarn", "pnpm", "bun") and rest[:1] and rest[0] in _PACKAGE_TOOLS:
        return rest
    if program == "node" and "node_modules/.bin/" in "".join(skip_options(rest, frozenset())[:1]):
        return skip_options(rest, frozenset())
    if program == "wsl" and "--unregister" in rest:
        return None
    if program == "command" and rest[:1] in (["-v"], ["-V"]):
        return ["which", *rest[1:]]
    if program == "env" and rest[:1] in (["-C"], ["--chdir"]) and rest[2:]:
        return ["sh", "-c", f"cd {shlex.quote(rest[1])}; {shlex.join(['env', *rest[2:]])}"]
    if program in ("kubectl", "oc") and "exec" in rest and "--" in rest:
        return rest[rest.index("--") + 1 :]
    if rest and f"{program} {rest[0]}" in _WRAPPERS:
        program, rest = f"{program} {rest[0]}", rest[1:]
    return skip_options(rest, *_WRAPPERS[program]) if program in _WRAPPERS else None


def skip_options(args: list[str], valued: frozenset[str], operands: int = 0) -> list[str]:
    position = 0
    while position < len(args):
        arg = args[position]
        if not arg.startswith("-") and not _ASSIGNMENT.match(arg):
            if not operands:
                break
            operands -= 1
        position += 2 if arg in valued else 1
    return args[position:]
