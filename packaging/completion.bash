# `_gpushim_describe COMMAND` sets `commands`, `operands` and `flags`. A flag that takes a value is
# followed by = and what to offer: FILE, DIR, a|b|c or nothing.

_gpushim_offer() { # WHAT WORD
    local how=(-W "${1//|/ }")
    case $1 in
    FILE) how=(-f) ;;
    DIR) how=(-d) ;;
    PROGRAM) how=(-c) ;;
    esac
    [ "${how[0]}" = -W ] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$2")
}

# Fails unless the flag takes a value.
_gpushim_values_of() { # FLAG
    local flag
    for flag in "${flags[@]}"; do
        [[ $flag != "$1="* ]] || { values=${flag#*=} && return; }
    done
    return 1
}

# Bash makes a word of each = and :, as in `--format=csv`.
_gpushim() {
    local commands operands='' flags=() values='' word=${COMP_WORDS[COMP_CWORD]}
    local expected=flag i
    _gpushim_describe "${COMP_WORDS[1]}"
    if [ "$COMP_CWORD" = 1 ] || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
        _gpushim_offer "$commands help --help --version" "$word"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        case $expected:${COMP_WORDS[i]} in
        value:=) ;;
        value:* | flag:[=:]) [[ ${COMP_WORDS[i]} == [=:] ]] && expected=value || expected=flag ;;
        flag:--) expected=operand ;;
        flag:-*) ! _gpushim_values_of "${COMP_WORDS[i]}" || expected=value ;;
        *) [ "$operands" != PROGRAM ] || operands=FILE expected=operand ;;
        esac
    done
    case $expected:$word in
    value:*) _gpushim_offer "$values" "${word#=}" ;;
    flag:-*) _gpushim_offer "${flags[*]%%=*}" "$word" ;;
    *) _gpushim_offer "$operands" "$word" ;;
    esac
}

complete -F _gpushim gpushim
