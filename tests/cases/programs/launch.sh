#!/bin/sh
# Starts a command in the style that the first argument names.
style=$1
shift
case $style in
  forwards)
    trap 'kill -TERM $app; wait $app; exit $?' TERM
    "$@" &
    app=$!
    wait $app
    ;;
  hurries)
    trap 'kill -TERM $app; sleep 1' TERM
    "$@" &
    app=$!
    wait $app
    ;;
  dies)
    "$@"
    echo stopped
    ;;
  traps)
    trap 'echo stopping' TERM
    "$@"
    ;;
  leaves)
    trap 'exit 0' TERM
    "$@" &
    wait
    ;;
esac
