#!/bin/sh
# Runs a command with loopback as its only network, where the system allows that.
# Elsewhere the tests still point the clients' proxy variables at their own server, which refuses.
for options in "--net" "--net --map-current-user --keep-caps"; do
    # shellcheck disable=SC2086
    if unshare $options ip link set lo up 2>/dev/null; then
        exec unshare $options sh -c 'ip link set lo up && exec "$@"' sh "$@"
    fi
done
exec "$@"
