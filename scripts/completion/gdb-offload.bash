# shellcheck shell=bash
# bash completion for gdb-offload. It works with or without the bash-completion package.

# usage: _gdb_offload_options COMMAND    COMMAND is empty for debugging.
_gdb_offload_options() {
    local route='--device --stop-on --sysroot'
    local launch="$route --source-dir --no-pose --openmp --replay --source"
    local selection='--kernel --launch-skip --launch-count --select --sample-groups --start-paused
        --executable-of-interest --sub-group-size'
    local report='--result-dir --format --output'
    local filters='--suppressions --baseline'
    local gdb='-batch -ex -x -iex -ix -q -nx -nh -tui -tty -return-child-result -fullname
        -p -c -cd -d --interpreter --args'
    case $1 in
        preflight) echo "$route --gdb --format" ;;
        check) echo "$launch $selection $report $filters --capture --checks --numeric --trap-host --jobs" ;;
        compare) echo "$launch $report $filters --kernel --launch-skip --launch-count --start-paused
            --executable-of-interest --numeric --trap-host --jobs --ulps" ;;
        access) echo "$launch $selection $report --jobs" ;;
        capture) echo "$launch ${selection/--sample-groups/} --output --result-dir" ;;
        replay) echo --source --save --extract ;;
        report) echo "$report $filters" ;;
        control) echo --result-dir ;;
        suppress) echo --result-dir --output ;;
        *) echo "$launch $selection $gdb --gdb --all-launches --no-rerun --check --checks
            --numeric --trap-host --suppressions --finding --result-dir --version" ;;
    esac
    echo --help
}

# usage: _gdb_offload_value COMMAND OPTION
# Prints the option's possible values, or a compgen flag that lists them. Fails if it takes no value.
_gdb_offload_value() {
    case $2 in
        --device) echo auto cpu gpu ;;
        --stop-on) echo auto host device ;;
        --checks) echo bounds memory races all ;;
        --trap-host) echo safe always never ;;
        --sub-group-size) echo 1 2 4 8 16 32 64 128 ;;
        --interpreter) echo mi mi2 mi3 dap ;;
        --format)
            echo text json
            [[ $1 == preflight ]] || echo xml csv html
            [[ $1 == preflight || $1 == access ]] || echo sarif github
            ;;
        --sysroot | --source-dir | --result-dir | -cd | -d) echo -d ;;
        --gdb | --output | --suppressions | --baseline | --select | -x | -ix | -tty | -c) echo -f ;;
        --capture | --save | --extract) echo -d ;;
        --replay | --source) echo -f ;;
        --kernel | --launch-skip | --launch-count | --sample-groups | --jobs | --ulps) ;;
        --executable-of-interest | --finding | -ex | -iex | -p) ;;
        *) return 1 ;;
    esac
}

_gdb_offload() {
    local commands='preflight check access compare capture replay report control suppress'
    local current=${COMP_WORDS[COMP_CWORD]} command='' option='' index=1 word value
    local offer=() options_ended='' has_program=''
    if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
        command=${COMP_WORDS[index++]}
    fi
    for (( ; index < COMP_CWORD; ++index)); do
        word=${COMP_WORDS[index]}
        # bash makes three words of --device=cpu, and of k.cl:9.
        if [[ $word == = ]]; then
            continue
        elif [[ $word == : ]]; then
            option=--kernel
        elif [[ -n $option ]]; then
            option=''
        elif [[ -n $options_ended || $word != -* ]]; then
            has_program=1
            [[ ! $command =~ ^(capture|check|compare|access)?$ ]] || break
        elif [[ $word == -- || $word == --args ]]; then
            options_ended=1
        elif _gdb_offload_value "$command" "$word" >/dev/null; then
            option=$word
        fi
    done

    if [[ -n $option ]]; then
        [[ $current != = ]] || current=''
        value=$(_gdb_offload_value "$command" "$option")
        if [[ $value == -? ]]; then offer=("$value"); else offer=(-W "$value"); fi
    elif ((index < COMP_CWORD)); then
        offer=(-f)
    elif [[ $current == -* && -z $options_ended ]]; then
        offer=(-W "$(_gdb_offload_options "$command")")
    elif [[ $command == control && -z $has_program ]]; then
        offer=(-W 'pause resume status stop')
    elif [[ $command == control || $command == report || $command == suppress ]]; then
        offer=(-W '')
    elif ((COMP_CWORD == 1)) && compgen -W "$commands" -- "$current" >/dev/null; then
        offer=(-f -W "$commands")
    elif [[ $command == replay || -z $current || $current == */* ]]; then
        offer=(-f)
    else
        offer=(-f -c)
    fi
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -o filenames -F _gdb_offload gdb-offload
