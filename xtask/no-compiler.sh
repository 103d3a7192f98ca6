#!/bin/sh
# Stands in for another system's C compiler and archiver under `cargo check`, which links nothing.
# The build scripts of some dependencies only need their outputs to exist.
for word; do
    case "$word" in
        *.o | *.a) word="${word#-out:}"; : > "${word#-Fo}" ;;
    esac
done
