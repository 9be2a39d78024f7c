FROM python:3.11.13-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/errata \
    && /opt/errata/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11.13-slim-bookworm
RUN useradd --uid 10001 --home-dir /data --create-home errata
COPY --from=build /opt/errata /opt/errata
ENV PATH=/opt/errata/bin:$PATH ERRATA_HOME=/data/home HF_HOME=/data/models PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["errata"]
