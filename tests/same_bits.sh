#!/bin/sh
# Runs every program given at once, so that they share the machine, and requires one digest from all.
set -eu
outputs=$(for program in "$@"; do { "$program" || echo "$program failed"; } & done; wait)
echo "$outputs"
[ "$(echo "$outputs" | grep -c '^digest')" = $# ] && [ "$(echo "$outputs" | sort -u | wc -l)" = 1 ]
