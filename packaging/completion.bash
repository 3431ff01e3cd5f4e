# Bash completion for narrowfp. Commands, options and formats come from the program itself.

_narrowfp() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>&1 | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    else
        case $previous in
        --to | --format | formats | encode | decode | fma)
            choices=$("$program" formats --json | grep -o '"format": "[^"]*' | sed 's/.*"//')
            ;;
        --unit | units)
            choices=$("$program" units --json | grep -o '"unit": "[^"]*' | sed 's/.*"//')
            ;;
        --rounding | --overflow | --scale-rule | --scale-layout | --to-layout | --like)
            # Refusing a value, the program lists those that it takes.
            choices=$("$program" "$command" "$previous" '?' 2>&1 |
                sed -n 's/.*expected one of//p' | tr -d ,:)
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _narrowfp narrowfp
