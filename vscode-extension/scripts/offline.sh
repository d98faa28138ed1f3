#!/bin/sh
# Runs a command with only the loopback interface, where we are allowed to arrange that.
# Chromium probes the network whatever its flags say.
if unshare --net ip link set lo up 2>/dev/null; then
  exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "No network namespace (that needs Linux, root and iproute2): running on the usual network." >&2
exec "$@"
