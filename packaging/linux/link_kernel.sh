#!/bin/sh
# The bundled driver's linker. A system without a compiler lacks the libraries that the driver names.
# A kernel needs only the C library's functions, which it finds in the program when it is loaded.
for argument; do
    shift
    case $argument in
        -l*) ;;
        *) set -- "$@" "$argument" ;;
    esac
done
exec "${0%/*}/ld.bfd" "$@"
