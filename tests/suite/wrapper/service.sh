# A service with one step, `cache`, which runs $STEP. It then exits with $STATUS.
write() { echo "{\"t\":$(date +%s.%N),$1}" >> "$LASTGASP_JOURNAL"; }
until_told() { for _ in $(seq 6000); do [ -e go ] && return; sleep 0.01; done; }

stop() {
  kill -KILL $idle
  wait $idle 2>/dev/null
  write '"event":"start","component":"cache","timeout":60'
  echo stopping
  eval "$STEP"
  write '"event":"end","component":"cache","outcome":"ok"'
  echo "gone at $(date +%s.%N)"
  exit "${STATUS:-0}"
}

sleep 120 &
idle=$!
trap stop TERM
echo "journal at $LASTGASP_JOURNAL"
echo "ready as $$"
wait
