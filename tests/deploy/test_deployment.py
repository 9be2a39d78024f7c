"""What deploy/ and docker-compose.yml say, checked by their own tools and run as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from errata.cli.main import build_parser
from tests.support import sessions
from tests.support.coding import home_path, no_tls, row, secret, shell, write
from tests.support.programs import free_address, program, started
from tests.support.secrets import noise
from tests.support.workers import wait_until

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
TOKENS = {f"ERRATA_{right}_TOKEN": noise(30 + n) for n, right in enumerate(("PRODUCE", "READ", "REVIEW"))}
SECRETS = TOKENS | {"GRAFANA_PASSWORD": noise(20)}
ALERTS = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]


def compose_config(environment):
    command = [program("docker-compose", "docker")]
    command += ["compose"] * command[0].endswith("docker")
    options = ["--env-file", os.devnull, "--profile", "*", "config", "--format", "json"]
    return subprocess.run(
        [*command, *options], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    if "is not a docker command" in done.stderr or "unknown" in done.stderr:
        pytest.skip("docker compose is not installed")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_every_alert_has_a_passing_unit_test_and_a_runbook_entry():
    tests = DEPLOY / "prometheus/alerts_test.yml"
    subprocess.run([program("promtool"), "test", "rules", tests], check=True)
    names = [rule["alert"] for rule in ALERTS]
    assert [test["name"] for test in yaml.safe_load(tests.read_text())["tests"]] == names
    assert re.findall(r"^## (Errata\w+)", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE) == names


def test_every_metric_that_is_alerted_on_or_documented_is_exported(server):
    exported = set(re.findall(r"^# TYPE (errata_\w+)", server.http.get("/metrics").text, re.MULTILINE))
    alerted = {
        name.removesuffix("_bucket") for rule in ALERTS for name in re.findall(r"errata_\w+", rule["expr"])
    }
    assert alerted <= exported
    assert set(re.findall(r"`(errata_\w+)`", (ROOT / "docs/metrics.md").read_text())) == exported


def test_compose_pins_checks_and_keeps_to_loopback_and_has_no_default_password(services):
    for service in services.values():
        assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    for name in SECRETS:
        assert name in compose_config(SECRETS | {name: ""}).stderr


@pytest.mark.parametrize("name", ["home", "edge", "worker", "auditor"])
def test_the_kubernetes_manifests_run_commands_that_exist(name):
    workload = next(yaml.safe_load_all((DEPLOY / f"kubernetes/{name}.yml").read_text()))
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    assert build_parser().parse_args(container["args"]).run


class Stack:
    """The compose file's own commands and settings, with its host names swapped for loopback ports."""

    def __init__(self, services, folder, running):
        self.at = {name: free_address() for name in ("server", "worker", "prometheus", "alertmanager")}
        self._folder, self._running = folder, running
        self.http = running.enter_context(httpx.Client(trust_env=False, timeout=30))
        self.errata = [self._start_errata(name, services[name]) for name in ("server", "worker")]
        alertmanager = program("prometheus-alertmanager", "alertmanager")
        settings = f"--config.file={DEPLOY}/alertmanager/alertmanager.yml"
        self._start(
            "alertmanager",
            [alertmanager, settings, "--cluster.listen-address=", f"--storage.path={folder}/am"],
        )
        settings = f"--config.file={self._prometheus_settings()}"
        self._start("prometheus", [program("prometheus"), settings, f"--storage.tsdb.path={folder}/tsdb"])

    def call(self, path, body, right="PRODUCE"):
        headers = {"authorization": f"Bearer {TOKENS[f'ERRATA_{right}_TOKEN']}"}
        return (
            self.http.post(f"http://{self.at['server']}{path}", json=body, headers=headers)
            .raise_for_status()
            .json()
        )

    def query(self, expression):
        with suppress(httpx.HTTPError):
            answer = self.http.get(
                f"http://{self.at['prometheus']}/api/v1/query", params={"query": expression}
            )
            return answer.raise_for_status().json()["data"]["result"]

    def alerts(self):
        return [
            alert["labels"]
            for alert in self.http.get(f"http://{self.at['alertmanager']}/api/v2/alerts").json()
        ]

    def _start(self, name, command):
        command = [*command, f"--web.listen-address={self.at[name]}"]
        self._running.enter_context(started(command, self._folder / f"{name}.log"))

    def _start_errata(self, name, service):
        swaps = {
            "0.0.0.0": "127.0.0.1",
            "8742": self.at["server"].partition(":")[2],
            "0.0.0.0:9742": self.at["worker"],
        }
        command = [sys.executable, "-m", "errata", *(swaps.get(word, word) for word in service["command"])]
        mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
        environment = {key: mounts.get(value, value) for key, value in service["environment"].items()}
        environment |= {"ERRATA_KAFKA": os.environ["ERRATA_KAFKA"]}
        environment |= {"ERRATA_HOME": os.environ["ERRATA_HOME"] + "-worker" * (name == "worker")}
        return self._running.enter_context(
            started(command, self._folder / f"{name}.log", env=os.environ | environment)
        )

    def _prometheus_settings(self):
        (self._folder / "token").write_text(TOKENS["ERRATA_READ_TOKEN"])
        shutil.copy(DEPLOY / "prometheus/alerts.yml", self._folder)
        text = (DEPLOY / "prometheus/prometheus.yml").read_text().replace("/run/secrets/read_token", "token")
        text = text.replace("server:8742", self.at["server"]).replace(
            "alertmanager:9093", self.at["alertmanager"]
        )
        settings = yaml.safe_load(text.replace("15s", "2s"))
        settings["scrape_configs"][1:] = [
            {"job_name": "errata-worker", "static_configs": [{"targets": [self.at["worker"]]}]}
        ]
        (self._folder / "prometheus.yml").write_text(yaml.dump(settings))
        return self._folder / "prometheus.yml"


def test_the_stack_wakes_an_operator_for_a_live_secret_and_not_for_an_imported_one(
    services, kafka_home, cli, jsonl, tmp_path
):
    cli("run", jsonl([secret(), *(shell(f"ls {n}") for n in range(40))]))
    with ExitStack() as running:
        stack = Stack(services, tmp_path, running)
        wait_until(
            lambda: stack.query('errata_mistakes_total{rule="secret"}'), "Prometheus has the imported secret"
        )
        seen_at = float(stack.query("time()")[0])
        evaluated = f"vector(time()) > {seen_at + 4}"
        wait_until(lambda: stack.query(evaluated), "two rounds of rules have passed")
        assert stack.query("ALERTS") == []
        assert stack.call("/v1/gate", shell("ls"))["allowed"]

        assert stack.call("/v1/gate", secret())["intervention"] == "emergency_stop"
        (alert,) = wait_until(stack.alerts, "Alertmanager has an alert")
        assert (alert["alertname"], alert["rule"]) == ("ErrataSecurityViolation", "secret")
        assert not stack.call("/v1/gate", shell("ls"))["allowed"]
        cli("resume", "coder")
        wait_until(lambda: stack.call("/v1/gate", shell("ls"))["allowed"], "the session is resumed")

        _give_every_panel_something(stack, cli)
        panels = json.loads((DEPLOY / "grafana/dashboards/errata.json").read_text())["panels"]
        for expression in (target["expr"] for panel in panels for target in panel["targets"]):
            wait_until(lambda expression=expression: stack.query(expression), f"{expression} has data")

        for process in stack.errata:
            process.terminate()
        assert [process.wait(60) for process in stack.errata] == [0, 0]


def _give_every_panel_something(stack, cli):
    answer = row("memory_write", {"text": "I like tea"}, action_id="m", output={"content": "I like tea"})
    feedback = {"feedback_on": "m", "agent": "coder", "expected": {"summary": "Tea"}}
    stack.call(
        "/v1/actions", [home_path(), no_tls(), write("requests.get(url)\n"), answer, feedback, {"bad": "row"}]
    )
    untrue = sessions.rows(sessions.edit(), sessions.says("All tests pass."), session_id="untrue")
    stack.call("/v1/actions", [*untrue, {"end_of": "untrue", "agent": "coder"}])
    teams = ["billing", "shipping"] * 20
    routed = [
        row("route", {"query": f"About {team}, {n}"}, output={"team": team}) for n, team in enumerate(teams)
    ]
    stack.call("/v1/actions", routed)
    cli("audit")
