#!/bin/sh
# A whole gateway. Each light that is on is a file in the current folder.
call() { curl --silent --max-time 35 --header "Authorization: Bearer $ANTEROOM_TOKEN" "$@"; }
field() { printf '%s\n' "$answer" | sed -n "s/.*\"$1\": *\"\{0,1\}\([a-z0-9]*\).*/\1/p"; }
lit() { find . -type f | sort | sed 's|\./\(.*\)|"\1"|' | paste -s -d , -; }

carry_out() {
    case $answer in *'"payload":{}'*) return ;; esac # It only asks what is lit.
    light=$(field light)
    case $light in living | kitchen | bedroom | porch) ;; *) return 1 ;; esac
    case $(field on) in true) touch "$light" ;; false) rm -f "$light" ;; *) return 1 ;; esac
}

while :; do
    # Each command is acknowledged by its id, so no cursor is needed.
    answer=$(call "$ANTEROOM_URL/v1/mailboxes/me/messages?ack=&max=1&wait=25s")
    case $answer in
    '{"messages":[]'*) continue ;;
    '{"messages":'*) id=$(printf '%s\n' "$answer" | head -n 1 | cut -d '"' -f 6) ;;
    *'"status":40'[139]*) echo "$answer" >&2 && exit 1 ;;
    *) sleep $((1 + $$ % 3)) && continue ;;
    esac
    if carry_out; then
        outcome="{\"reply\": {\"lit\": [$(lit)]}}"
    else
        outcome='{"error": "this home has no such light, or no such command"}'
    fi
    call --output /dev/null --data "$outcome" "$ANTEROOM_URL/v1/messages/$id/ack"
done
