#!/bin/sh
# Stands in for adb. The phone is the folder `phone`, and the environment sets its faults:
#   DEVICES   what `adb devices` lists
#   ABI       the phone's
#   PULL      the cable comes out after this many records
#   EMULATOR  the program that runs what is pushed
phone="$PWD/phone"
case "$1" in
    start-server) exit 0 ;;
    devices) printf 'List of devices attached\n%b\n' "$DEVICES"; exit 0 ;;
esac
printf '%s\n' "$2" >> serials
[ -e pulled ] && { echo "adb: device '$2' not found" >&2; exit 1; }
within() { printf '%s' "$1" | sed 's|/data/local/tmp|.|g'; }
cd "$phone" || exit
if [ "$3" = push ]; then
    case "$5" in
        */probe) cp "$4" "$(within "$5").real"; printf '#!/bin/sh\nexec %s "$0.real" "$@"\n' "$EMULATOR" > "$(within "$5")" ;;
        *) cp "$4" "$(within "$5")" ;;
    esac
    exit
fi
getprop='getprop() { case $1 in *.abi*) echo "${ABI:-arm64-v8a}" ;; *.model) echo "Stand-in <1>" ;; *) echo ;; esac; }'
# As before Android 7, lines end in CR LF and the exit status is lost.
records=0
sh -c "$getprop; $(within "$4")" | while IFS= read -r line; do
    case "$line" in '{"schema"'*) records=$((records + 1)) ;; esac
    [ "$records" -gt "${PULL:-999999}" ] && { printf '%.40s' "$line"; touch ../pulled; break; }
    printf '%s\r\n' "$line"
done
exit 0
