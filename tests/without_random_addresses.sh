#!/usr/bin/env bash
# GCC 12's ThreadSanitizer cannot start where the kernel randomises addresses widely. Some containers forbid the remedy.
if setarch --addr-no-randomize true 2>/dev/null; then exec setarch --addr-no-randomize "$@"; fi
exec "$@"
