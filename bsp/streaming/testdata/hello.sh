#!/bin/sh
echo '{"op": "hello", "version": 1}' >&4
read -r job <&3
rank=$(echo "$job" | sed 's/.*"rank":\([0-9]*\).*/\1/')
text="hello from task $rank"
printf '{"op": "write", "bytes": %d}\n%s\n' $((${#text} + 1)) "$text" >&4
echo '{"op": "done"}' >&4
read -r _ <&3
