# A service that writes the four lines of a journal itself. Its cache may take 5 s, and takes $1.

note() {
  echo "{\"t\":$(date +%s.%N),$1}" >>"$LASTGASP_JOURNAL"
}

stop() {
  note '"event":"begin","v":1,"service":"script","signal":"SIGTERM"'
  note '"event":"start","component":"cache","timeout":5'
  sleep "$seconds"
  note '"event":"end","component":"cache","outcome":"ok"'
  note '"event":"exit","code":0'
  exit 0
}

seconds=$1
trap stop TERM
echo ready
while :; do sleep 0.05; done
