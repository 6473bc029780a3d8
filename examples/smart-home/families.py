"""What a smart home's backend tells Anteroom: settings once, and two tokens for each family."""

from home_api import Api


def set_up(admin: Api) -> None:
    admin.call("PUT", "/v1/mailboxes/gateway-*", {"offline_after": "5s", "max_depth": 50})
    # Phones only look on at their news, so nobody ever empties these.
    admin.call("PUT", "/v1/mailboxes/news-*", {"max_depth": 20, "when_full": "drop_oldest", "keep_done": "10s"})


def enrol(admin: Api, family: str) -> tuple[str, str]:
    """Returns a token for the family's gateway, and one for its phones."""
    commands, news = f"gateway-{family}", f"news-{family}"
    admin.call("PUT", f"/v1/mailboxes/{commands}", {"notify": {"mailbox": news, "ttl": "1m"}})

    def token(*grants: str) -> str:
        return str(admin.call("POST", "/v1/tokens", {"user": family, "grants": grants})["token"])

    return token(f"mailboxes/{commands}:read"), token(f"mailboxes/{commands}:send", f"mailboxes/{news}:watch")
