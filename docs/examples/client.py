"""Opens a page and prints its main text: python3 client.py https://example.com"""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from typing import Any

RELAY = f"http://127.0.0.1:{os.environ.get('TABLATCH_PORT', '7717')}/rpc"
# This starts the relay if it is down. Ask again after a 401: a restart changes the token.
TOKEN = subprocess.check_output(["tablatch", "token"], text=True).strip()
# The token must not go to a proxy that the environment names.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(method: str, **params: Any) -> dict[str, Any]:
    body = json.dumps({"method": method, "params": params, "agent": "python-example"})
    request = urllib.request.Request(RELAY, body.encode(), {"Authorization": f"Bearer {TOKEN}"})
    try:
        return json.load(DIRECT.open(request))
    except urllib.error.HTTPError as refusal:
        sys.exit(json.load(refusal)["text"])


call("open", url=sys.argv[1])
print(call("text")["text"])
call("close")
