#!/bin/sh
# Runs a rank, and hides from the launcher for a while that it was killed, so that its peers have to notice.
"$@"
status=$?
[ $status -lt 128 ] || exec sleep 20
exit $status
