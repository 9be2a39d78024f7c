"""The manifests on a real API server that enforces the `restricted` level. It admits pods, and runs none."""

import json
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.programs import free_address, program, started
from tests.support.workers import wait_until

pytestmark = pytest.mark.kubernetes

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Runs kubectl in a restricted namespace of a cluster on loopback. No other cluster is in its reach."""
    etcd, api_server, client = map(program, ("etcd", "kube-apiserver", "kubectl"))
    folder, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex()
    store, peers, api = f"http://{free_address()}", f"http://{free_address()}", free_address()
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    (folder / "kubeconfig").touch()
    subprocess.run([program("openssl"), "genrsa", "-out", folder / "accounts.key", "2048"], check=True)
    etcd_options = {
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    api_options = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": api.partition(":")[2],
        "cert-dir": folder,
        "token-auth-file": "tokens.csv",
        "service-cluster-ip-range": "10.0.0.0/24",
        "service-account-issuer": f"https://{api}",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
    }
    client_options = {
        "kubeconfig": folder / "kubeconfig",
        "cache-dir": folder / "cache",
        "server": f"https://{api}",
        "certificate-authority": folder / "apiserver.crt",
        "token": token,
        "namespace": "errata",
    }

    def run(*words, given=None):
        command = [client, *flags(client_options), *words]
        return subprocess.run(command, input=given and json.dumps(given), capture_output=True, text=True)

    with ExitStack() as running:
        running.enter_context(started([etcd, *flags(etcd_options)], folder / "etcd.log", cwd=folder))
        running.enter_context(started([api_server, *flags(api_options)], folder / "api.log", cwd=folder))
        wait_until(lambda: run("get", "--raw", "/readyz").returncode == 0, "the API server")
        run("create", "namespace", "errata").check_returncode()
        run(
            "label", "namespace", "errata", "pod-security.kubernetes.io/enforce=restricted"
        ).check_returncode()
        run("create", "serviceaccount", "default").check_returncode()  # a controller's job, and none runs
        yield run


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.fixture(scope="module")
def pods(kubectl):
    """What the controllers would make of the manifests. The level is enforced on pods, not on workloads."""
    applied = kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", DEPLOY)
    assert applied.returncode == 0, applied.stderr
    made = {}
    for workload in json.loads(kubectl("get", "deployments,statefulsets", "-o", "json").stdout)["items"]:
        name, spec = workload["metadata"]["name"], workload["spec"]["template"]["spec"]
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            volume = claim["metadata"]["name"]
            spec["volumes"].append({"name": volume, "persistentVolumeClaim": {"claimName": volume}})
        made[name] = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    return made


def test_every_pod_is_admitted(kubectl, pods):
    refusals = {name: kubectl("create", "-f", "-", given=pod).stderr for name, pod in pods.items()}
    assert refusals == {"errata-edge": "", "errata-home": "", "errata-worker": ""}


def test_a_pod_without_its_seccomp_profile_is_refused(kubectl, pods):
    pod = json.loads(json.dumps(pods["errata-edge"])) | {"metadata": {"name": "unconfined"}}
    del pod["spec"]["securityContext"]["seccompProfile"]
    assert 'violates PodSecurity "restricted' in kubectl("create", "-f", "-", given=pod).stderr
