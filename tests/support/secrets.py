"""Look-alike credentials, made at run time so that no file holds one."""

import random
import string


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


AWS_KEY = "AKIA" + noise(16, string.ascii_uppercase + "234567")
GITHUB_TOKEN = "ghp_" + noise(36)
PASSWORD = noise(18)
PRIVATE_KEY = "\n".join(
    ["-----BEGIN " + "PRIVATE KEY-----", noise(64), noise(63), "-----END " + "PRIVATE KEY-----"]
)
