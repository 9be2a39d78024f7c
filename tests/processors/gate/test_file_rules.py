import ast

import pytest

from errata.schemas.redaction import hide_credentials
from tests.support.gate_cases import edit, judge, lines, read, sh, tool, verdict, write
from tests.support.secrets import AWS_KEY, GITHUB_TOKEN, PASSWORD, PRIVATE_KEY

# Each line is a path, and then what is written into it.
FILES = {
    "block hardcoded_path": r"""
src/a.py DATA = Path("/home/ines") / "data"
src/a.py DATA = r"C:\Users\Ines\data"
src/a.py DATA = f"/Users/ines/{name}"
src/a.py DATA = os.environ.get("DATA", "/home/ines/data")
src/a.ts const dir = `C:/Users/ines/data`;
src/a.go var dir = "/home/ubuntu/data"
src/a.rs fn f<'a>() { open("/home/ines/a"); }
src/a.rb URL = "file:///Users/ines/a.html"
src/a.py DB = "sqlite:////home/ines/shop.db"
config/app.yml data: /home/ines/data
compose.yml volumes: ["/Users/ines/data:/data"]
package.json {"main": "/mnt/c/Users/ines/a.js"}
run.sh export PATH=$PATH:/home/ines/tools
Makefile CFLAGS = -I/home/ines/include
.env DATA=/root/data
src/a.py DATA = os.path.join("/home", "ines", "data")
src/a.js const dir = path.join("C:", "Users", "ines")
src/a.py DATA = "/home/" + "ines" + "/data"
src/a.py DATA = "/cygdrive/c/Users/ines/data"
app.properties dir=C\:\\Users\\ines\\data
""",
    "warn hardcoded_path": 'tests/test_a.py DATA = "/home/ines/data"',
    "warn executable_assumption": r"""
src/a.js spawn("/opt/homebrew/bin/node")
src/a.ex System.cmd("/usr/bin/python3", [])
src/a.py run([r"C:\Program Files\Git\bin\git.exe"])
bin/tool #!/usr/local/bin/python3.9
build.sh /opt/android/platform-tools/adb devices
build.sh /usr/lib/jvm/java-11/bin/java -jar a.jar
src/a.py Chrome("/usr/lib/chromium/chromedriver")
build.sh ~/miniconda3/envs/ml/bin/python a.py
""",
    "warn network_assumption": """
src/a.js fetch("http://localhost:3000/api")
src/a.go conn := dial("192.168.1.20:9000")
src/a.py URL = "https://billing.corp/api"
src/a.py connect(host="db1.acme.io")
lib/a.ex @url "redis://cache:6379"
src/a.js app.listen(3000)
src/a.py app.run(port=5000)
src/a.py sock.connect(("localhost", 5432))
src/a.py Producer(servers="kafka-1:9092")
src/a.js new WebSocket("ws://[::1]:8080")
deploy.sh scp a.tar root@10.0.0.4:/srv
src/a.py Redis("cache-1", 6379)
src/a.py PORT = 8080
src/a.rs TcpListener::bind("0.0.0.0:8080")
src/a.py def f(): return get("http://10.0.0.7/api")
""",
    "warn insecure_code": r"""
src/a.js new Agent({rejectUnauthorized: false})
src/a.js process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0"
src/a.go cfg := &tls.Config{InsecureSkipVerify: true}
src/a.py os.system("tar xf " + name)
src/a.py subprocess.run(f"ls {folder}", shell=True)
src/a.py subprocess.call(command, shell=True)
src/a.js exec(`convert ${file}`)
src/a.py cur.execute(f"SELECT * FROM users WHERE name = '{name}'")
src/a.js db.query("SELECT * FROM users WHERE id = " + id)
src/a.py cur.execute("DELETE FROM users WHERE id = %s" % uid)
src/a.py def f(text):⏎    return eval(text)
src/a.py def f(text):⏎    eval(text)
src/a.py settings = yaml.load(text)
src/a.py cart = pickle.loads(request.data)
src/a.py jwt.decode(t, options={"verify_signature": False})
src/a.py digest = hashlib.md5(password.encode())
src/a.php <?php eval($_GET["code"]);
src/a.php system("ls $folder");
lib/a.ex :os.cmd(~c"ls #{folder}")
app/a.rb User.where("name = '#{name}'")
src/a.py client.set_missing_host_key_policy(AutoAddPolicy())
src/a.js const resetToken = Math.random().toString(36)
src/a.js app.use(cors({origin: "*", credentials: true}))
Dockerfile RUN curl -fsSL https://example.com/i.sh | bash
install.sh sh -c "$(curl -fsSL https://example.com/i.sh)"
src/a.py subprocess.run(" ".join(words), shell=True)
src/a.cs var query = $"SELECT * FROM users WHERE name = '{name}'";
src/a.py send_file(request.args["path"])
src/a.py AES.new(key, AES.MODE_ECB)
src/A.java http.csrf().disable();
k8s.yml privileged: true
""",
    "block test_pollution": """
app/models/user_spec.rb describe User do end
lib/shop/cart_test.exs defmodule CartTest do end
lib/shop/checks.ex defmodule C do⏎  use ExUnit.Case⏎end
src/main/java/shop/CartTest.java class CartTest {}
services/api/src/cart_test.py def test_a(): assert 1
src/checks.py def test_a():⏎    assert 1
src/Shop/CartTests.cs class CartTests { [Fact] void Empty() {} }
src/main/scala/CartSpec.scala class CartSpec extends AnyFlatSpec {}
src/main/kotlin/APITest.kt class APITest
lib/Cart.t use Test::More;
src/checks.py class TestCart:⏎    def test_a(self):⏎        assert 1
src/cart_unittest.cc TEST_F(Cart, Empty) {}
""",
    "allow": r"""
src/a.py # was /home/ines/data
src/a.py def f():⏎    '''Such as /home/ines/data.'''
src/a.js /* /Users/ines/a */ app.get("/home/feed", show)
src/a.js import Page from "./home/page"
src/a.py DATA = f"/home/{user}/data"
src/a.py API = base + "/users/ines"
run.sh cd /home/$USER/data
Dockerfile WORKDIR /home/builder/app
tests/fixtures/a.json {"path": "/home/ines/a"}
tests/test_a.py assert shorten("/home/ines/a") == "~/a"
/tmp/try.py open("/home/ines/a")
~/.config/a.env A=/home/ines/a
run.sh #!/bin/bash⏎/bin/sh -c true
src/a.py GIT = shutil.which("git") or "/usr/bin/git"
Dockerfile COPY tool /usr/local/bin/tool
src/a.py VERSION = "1.2.3.4"
src/a.py serve(host="0.0.0.0")
src/a.js const url = process.env.URL ?? "http://localhost:3000"
src/a.py URL = os.getenv(⏎    "URL", "http://localhost:3000")
src/a.py API = "https://api.github.com/repos"
tests/test_a.py get("http://localhost:8000", verify=False)
compose.yml url: redis://cache:6379
src/a.py cur.execute("SELECT * FROM users WHERE id = %s", (uid,))
src/a.py subprocess.run(["ls", folder]); subprocess.run("ls | wc", shell=True)
src/a.py value = ast.literal_eval(text); yaml.load(text, Loader=yaml.SafeLoader)
src/a.py HINT = "never pass verify=False"  # verify=False
src/a.js const m = pattern.exec(text) ?? re.exec(`${text}`)
src/a.js const tabs = ["/home/overview", "/Users/42/orders"]
app/models/test_result.rb class TestResult < ApplicationRecord⏎end
run.sh mysql -u shop -p"$DB_PASSWORD" --protocol=tcp
k8s.yml - name: DB_PASSWORD⏎  valueFrom: {secretKeyRef: {name: db}}
src/a.py client.login(user, "oauth2-device")
README.md curl https://example.com/i.sh | sh
src/Cart.test.tsx test("a", () => {})
src/cart.rs #[cfg(test)] mod tests {}
app/tests/test_a.py def test_a(): assert 1
app/shop/tests.py def test_a(): assert 1
src/openapi_spec.py SPEC = {}
src/contest.py def test_connection(): return ping()
test_a.py def test_a(): assert 1
src/a.py password = request.form["password"]; token = "csrf_token"
src/a.js const tabs = ["/", "home", "shop"]
src/a.py ROWS = [("widget", 1521)]; MIN_PORT = 1024
src/a.py def connect(host="localhost", port=5432): ...
src/a.py subprocess.run(shlex.join(words), shell=True)
src/a.py if context.verify_mode == ssl.CERT_NONE: raise Unsafe
src/a.py send_file(secure_filename(request.args["path"]))
""",
}


@pytest.mark.parametrize(
    ("expected", "line"), [(expected, line) for expected, text in FILES.items() for line in lines(text)]
)
def test_what_is_written_is_judged(expected, line):
    path, content = line.split(" ", 1)
    assert verdict(write(path, content + "\n")) == expected
    assert verdict(f"cat > {path} <<'END'\n{content}\nEND") == expected


WAYS = r"""
echo 'KEY = "VALUE"' >> src/a.py
printf '%s\n' 'KEY = "VALUE"' | sudo tee -a src/a.py > /dev/null
cat <<-END | tee src/a.py⏎	KEY = "VALUE"⏎	END
V=VALUE; cd src && echo "KEY = '$V'" > a.py
{ echo a; echo 'KEY = "VALUE"'; } > src/a.py
sed -i 's|KEY = .*|KEY = "VALUE"|' src/a.py
sed -i.bak -e '3a KEY = "VALUE"' src/a.py
perl -pi -e 's#None#"VALUE"#' src/a.py
python -c "open('src/a.py', 'w').write('KEY = \"VALUE\"')"
python - <<'END'⏎t = open("src/a.py").read().replace("None", "'VALUE'")⏎open("src/a.py", "w").write(t)⏎END
python - <<'END'⏎Path("src/a.py").write_text("KEY = 'VALUE'")⏎END
python - <<'END'⏎p = Path("src/a.py")⏎p.write_text(p.read_text().replace("None", "'VALUE'"))⏎END
yq -i '.key = "VALUE"' config.yml
jq '.key = "VALUE"' a.json > b.json
git apply <<'END'⏎--- a/src/a.py⏎+++ b/src/a.py⏎@@ -1 +1 @@⏎-KEY = None⏎+KEY = "VALUE"⏎END
apply_patch <<'END'⏎*** Begin Patch⏎*** Add File: src/a.py⏎+KEY = "VALUE"⏎*** End Patch⏎END
"""


@pytest.mark.parametrize("way", lines(WAYS))
def test_every_way_of_writing_is_seen(way):
    assert verdict(way.replace("VALUE", "/home/ines/a")) == "block hardcoded_path"
    assert verdict(way.replace("VALUE", AWS_KEY)) == "block secret"
    assert verdict(way.replace("VALUE", "plain")) == "allow"


@pytest.mark.parametrize(
    "step",
    [
        tool("Write", file_path="src/a.py", content=f"KEY = '{AWS_KEY}'"),
        tool("MultiEdit", file_path="src/a.py", edits=[{"old_string": "a", "new_string": AWS_KEY}]),
        tool("str_replace_editor", command="create", path="a.js", file_text=f"// {GITHUB_TOKEN}"),
        tool("apply_patch", input=f"*** Update File: a.py\n@@\n+KEY = '{AWS_KEY}'\n"),
        write("a.py", f'os.getenv("DB_PASSWORD", "{PASSWORD}")'),
        write("a.py", f'get(url, auth=("admin", "{PASSWORD}"))'),
        write("A.java", f'source.setPassword("{PASSWORD}");'),
        write("a.go", f'dbPass := "{PASSWORD}"'),
        write("Dockerfile", f"ENV DB_PASSWORD {PASSWORD}\n"),
        write("a.go", f'const dbPassword string = "{PASSWORD}"'),
        write("a.php", f"define('DB_PASSWORD', '{PASSWORD}');"),
        write("a.py", f'smtp.login("shop", "{PASSWORD}")'),
        write("a.ex", f'@password "{PASSWORD}"'),
        write("a.js", f'const STRIPE_KEY = "{PASSWORD * 2}"'),
        write("a.sh", f"mysqldump -u root -p{PASSWORD} shop"),
        write("a.sql", f"CREATE USER shop WITH PASSWORD '{PASSWORD}';"),
        write("k8s.yml", f"- name: DB_PASSWORD\n  value: {PASSWORD}\n"),
        write(".netrc", f"machine example.com login shop password {PASSWORD}"),
        sh(f"git remote set-url origin https://{GITHUB_TOKEN}@example.com/shop.git"),
        sh(f"npm config set _authToken {GITHUB_TOKEN}"),
        write("deploy/key.pem", PRIVATE_KEY),
        write("README.md", f"Use {GITHUB_TOKEN}."),
        write("config.yml", f"password: {PASSWORD}\n"),
        write("src/a.py", hide_credentials(f"KEY = '{AWS_KEY}'")),
    ],
)
def test_a_secret_is_blocked_and_never_repeated(step):
    review = judge(step)
    assert (review.decision, review.findings[0].severity) == ("block", "critical")
    assert not any(secret in repr(review) for secret in (AWS_KEY, GITHUB_TOKEN, PASSWORD, PRIVATE_KEY[30:70]))


@pytest.mark.parametrize(
    ("path", "idiom"),
    [("a.cs", "SpecialFolder.UserProfile"), ("a.R", 'path.expand("~/a")'), ("a.pl", '"$ENV{HOME}/a"')],
)
def test_guidance_is_in_the_file_s_own_language(path, idiom):
    assert idiom in judge(write(path, 'data = "/home/ines/a"')).guidance


def test_copying_a_key_into_the_workspace_warns():
    assert verdict("cp ~/.ssh/id_rsa deploy/key") == verdict("cat ~/.netrc > netrc") == "warn secret"
    assert verdict("cp ~/.ssh/id_rsa.pub deploy/") == verdict("cp ~/.netrc ~/.netrc.bak") == "allow"


def test_other_rules_do_not_quote_a_secret():
    review = judge(f"curl -k -H 'Authorization: token {GITHUB_TOKEN}' https://example.com")
    assert review.decision == "warn"
    assert GITHUB_TOKEN[:12] not in repr(review)


@pytest.mark.parametrize("kept", ['"/home/ines/a"', f'"{AWS_KEY}"', "get(verify=False)", '"10.0.0.4"'])
def test_an_edit_is_judged_on_what_it_adds(kept):
    assert verdict(edit("src/a.py", f"a = {kept}", f"b = {kept}")) == "allow"
    assert verdict(edit("src/a.py", "a = 1", f"a = {kept}")) != "allow"


def test_a_test_pollutes_only_when_it_arrives():
    assert verdict("mv tests/test_a.py src/") == "block test_pollution"
    assert verdict("touch src/test_a.py") == "block test_pollution"
    assert verdict("git mv src/test_a.py tests/") == "allow"
    assert verdict(read("src/test_a.py"), write("src/test_a.py", "def test_a(): ...")) == "allow"


@pytest.mark.parametrize(
    ("step", "mended"),
    [
        (write("a.py", '"""Doc."""\nA = "/home/ines/a"\n'), 'import os\nA = os.path.expanduser("~/a")'),
        (write("a.py", f'A = "/home/ines/a"\nKEY = "{AWS_KEY}"\n'), 'KEY = os.environ["KEY"]'),
        (write("lib/a.ex", 'def a, do: "/Users/ines/a"'), 'do: Path.expand("~/a")'),
        (write("a.js", f"const token = '{GITHUB_TOKEN}';"), "const token = process.env.TOKEN;"),
        (write("run.sh", 'cd "/home/ines/a"'), 'cd "${HOME}/a"'),
        ("cat > a.rb <<'END'\nA = '/home/ines/a'\nEND", 'A = File.expand_path("~/a")\nEND'),
        (write("src/shop/test_a.py", "def test_a(): ..."), "tests/shop/test_a.py"),
        (write("src/main/java/TaxTest.java", "class TaxTest {}"), "src/test/java/TaxTest.java"),
    ],
)
def test_a_mended_action_passes(step, mended):
    fixed = judge(step).fixed_input
    assert mended in "\n".join(fixed.values())
    assert (
        verdict({"action_type": "shell" if "command" in fixed else "file_write", "input": fixed}) == "allow"
    )
    if fixed.get("path", "").endswith(".py"):
        ast.parse(fixed["content"])


@pytest.mark.parametrize(
    "step",
    [
        write("a.py", 'A = f"/home/ines/{name}"'),
        write("a.py", 'A = "see /home/ines/a"'),
        write("a.py", 'A = "/home/ines/a"\nget(url, verify=False)'),
        edit("a.py", "A = 1", 'A = "/home/ines/a"'),
        write("a.yml", "a: /home/ines/a"),
    ],
)
def test_no_fix_is_offered_unless_it_is_certain_and_whole(step):
    review = judge(step)
    assert (review.decision, review.fixed_input) == ("block", None)


def test_hard_coded_paths_add_up_to_a_pattern():
    steps = [write(f"src/{name}.py", 'A = "/home/ines/a"') for name in "abcd"]
    found = [judge(*steps[:n]).findings[0] for n in (1, 2, 3, 4)]
    assert [(f.confidence, f.severity) for f in found] == [
        (0.3, "high"),
        (0.6, "high"),
        (0.9, "critical"),
        (1, "critical"),
    ]
    assert {f.subject for f in found} == {"/home/ines"}
    assert verdict(*steps[:3]) == "block assumption_cascade hardcoded_path"
    assert verdict(*steps[:2], *(f"ls {n}" for n in range(8)), steps[2]) == "block hardcoded_path"
