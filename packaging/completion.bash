# Completion of millrace's command line in bash.

# Offers the files whose name matches an expression, and folders.
_millrace_paths() {
  compopt -o filenames -o plusdirs 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -f -- "$word" | grep -Ei "$1")
}

_millrace_words() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word")
}

_millrace() {
  local word=$2 previous=$3 command='' earlier
  local commands='run explain check verify inspect'
  local flags='--catalog --checkpoint-dir --file --help --history --http --init --log-format --on
    --output --repair --resnapshot --var --version -D'
  COMPREPLY=()

  # bash splits --output=csv into three words.
  if [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  case $previous in
    --output) _millrace_words 'table csv json' ;;
    --log-format) _millrace_words 'plain json' ;;
    --checkpoint-dir) _millrace_paths '^$' ;;
    --catalog | --history | --init | -i | --file | -f) _millrace_paths . ;;
    --http | --on | --resnapshot | --var | -D) ;;
    *)
      for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && " $commands " == *" $earlier "* ]] && command=$earlier
      done
      case $word:$command in
        -*) _millrace_words "$flags" ;;
        *:) _millrace_words "$commands" ;;
        *:inspect) _millrace_paths '^$' ;;
        *) _millrace_paths '\.(sql|ya?ml)$' ;;
      esac
      ;;
  esac
}

complete -F _millrace millrace
