#!/bin/sh
# A whole gateway. Each light that is on is a file in the current folder.
call() { curl --silent --max-time 35 --header "Authorization: Bearer $ANTEROOM_TOKEN" "$@"; }
field() { printf '%s\n' "$answer" | sed -n "s/.*\"$1\": *\"\{0,1\}\([a-z0-9]*\).*/\1/p"; }

while :; do
    answer=$(call "$ANTEROOM_URL/v1/mailboxes/me/messages?ack=&max=1&wait=25s")
    case $answer in
    '{"messages":[]'*) continue ;;
    '{"messages":'*) id=$(printf '%s\n' "$answer" | head -n 1 | cut -d '"' -f 6) ;;
    *'"status":40'[139]*) echo "$answer" >&2 && exit 1 ;;
    *) sleep $((1 + $$ % 3)) && continue ;;
    esac
    case $(field on) in true) touch "$(field light)" ;; false) rm -f "$(field light)" ;; esac
    lit=$(find . -type f | sort | sed 's|\./\(.*\)|"\1"|' | paste -s -d , -)
    call --output /dev/null --data "{\"reply\": {\"lit\": [$lit]}}" "$ANTEROOM_URL/v1/messages/$id/ack"
done
