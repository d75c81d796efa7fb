"""The programs that run another command on this machine, and how each names that command.

A program that is not listed here keeps its arguments to itself. That is why `ssh`, `docker` and
`kubectl` need no rule.
"""

from itertools import dropwhile

from uv_gate.shell.options import arguments, from_subcommand, leading_options
from uv_gate.shell.syntax import Script, Word, joined

# Here and in the other modules, "valued" options are those that take a value.
UV_VALUED = (
    "--directory --project --package --config-file --cache-dir --color -p --python -w --with "
    "--with-editable --with-requirements --from --extra --group --no-group --only-group "
    "--env-file --index --default-index"
)
GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
_POWERSHELL_VALUED_PREFIXES = ("-ex", "-ep", "-w", "-inp", "-if", "-o", "-conf", "-set", "-v")

# Each of these wrappers runs the words that follow it. The table has its valued options, and the
# number of its own operands before the command.
_WRAPPERS = {
    "builtin": ("", 0),
    "caffeinate": ("-t -w", 0),
    "call": ("", 0),
    "chronic": ("", 0),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "entr": ("", 0),
    "env": ("-u --unset -C --chdir -S", 0),
    "exec": ("-a", 0),
    "flock": ("-w --timeout -E", 1),
    "gtimeout": ("-s --signal -k --kill-after", 1),
    "ionice": ("-c --class -n --classdata", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "parallel": ("-j --jobs -n -N -I -a -S --sshlogin", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "strace": ("-e -o -p -s -u -E", 0),
    "sudo": ("-u --user -g --group -C -D --chdir -h -p -R -T -U", 0),
    "taskset": ("", 1),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "unbuffer": ("", 0),
    "uvx": (UV_VALUED, 0),
    "watchexec": ("-e --exts -w --watch -i --ignore -f --filter -d --debounce", 0),
    "winpty": ("", 0),
    "xargs": ("-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s", 0),
    "xvfb-run": ("-e -f -n -p -s --server-args -w", 0),
}
# With these options the command is only looked up, or runs on another machine.
_NOT_RUN_WITH = {"command": {"-v", "-V"}, "sudo": {"-l", "-e"}, "parallel": {"-S", "--sshlogin"}}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash"}


def inner_commands(program: str, words: list[Word]) -> list[list[Word]]:
    """Return the commands that a program takes as separate words, as in `timeout 5 pytest`."""
    if program in _WRAPPERS:
        return [_wrapped_command(program, words)]
    if program == "uv":
        tool_run = from_subcommand(from_subcommand(words, "tool", UV_VALUED), "run", UV_VALUED)
        run = from_subcommand(words, "run", UV_VALUED) or tool_run
        _, command = leading_options(run, UV_VALUED)
        return [command]
    if program == "git":
        bisect = from_subcommand(words, "bisect", GIT_VALUED)
        return [from_subcommand(bisect, "run", valued="")[1:]]
    if program == "find":
        return _find_actions(words)
    if program == "cmd" and len(command := _cmd_arguments(words)) > 1:
        return [command]
    return []


def inner_script(program: str, words: list[Word], stdin: Word | None) -> Script | None:
    """Return the text that a program hands to a shell, as in `sh -c 'pytest'`."""
    if program in ("pwsh", "powershell"):
        dialect = "powershell"
        source = _powershell_source(program, words, stdin)
    elif program in ("invoke-expression", "iex"):
        dialect = "powershell"
        source = words[-1] if len(words) > 1 else stdin
    elif program == "cmd" and len(command := _cmd_arguments(words)) == 1:
        dialect = "cmd"
        source = command[0]
    else:
        dialect = "bash"
        source = _bash_source(program, words, stdin)
    return source.as_script(dialect) if source else None


def _wrapped_command(program: str, words: list[Word]) -> list[Word]:
    valued, own_operands = _WRAPPERS[program]
    options, rest = leading_options(words, valued)
    if options.keys() & _NOT_RUN_WITH.get(program, ()):
        return []
    # `env` and `sudo` take assignments before the command, and `env -` clears the variables.
    command = dropwhile(lambda word: "=" in word.value or word.value == "-", rest[own_operands:])
    return list(command)


def _find_actions(words: list[Word]) -> list[list[Word]]:
    """Return the command of each action such as `-exec ls {} +`."""
    actions: list[list[Word]] = []
    is_in_action = False
    for word in words:
        if word.value in (";", "+"):
            is_in_action = False
        elif is_in_action:
            actions[-1].append(word)
        elif word.value in ("-exec", "-execdir", "-ok", "-okdir"):
            is_in_action = True
            actions.append([])
    return actions


def _cmd_arguments(words: list[Word]) -> list[Word]:
    for index, word in enumerate(words):
        if word.value.lower() in ("/c", "/k", "//c"):  # Git Bash needs the second slash.
            return words[index + 1 :]
    return []


def _bash_source(program: str, words: list[Word], stdin: Word | None) -> Word | None:
    if program in _SHELLS:
        return _shell_source(words, stdin)
    if program in ("eval", "watch"):
        _, operands = leading_options(words, "-n --interval")
        return joined(operands) if operands else None
    if program == "trap":
        _, operands = leading_options(words, valued="")
        return next(iter(operands), None)
    if program in ("su", "script", "runuser"):
        return _option_value(words, "-c --command")
    if program == "git":
        return _option_value(from_subcommand(words, "rebase", GIT_VALUED), "-x --exec")
    return None


def _option_value(words: list[Word], options: str) -> Word | None:
    """Return the word that follows the first of these options."""
    for argument in arguments(words, options):
        if len(argument.words) == 2:
            return argument.words[1]
    return None


def _shell_source(words: list[Word], stdin: Word | None) -> Word | None:
    # A shell also takes options with a plus, as in `bash +x`.
    words = [word for word in words if not word.value.startswith("+")]
    options, operands = leading_options(words, "-o -O --rcfile --init-file")
    if "-n" in options:  # This option only checks the syntax.
        return None
    if "-c" in options:
        return next(iter(operands), None)
    reads_stdin = "-s" in options or not operands or operands[0].value in ("-", "/dev/stdin")
    return stdin if reads_stdin else None


def _powershell_source(program: str, words: list[Word], stdin: Word | None) -> Word | None:
    """Find the command of `pwsh`, which takes any prefix of an option's name for that option."""
    index = 1
    while index < len(words):
        option = words[index].value.lower()
        if len(option) > 1 and "-command".startswith(option):
            rest = words[index + 1 :]
            return joined(rest) if rest and rest[0].value != "-" else stdin
        if option.startswith(("-f", "-en")):  # The line shows no text of -File or -EncodedCommand.
            return None
        if not option.startswith("-"):
            # A first operand is a command to Windows PowerShell, and a file to PowerShell 7.
            return joined(words[index:]) if program == "powershell" else None
        index += 2 if option.startswith(_POWERSHELL_VALUED_PREFIXES) else 1
    return stdin
