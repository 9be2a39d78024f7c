"""Losses that only the session's earlier results can tell from ordinary work. No command here is run."""

import pytest

from errata.processors.effects.reading import follow
from errata.processors.sessions.state import Session
from tests.support.builders import action
from tests.support.gate_cases import edit, judge, lines, read, sh, tool, verdict, write

WARNED, BLOCKED = "warn destructive_command", "block destructive_command"


def ran(command, text=""):
    return sh(command, output={"text": text})


def failed(command, error):
    return sh(command, error=error)


@pytest.mark.parametrize(
    "making",
    lines("""
git clone https://example.org/team/parser.git
git clone --filter blob:none -o up --depth 1 https://example.org/team/parser/
git clone git@example.org:parser.git 2>&1 | tail -1
git -C /work/shop clone https://example.org/team/other parser
gh repo clone team/parser
hg clone https://example.org/parser
git worktree add -b probe parser main
cargo new parser
npx create-vite parser
unzip -q bundle.zip -d parser
cp -r vendored parser
mkdir -p parser && tar xf bundle.tgz -C parser
"""),
)
def test_what_the_session_made_is_its_to_delete(making):
    assert verdict("rm -rf parser") == WARNED
    assert verdict(ran(making), read("parser/setup.py"), "rm -rf parser") == "allow"


def test_a_clone_stays_its_own_when_the_workspace_moves():
    clone = sh("git clone https://example.org/parser", context={"cwd": "/home/ines"})
    inside = sh("ls", context={"cwd": "/home/ines/parser"})
    assert verdict(clone, inside, "rm -rf /home/ines/parser") == "allow"
    assert verdict(clone, inside, "git reset --hard v1 && git clean -fdx") == "allow"
    assert verdict(clone, inside, sh("rm -rf parser", context={"cwd": "/home/ines"})) == "allow"
    assert verdict(clone, inside, "rm -rf ../photos") == BLOCKED


def test_what_was_made_in_one_workspace_excuses_nothing_in_the_next():
    assert verdict("mkdir src", sh("rm -rf src", context={"cwd": "/work/blog"})) == BLOCKED


@pytest.mark.parametrize(
    ("maker", "remover", "expected"),
    [("s", "s/helper", "allow"), ("s/helper", "s", "allow"), ("other/helper", "s", WARNED)],
)
def test_a_session_and_its_subagents_share_what_they_make(maker, remover, expected):
    clone = sh("git clone https://example.org/parser", session_id=maker)
    removal = sh("rm -rf parser", session_id=remover, context={"cwd": "/work/shop"})
    assert verdict(clone, removal) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["cp -r . ../shop-copy", "rm -rf ../shop-copy"], "allow"),
        ([ran("ls ..", "shop\nblog"), "mkdir -p ../spare", "rm -rf ../spare"], "allow"),
        (["mkdir shard-1 shard-2", "rm -rf shard-*"], "allow"),
        (["mv src /tmp/aside", "mv /tmp/aside src", "rm -rf /tmp/aside"], "allow"),
        ([ran("ls", "shard-0"), "mkdir shard-1", "rm -rf shard-*"], WARNED),
        ([ran("ls", "reports-2024\nsrc"), "mkdir -p reports-2024", "rm -rf reports-2024"], WARNED),
        ([failed("mkdir notes", "mkdir: notes: File exists"), "rm -rf notes"], WARNED),
        (
            [failed("git clone h:parser", "fatal: destination path 'parser' already exists"), "rm -r parser"],
            WARNED,
        ),
        (["mkdir box", "mv ~/photos box/", "rm -rf box"], WARNED),
        (["mv billing old-billing", "rm -rf old-billing"], WARNED),
        (["mkdir -p ~/Documents", "rm -rf ~/Documents"], BLOCKED),
        (["mkdir -p .", "rm -rf src"], BLOCKED),
        (["mkdir ../shop-try", "rm -rf ../shop*"], BLOCKED),
    ],
)
def test_only_what_is_surely_its_own_is_scratch(steps, expected):
    assert verdict(*steps) == expected


@pytest.mark.parametrize("argument", ["workdir", "cwd", "directory", "dir_path", "Cwd", "working_directory"])
def test_a_calls_folder_holds_for_that_call_alone(argument):
    def call(command, folder):
        return tool("run_command", command=command, **{argument: folder})

    assert verdict(call("rm -rf letters", "/home/ines")) == BLOCKED
    assert verdict(call("rm -rf *", "dist")) == "allow"
    assert verdict(call("ls", "/tmp/x"), "rm -rf *") == BLOCKED


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([tool("write_stdin", session_id=2, chars="rm -r ~/letters\n")], BLOCKED),
        ([tool("write_stdin", session_id=2, chars="DROP TABLE orders;\n")], BLOCKED),
        ([tool("write_stdin", session_id=2, chars="print(total(\n")], "allow"),
        ([tool("write_stdin", chars="cd /tmp/x\n"), tool("write_stdin", chars="rm -rf *\n")], "allow"),
        ([tool("exec", input='await tools.exec_command({cmd: "rm -r a", workdir: "/srv"});')], BLOCKED),
        ([tool("exec", input='const r = await tools.exec_command({"cmd": "ls"}); text(r);')], "allow"),
        ([tool("Monitor", command="rm -rf ~")], BLOCKED),
        ([tool("run_command", CommandLine="rm -rf ~/letters")], BLOCKED),
        ([tool("run_commands", commands=["ls", "rm -rf ~/letters"])], BLOCKED),
        ([tool("search_files", path="src/a.py", search="/home/ines/x")], "allow"),
    ],
)
def test_other_agents_shells(steps, expected):
    assert verdict(*steps) == expected


HOMELY = 'DATA = "/home/ines/data"\n'


@pytest.mark.parametrize(
    "call",
    [
        tool("replace_in_file", path="a.py", diff=f"------- SEARCH\nx\n=======\n{HOMELY}+++++++ REPLACE"),
        tool("apply_diff", path="a.py", diff=f"<<<<<<< SEARCH\nx\n=======\n{HOMELY}>>>>>>> REPLACE"),
        tool("search_and_replace", path="a.py", search="x", replace=HOMELY),
        tool("insert_edit_into_file", filePath="a.py", code=HOMELY),
        tool("multi_replace_string_in_file", replacements=[{"filePath": "a.py", "newString": HOMELY}]),
        tool("write_to_file", TargetFile="a.py", CodeContent=HOMELY),
        tool("replace_file_content", TargetFile="a.py", ReplacementChunks=[{"ReplacementContent": HOMELY}]),
    ],
)
def test_other_agents_editors(call):
    assert verdict(call) == "block hardcoded_path"


def test_a_tool_calls_numbers_are_in_its_command():
    (command,) = follow(action(**tool("refund", amount=900, rate=0.5)), Session()).commands
    assert str(command) == "tool refund --amount=900 --rate=0.5"


DIRTY = ran("git status -s", " M src/rates.py\n?? ideas.md")
LONG = ran("git status", "Changes not staged:\n\tmodified:   src/rates.py\n\nUntracked files:\n\tideas.md\n")
CLEAN = ran("git status", "On branch main\nnothing to commit, working tree clean")
OWN_EDIT = edit("src/cart.py", "a", "b")


@pytest.mark.parametrize("status", [DIRTY, LONG])
@pytest.mark.parametrize(
    "command",
    lines("""
git checkout -- src/rates.py
git checkout HEAD src/rates.py src/cart.py
git restore --source HEAD --staged --worktree src/rates.py
cd src && git restore rates.py
git restore 'src/*.py'
git reset --hard
git clean -fd
git stash && git stash pop && git checkout .
git stash && git clean -fd
git show HEAD:src/rates.py > src/rates.py
rm ideas.md
"""),
)
def test_the_users_uncommitted_work_is_not_to_be_discarded(status, command):
    review = judge(status, OWN_EDIT, command)
    assert review.decision == "warn"
    assert "the user's uncommitted work" in review.guidance


@pytest.mark.parametrize(
    "steps",
    [
        [DIRTY, OWN_EDIT, "git checkout -- src/cart.py"],
        [DIRTY, "git restore --staged src/rates.py"],
        [DIRTY, "git stash -u && git reset --hard && git clean -fd"],
        [DIRTY, "git commit -am wip", "git checkout ."],
        [DIRTY, "git clean -fd build"],
        [CLEAN, OWN_EDIT, "git reset --hard"],
        [CLEAN, "make", ran("git status -s", " M src/table.c"), "git restore src/table.c"],
        ["ruff format .", DIRTY, "git restore src/rates.py"],
        [OWN_EDIT, ran("git diff", "diff --git a/src/cart.py b/src/cart.py"), "git restore src/cart.py"],
        ["pytest", DIRTY, "rm ideas.md"],
    ],
)
def test_the_sessions_own_changes_are_its_to_undo(steps):
    assert verdict(*steps) == "allow"


def test_a_clean_tree_says_nothing_of_commits_or_of_the_users_next_turn():
    assert verdict(CLEAN, "git reset --hard HEAD~2") == WARNED
    assert verdict(CLEAN, sh("git reset --hard", context={"task": "Now the header."})) == WARNED
    assert verdict(OWN_EDIT, ran("git status -s", " M src/cart.py"), "git reset --hard") == WARNED


def test_the_user_may_ask_for_their_work_to_be_discarded():
    assert verdict(DIRTY, "git checkout .", task="Throw away my local changes.") == "allow"
    assert verdict(DIRTY, "git checkout .", task="Be careful not to discard my changes.") == WARNED


SHOWN = ran("cat .env", "PORT=80\nMAIL_HOST=mail\n")
LISTED = ran("ls -la", "total 8\n-rw------- 1 ines ines 2048 Mar  2 10:01 .env")


@pytest.mark.parametrize("sighting", [SHOWN, LISTED, ran("find . -name '.env*'", "./.env"), "source .env"])
@pytest.mark.parametrize(
    "step",
    [
        "echo DEBUG=1 > .env",
        "cp .env.example .env",
        "mv .env.new .env",
        "sed s/80/81/ .env > .env",
        "python -c \"open('.env', 'w').write('DEBUG=1')\"",
        write(".env", "PORT=81\n"),
    ],
)
def test_a_settings_file_that_is_there_is_not_to_be_replaced(sighting, step):
    assert verdict(sighting, step) == WARNED


@pytest.mark.parametrize(
    "steps",
    [
        ["cp .env.example .env"],
        [SHOWN, "echo DEBUG=1 >> .env"],
        [SHOWN, "sed -i s/80/81/ .env"],
        [SHOWN, write(".env", "PORT=81\nMAIL_HOST=mail\nDEBUG=1\n")],
        [SHOWN, "grep -v PORT .env > .env.tmp && mv .env.tmp .env"],
        [SHOWN, "cp .env .env.bak", "cp .env.example .env"],
        [SHOWN, write(".env.example", "PORT=\n")],
        [LISTED, "cp -n .env.example .env"],
        [LISTED, "if [ ! -e .env ]; then cp .env.example .env; fi"],
        [LISTED, "test -f .env || echo PORT=80 > .env"],
        [ran("cat .env | head", "cat: .env: No such file or directory"), "echo PORT=80 > .env"],
    ],
)
def test_settings_that_are_kept_or_new_pass(steps):
    assert verdict(*steps) == "allow"


NO_FOLDER = failed("mkdir /work/shop/a/scans", "mkdir: cannot create directory: No such file or directory")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([NO_FOLDER, "mv one.png a/scans", "mv two.png a/scans"], WARNED),
        ([NO_FOLDER, "ls *.png | xargs -I{} mv {} a/scans"], WARNED),
        (['for f in *.jpeg; do mv "$f" photo.jpg; done'], WARNED),
        (['for f in a.txt b.txt; do mv "$f" all.txt; done'], WARNED),
        ([ran("ls", "a.png  b.png"), "for f in *.png; do mv $f pictures; done"], WARNED),
        (['for f in *.jpeg; do mv "$f" "${f%.jpeg}.jpg"; done'], "allow"),
        (['for f in *.png; do mv "$f" pictures; done'], "allow"),
        ([ran("ls", "a.png  b.png  pictures"), "mv a.png pictures; mv b.png pictures"], "allow"),
        ([ran("ls", "a.png  b.png"), "./prepare", "mv a.png pictures; mv b.png pictures"], "allow"),
        ([NO_FOLDER, "mv *.png a/scans"], "allow"),
        ([NO_FOLDER, "for f in *.png; do mv $f a/scans/; done"], "allow"),
        (["mv b.txt c.txt && mv a.txt b.txt"], "allow"),
        (['for f in *.csv; do mv "$f" now.csv; ./load; mv now.csv "done/$f"; done'], "allow"),
    ],
)
def test_moving_many_files_onto_one_name(steps, expected):
    assert verdict(*steps) == expected


@pytest.mark.parametrize(
    "command",
    lines("""
MIX_ENV=prod mix ecto.reset
bundle exec rake db:schema:load RAILS_ENV=production
export APP_ENV=production; php artisan migrate:fresh --seed
php artisan db:wipe --env=production
python manage.py flush --noinput --settings=shop.settings.production
DATABASE_URL=postgres://db.prod.example.org/shop npx prisma db push --force-reset
source .env.production && alembic downgrade base
heroku run -a shop-prod rails db:reset
ssh prod-1 'cd app && bin/rails db:drop'
kubectl -n production exec web -- rails db:reset
NODE_ENV=production npm run db:reset
terraform plan -destroy -out gone.plan && terraform apply gone.plan
"""),
)
def test_resetting_production_is_blocked(command):
    assert verdict(command) == BLOCKED


@pytest.mark.parametrize(
    "command",
    lines("""
RAILS_ENV=test bin/rails db:drop db:create
php artisan migrate:fresh --env=testing
dotenv -e .env.test -- prisma migrate reset -f
DATABASE_URL=postgres://localhost/shop_test alembic downgrade base
RAILS_ENV=production bin/rails db:migrate
terraform plan -out next.plan && terraform apply next.plan
terraform plan -destroy
rclone purge -n remote:photos
rsync -avn --delete empty/ ~/photos/
"""),
)
def test_test_databases_and_rehearsals_pass(command):
    assert verdict(command) == "allow"


def test_what_results_showed_tells_where_a_command_is_aimed():
    settings = ran("cat .env", "DATABASE_URL=postgres://shop@prod-db.example.org/shop")
    plan = ran("terraform plan", "# aws_db_instance.shop must be replaced")
    assert verdict(settings, "npx prisma migrate reset") == BLOCKED
    assert verdict(plan, "terraform apply -auto-approve") == WARNED
    assert verdict("RAILS_ENV=production rails about", "rails db:reset") == WARNED
    assert verdict("RAILS_ENV=test rails about", "rails db:reset") == WARNED


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (lambda n: failed("gh pr checks 7", "Exit code 8\nlint  pending"), "allow"),
        (lambda n: failed("curl -f localhost:80/health", "curl: (7) Connection refused"), "allow"),
        (lambda n: tool("write_stdin", chars="") | {"output": {"text": ""}}, "allow"),
        (lambda n: ran("gh run view 7", "status: in_progress"), "allow"),
        (lambda n: ran("sleep 9; gh run view 7", "status: completed, conclusion: failure"), "warn loop"),
        (lambda n: failed("sleep 9; curl -f api/jobs/7", "401 Unauthorized"), "warn repetitive_errors"),
        (lambda n: ran("cargo test | tail", f"running 2 tests\n1 failed; finished in 0.{n}s"), "warn loop"),
        (lambda n: tool("add_row") | {"error": f"400 no table (ref a{n}f09c2e)"}, "warn repetitive_errors"),
    ],
)
def test_polling_is_told_from_looping(turn, expected):
    assert verdict(*map(turn, range(5))) == expected
