# Completion for Bash. Every word comes from the program itself, so none can be out of date.
# shellcheck shell=bash

_voxkiln_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_voxkiln_operations() {
    "$1" ops 2>/dev/null | sed -n 's/^\([a-z0-9_]*\)  .*/\1/p'
}

# In an open quote, the word is the whole step so far.
_voxkiln_step() {
    local program=$1 step=$2 key
    if [[ $step != *' '* ]]; then
        _voxkiln_offer "$(_voxkiln_operations "$program")" "$step"
        return
    fi
    while read -r key; do
        [[ $key != "${step##* }"* ]] || COMPREPLY+=("${step% *} $key")
    done < <("$program" ops -- "${step%% *}" 2>/dev/null | sed -n 's/^  \([a-z0-9_]*=\).*/\1/p')
    compopt -o nospace 2>/dev/null
}

_voxkiln() {
    local program=${1/#\~/$HOME} word=${2#[\"\']} before=$3 command=${COMP_WORDS[1]}
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _voxkiln_offer "--help --version $("$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')" "$word"
    elif [[ $word == -* ]]; then
        _voxkiln_offer "$("$program" "$command" --help 2>/dev/null | grep -oE '^ +(-h, *)?--[a-z-]+' | grep -oe '--.*')" "$word"
    elif [[ $before == --step ]]; then
        _voxkiln_step "$program" "$word"
    elif [[ $command == ops ]]; then
        _voxkiln_offer "$(_voxkiln_operations "$program")" "$word"
    elif [[ $before == --storage ]]; then
        _voxkiln_offer "auto buffer image" "$word"
    elif [[ $before == --pipeline ]]; then
        _voxkiln_offer "$("$program" run --help | sed -n 's/.*--pipeline.* one of //p' | tr -d ,)" "$word"
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
        compopt -o filenames 2>/dev/null
    fi
    return 0
}

# Where nothing above has an offer, Bash offers files.
complete -o default -F _voxkiln voxkiln
