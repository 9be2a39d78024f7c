"""Credentials in the places where people leave them, model-written. `@V@` is a random value.

The patterns were tuned on `TUNED` alone. `python -m tests.support.planted` scores each half.
"""

import base64
import random
import re
import string

from errata.schemas.intake import Intake
from errata.schemas.settings import Settings

PLACES = [
    "DB_PASSWORD=@V@$@V@",
    "export SMTP_PASSWORD=@V@?@V@",
    "REDIS_PASSWORD=@V@&@V@\nREDIS_PORT=6379",
    "docker run -e POSTGRES_PASSWORD=@V@(@V@) postgres:16",
    "ADMIN_PASS=@V@,@V@:@V@",
    "    password: @V@|@V@",
    "spring.datasource.password=@V@[@V@]",
    "SECRET_KEY=@V@$@V@)@V@",
    "MAIL_PASSWORD=@V@;@V@\nMAIL_FROM=shop",
    "client_secret = @V@?@V@",
    "OPENAI_KEY=@V@@V@",
    "export STRIPE_KEY=@V@@V@ && npm start",
    "MISTRAL_KEY=@V@@V@",
    "  - DEEPL_KEY=@V@@V@",
    "anthropic_key: @V@@V@",
    "MAPS_KEY = '@V@@V@'",
    "password\t= @V@",
    "API_TOKEN\t=\t@V@@V@",
    'db_password\t\t= "@V@"',
    "secret:\t@V@@V@",
    "machine api.shop.test\nlogin deploy\npassword @V@",
    "machine git.shop.test\n  login ci\n  password @V@\n",
    "machine a.test\r\n\tlogin me@a.test\r\n\tpassword @V@\r\n",
    "machine b.test\n  password @V@\n  login me",
    "default login anonymous password @V@",
    "printf 'machine c.test\\nlogin me\\npassword @V@\\n' > ~/.netrc",
    "db.shop.test:5432:orders:app:@V@",
    "localhost:*:*:postgres:@V@\n",
    "echo '10.0.0.7:6432:*:report:@V@' >> ~/.pgpass",
    "# replica\n*:5432:shop:reader:@V@!@V@\n",
    '{"auths":{"registry.shop.test":{"auth":"@B@"}}}',
    '{\n\t"auths": {\n\t\t"r.test": {\n\t\t\t"auth": "@B@"\n\t\t}\n\t}\n}',
    'echo "{\\"auths\\":{\\"r.test\\":{\\"auth\\":\\"@B@\\"}}}" > config.json',
    "//r.test/:_auth=@B@",
    "data:\n  .dockerconfigjson: @B@",
    "users:\n- name: admin\n  user:\n    client-key-data: @B@",
    '{"user": {"client-key-data": "@B@"}}',
    "kubectl config set users.me.client-key-data @B@",
    "data:\n  tls.key: @B@",
    "Cookie: sessionid=@V@@V@",
    "curl -H 'Cookie: theme=dark; sessionid=@V@@V@; lang=en' https://shop.test",
    "Set-Cookie: JSESSIONID=@V@@V@; Path=/; HttpOnly",
    "< set-cookie: connect.sid=s%3A@V@.@V@; Path=/",
    'headers = {"Cookie": "PHPSESSID=@V@@V@"}',
    "curl --cookie '_shop_session=@V@@V@' https://shop.test",
    "aws configure set aws_secret_access_key @V@/@V@+@V@",
    'aws configure set aws_session_token "@V@@V@" --profile ci',
    "aws configure set profile.ci.aws_secret_access_key @V@@V@",
    "npm config set //r.test/:_authToken @V@@V@",
    "docker login -u bob -p @V@",
    "docker login registry.shop.test -p '@V@' -u bob",
    "podman login -u bob -p @V@ r.test",
    "helm registry login r.test -u ci -p @V@",
    "az login --service-principal -u app -p @V@ --tenant shop",
    "docker login --username bob --password=@V@$@V@",
    "the password is @V@",
    "My password is: @V@. Please log in for me.",
    "The password for the staging database is `@V@`",
    "Use admin, and the passphrase is '@V@'.",
    "our API key is @V@@V@, keep it safe",
    "I changed the password to @V@!@V@ yesterday",
    "The token was @V@@V@",
    "Wifi password's @V@",
    "log in with password @V@ please",
]
_SHUFFLED = random.Random(16).sample(PLACES, len(PLACES))
TUNED, SET_ASIDE = _SHUFFLED[::2], _SHUFFLED[1::2]


def plant(place, seed):
    """The text, and the random values in it."""
    chance, values = random.Random(f"{place}{seed}"), []

    def value(match):
        text = "".join(chance.choices(string.ascii_letters + string.digits, k=12))
        values.append(text if match[1] == "V" else base64.b64encode(f"deploy:{text * 2}".encode()).decode())
        return values[-1]

    return re.sub("@([VB])@", value, place), values


def is_hidden(place, seed, intake=Intake(Settings())):  # noqa: B008
    text, values = plant(place, seed)
    stored = intake.clean({"input": {"text": text}})["input"]["text"]
    return not any(value in stored for value in values)


if __name__ == "__main__":
    for name, places in {"tuned": TUNED, "set aside": SET_ASIDE}.items():
        hidden = [sum(is_hidden(place, seed) for seed in range(20)) for place in places]
        print(f"{name}: {sum(hidden)} of {20 * len(places)} values hidden, in {len(places)} places")
