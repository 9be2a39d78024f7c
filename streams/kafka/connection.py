"""Opening kafka-python's clients from the settings, and saying plainly why that failed."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import google_crc32c
from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.record import default_records

from errata.schemas.errors import BadMessage, ErrataError, Unavailable
from errata.schemas.settings.kafka import KafkaSettings, TlsSettings

# kafka-python's own checksum is pure Python and costs more than all the rest of a send. The one
# C library that it looks for is under the LGPL.
default_records.calc_crc32c = lambda data: google_crc32c.value(bytes(data))

# A group that forms while a broker is still loading its topics deals out no partitions, until its
# leader next asks for them. By default that is five minutes later.
GROUP_METADATA_AGE_MS = 10_000


def _keep_last_words(transport_class: Any) -> None:
    """kafka-python drops what arrives together with a hang-up, such as why a login was refused."""
    receive = transport_class._sock_recv

    def receive_data_first(transport: Any) -> tuple[bytes, Any]:
        data, error = receive(transport)
        return data, None if data else error  # the next read finds the hang-up again

    transport_class._sock_recv = receive_data_first


_keep_last_words(KafkaTCPTransport)
_keep_last_words(KafkaSSLTransport)


def quieten(*libraries: str) -> None:
    """These log every retry of what Errata reports once, unless the application has set their level."""
    for logger in map(logging.getLogger, libraries):
        if logger.level == logging.NOTSET:
            logger.setLevel(logging.CRITICAL)


def open_client(kind: Any, settings: KafkaSettings, **options: Any) -> Any:
    """A `KafkaProducer`, `KafkaConsumer` or `KafkaAdminClient`."""
    quieten("kafka")
    _knock(settings)
    networks: list[Any] = []

    def open_network(**config: Any) -> Any:
        networks.append(KafkaNetClient(**config))
        _take_no_for_an_answer(networks[-1]._manager)
        return networks[-1]

    try:
        with explained(settings):
            return kind(
                bootstrap_servers=settings.servers,
                client_id="errata",
                bootstrap_timeout_ms=int(settings.connect_timeout_s * 1000),
                reconnect_backoff_max_ms=1000,
                kafka_client=open_network,
                **{"request_timeout_ms": int(settings.timeout_s * 1000)} | _security(settings) | options,
            )
    except ErrataError:
        for network in networks:  # a client that fails to start leaves its I/O thread running
            network.close()
        raise


def tls_context(tls: TlsSettings | None) -> ssl.SSLContext | None:
    if tls is None:
        return None
    try:
        context = ssl.create_default_context(cafile=tls.ca_file)
        if tls.cert_file:
            context.load_cert_chain(tls.cert_file, tls.key_file, password="")  # never prompt
    except OSError as error:
        files = ", ".join(str(path) for path in (tls.ca_file, tls.cert_file, tls.key_file) if path)
        raise ErrataError(
            f"Can't load kafka.tls ({files}): {error.strerror}. Each must be an unencrypted PEM file."
        ) from error
    return context


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """Turn kafka-python's errors into Errata's."""
    where = f"Kafka at {settings.servers}"
    try:
        yield
    except errors.SaslAuthenticationFailedError as error:
        assert settings.sasl
        raise ErrataError(
            f"{where} refused the user name or password of {settings.sasl.username} "
            f"({settings.sasl.mechanism}). Check kafka.sasl and "
            f"{settings.sasl.password_file or settings.sasl.password_env}."
        ) from error
    except errors.UnsupportedSaslMechanismError as error:
        raise ErrataError(f"{where} doesn't offer this kafka.sasl.mechanism: {error}") from error
    except errors.AuthorizationError as error:
        raise ErrataError(
            f"{where} denied a right: {error}. `errata topics` lists the rights to ask for."
        ) from error
    except errors.MessageSizeTooLargeError as error:
        raise BadMessage(
            "an event is larger than its topic's max.message.bytes; `errata topics` lists the sizes needed"
        ) from error
    except (errors.KafkaError, OSError) as error:
        raise Unavailable(
            f"{where} did not answer as expected ({error}). Check that the brokers are up, that their "
            "advertised addresses can be reached from here, and that kafka.tls and kafka.sasl match "
            "their listener."
        ) from error


def _security(settings: KafkaSettings) -> dict[str, Any]:
    transport = "SSL" if settings.tls else "PLAINTEXT"
    options = {"security_protocol": transport, "ssl_context": tls_context(settings.tls)}
    if sasl := settings.sasl:
        options |= {
            "security_protocol": f"SASL_{transport}",
            "sasl_mechanism": sasl.mechanism,
            "sasl_plain_username": sasl.username,
            "sasl_plain_password": sasl.password(),
        }
    return options


def _take_no_for_an_answer(manager: Any) -> None:
    """While it bootstraps, kafka-python tries a refused login again and again, then reports a time-out."""
    connect = manager.get_connection
    last_attempt = None

    def get_connection(node_id: Any, *arguments: Any, **options: Any) -> Any:
        nonlocal last_attempt
        if not manager.cluster.is_bootstrap(node_id):
            return connect(node_id, *arguments, **options)
        failure, last_attempt = last_attempt and last_attempt.exception, None
        if isinstance(failure, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError):
            raise failure
        connection = connect(node_id, *arguments, **options)
        last_attempt = connection.init_future
        return connection

    manager.get_connection = get_connection


def _knock(settings: KafkaSettings) -> None:
    """kafka-python reports a closed port, an unknown host and a bad certificate alike, as a time-out."""
    tls = tls_context(settings.tls)
    problems = []
    for server in str(settings.servers).split(","):
        host, _, port = server.rpartition(":")
        host = host.strip("[]")
        try:
            with socket.create_connection((host, int(port)), settings.connect_timeout_s) as connection:
                if tls:
                    tls.wrap_socket(connection, server_hostname=host).close()
                return
        except ssl.SSLCertVerificationError as error:
            raise ErrataError(
                f"The certificate of Kafka at {server} is not trusted: {error.verify_message}. Set "
                "kafka.tls.ca_file to the authority that signed it, and use the host name that it bears."
            ) from error
        except (OSError, UnicodeError) as error:
            problems.append(f"{server} ({getattr(error, 'strerror', None) or error})")
    raise Unavailable(
        f"Can't reach Kafka{' over TLS' if tls else ''} at {', '.join(problems)}. Start it or mend "
        "ERRATA_KAFKA (kafka.servers); with neither set, Errata uses its embedded log."
    )
