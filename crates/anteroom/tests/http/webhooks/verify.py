"""Prints whether the delivery in the first argument, {secret, headers, body}, is signed correctly."""

import json
import sys

from standardwebhooks.webhooks import Webhook, WebhookVerificationError


def verifies(secret: str, headers: dict[str, str], body: str) -> bool:
    try:
        Webhook(secret).verify(body, headers)
    except WebhookVerificationError:
        return False
    return True


print(json.dumps(verifies(**json.loads(sys.argv[1]))))
