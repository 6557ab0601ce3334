# Completion for Gourmet, in bash; and in zsh after `autoload -U bashcompinit && bashcompinit`.
# It reads --help, and so knows what the installed version does.

_gourmet() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} help commands words given
  local -a command=("${COMP_WORDS[0]}")
  for given in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ''; do
    help=$("${command[@]}" --help 2>/dev/null)
    commands=$(sed -n '/^SUBCOMMANDS/I,$s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help")
    [[ -n $given ]] && grep -qxF -e "$given" <<<"$commands" || break
    command+=("$given")
  done

  if [[ $word == -* ]]; then
    words=$(sed -n 's/^ \{1,12\}\(-[a-z], *\)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
  elif [[ $before == --* ]]; then
    words=$(grep -F -e " $before " <<<"$help" | sed -n 's/.*{\(.*\)}.*/\1/p' | tr , ' ')
  elif [[ $word == *.* && ${command[*]} =~ (train|submit)$ ]]; then
    words=$("${command[0]}" options | sed -n 's/^| `\([a-z_0-9.]*\)`.*/\1/p')
  else
    words=$commands
  fi
  # With no match, the shell offers files.
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _gourmet gourmet
