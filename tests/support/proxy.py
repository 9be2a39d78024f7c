"""nginx, ending TLS in front of a test's server as the manual advises."""

import socket
import ssl
import subprocess
from contextlib import contextmanager

from tests.support.programs import free_address, program, started
from tests.support.workers import wait_until

_SETTINGS = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    {temporary}
    server {{
        listen {address} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location / {{
            proxy_pass {upstream};
            proxy_set_header Host $http_host;
        }}
    }}
}}"""


@contextmanager
def tls_proxy(upstream, folder):
    """Yields its URL, and a context that trusts its certificate."""
    nginx, address = program("nginx", "/usr/sbin/nginx"), free_address()
    folder.mkdir()
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
    )
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [program("openssl"), *request.split(), *names], cwd=folder, check=True, capture_output=True
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        _SETTINGS.format(address=address, upstream=upstream, temporary=temporary)
    )
    with started([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.log") as process:
        wait_until(lambda: process.poll() is not None or _listens(address), "nginx listens")
        assert process.poll() is None
        yield f"https://{address}", ssl.create_default_context(cafile=folder / "certificate.pem")


def _listens(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0
