"""The partner's server: `python3 -m quiz.partner PORT`. It takes signed notices, and can be switched off."""

import base64
import hmac
import json
import os
import sys
from typing import Any

from .web import Handler, serve

KEY = base64.b64decode(os.environ["PARTNER_SECRET"].removeprefix("whsec_"))
# Notices are kept by `webhook-id`, so one that is delivered twice counts once.
STATE: dict[str, Any] = {"on": True, "notices": {}}


class Partner(Handler):
    def do_GET(self) -> None:
        self.reply_json(200, STATE)

    def do_POST(self) -> None:
        body = self.body()
        if self.path in ("/on", "/off"):
            STATE["on"] = self.path == "/on"
        elif not STATE["on"]:
            return self.reply_json(503, {"detail": "switched off"})
        elif not self.is_signed(body):
            return self.reply_json(401, {"detail": "wrong signature"})
        else:
            STATE["notices"][self.headers["webhook-id"]] = json.loads(body)
        self.reply_json(200, {})

    def is_signed(self, body: bytes) -> bool:
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + body
        expected = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
        given = self.headers.get("webhook-signature", "").encode().split()
        return any(hmac.compare_digest(expected, signature) for signature in given)


if __name__ == "__main__":
    serve(Partner, int(sys.argv[1]))
