"""Programs that run another command on this machine, and how each names that command.

Whatever is not listed here keeps its arguments to itself. That is why `ssh`, `docker` and
`kubectl` need no rule.
"""

from itertools import dropwhile

from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.syntax import Script, Word, joined

UV_VALUED = (
    "--directory --project --package --config-file --cache-dir --color -p --python -w --with "
    "--with-editable --with-requirements --from --extra --group --no-group --only-group "
    "--env-file --index --default-index"
)
GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"

# For each: its options that take a value, and the number of operands before the command.
PREFIXES = {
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
NOT_RUN = {"command": {"-v", "-V"}, "sudo": {"-l", "-e"}, "parallel": {"-S", "--sshlogin"}}
SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash"}
POWERSHELL_VALUED = ("-ex", "-ep", "-w", "-inp", "-if", "-o", "-conf", "-set", "-v")


def inner_commands(program: str, words: list[Word]) -> list[list[Word]]:
    """The commands that a program takes as separate arguments, as in `timeout 5 pytest`."""
    if program in PREFIXES:
        valued, operands = PREFIXES[program]
        options, rest = leading_options(words, valued)
        if options.keys() & NOT_RUN.get(program, ()):
            return []
        if program in ("env", "sudo"):
            return [list(dropwhile(lambda word: "=" in word.value or word.value == "-", rest))]
        return [rest[operands:]]
    if program == "uv":
        return [after(words, ["run"], UV_VALUED) or after(words, ["tool", "run"], UV_VALUED)]
    if program == "git":
        return [after(words, ["bisect", "run"], GIT_VALUED)]
    if program == "find":
        return find_actions(words)
    if program == "cmd" and len(rest := cmd_arguments(words)) > 1:
        return [rest]
    return []


def inner_script(program: str, words: list[Word], stdin: Word | None) -> Script | None:
    """The text that a program hands to a shell, as in `sh -c 'pytest'`."""
    if program in ("pwsh", "powershell"):
        source, dialect = powershell_source(program, words, stdin), "powershell"
    elif program in ("invoke-expression", "iex"):
        source, dialect = words[-1] if len(words) > 1 else stdin, "powershell"
    elif program == "cmd" and len(rest := cmd_arguments(words)) == 1:
        source, dialect = rest[0], "cmd"
    elif program in SHELLS:
        source, dialect = shell_source(words, stdin), "bash"
    else:
        source, dialect = operand_source(program, words) or option_source(program, words), "bash"
    return source.as_script(dialect) if source else None


def operand_source(program: str, words: list[Word]) -> Word | None:
    """Shell text that is given as an operand, as in `eval 'pytest'`."""
    if program in ("eval", "watch"):
        _, rest = leading_options(words, "-n --interval")
        return joined(rest) if rest else None
    if program == "hyperfine" and len(words) > 1:
        return words[-1]
    if program == "trap" and len(words) > 2:
        return words[-2] if words[1].value == "--" else words[1]
    return None


def option_source(program: str, words: list[Word]) -> Word | None:
    """Shell text that is given as an option's value, as in `su -c 'pytest'`."""
    if program in ("su", "script", "runuser"):
        # What follows `--` goes on to the shell, which has a `-c` of its own.
        return option_value([word for word in words if word.value != "--"], "-c --command")
    if program == "git":
        rest = leading_options(words, GIT_VALUED)[1]
        is_rebase = bool(rest) and rest[0].value == "rebase"
        return option_value(rest, "-x --exec") if is_rebase else None
    if program == "env" and len(words) == 3 and words[1].value == "-S":
        return words[2]
    if program == "flock" and len(rest := inner_commands(program, words)[0]) == 2:
        return rest[1] if rest[0].value in ("-c", "--command") else None
    return None


def after(words: list[Word], subcommands: list[str], valued: str) -> list[Word]:
    """The operands that follow these subcommands, or none if the subcommand is another."""
    for subcommand in subcommands:
        _, words = leading_options(words, valued)
        if not words or words[0].value != subcommand:
            return []
    return leading_options(words, valued)[1]


def option_value(words: list[Word], flags: str) -> Word | None:
    """The word that follows the first of these options."""
    return next((each.words[1] for each in arguments(words, flags) if len(each.words) == 2), None)


def find_actions(words: list[Word]) -> list[list[Word]]:
    actions: list[list[Word]] = []
    in_action = False
    for word in words:
        if in_action and word.value in (";", "+"):
            in_action = False
        elif in_action:
            actions[-1].append(word)
        elif word.value in ("-exec", "-execdir", "-ok", "-okdir"):
            in_action = True
            actions.append([])
    return actions


def shell_source(words: list[Word], stdin: Word | None) -> Word | None:
    words = [word for word in words if not word.value.startswith("+")]  # As in `bash +x`.
    options, operands = leading_options(words, "-o -O --rcfile --init-file")
    if "-n" in options:  # Only checks the syntax.
        return None
    if "-c" in options:
        return operands[0] if operands else None
    reads_stdin = "-s" in options or not operands or operands[0].value in ("-", "/dev/stdin")
    return stdin if reads_stdin else None


def powershell_source(program: str, words: list[Word], stdin: Word | None) -> Word | None:
    index = 1
    while index < len(words):
        option = words[index].value.lower()
        if len(option) > 1 and "-command".startswith(option):
            rest = words[index + 1 :]
            return joined(rest) if rest and rest[0].value != "-" else stdin
        if option.startswith(("-f", "-en")):  # -File, -EncodedCommand
            return None
        if not option.startswith("-"):
            # A first operand is a command to Windows PowerShell, and a file to PowerShell 7.
            return joined(words[index:]) if program == "powershell" else None
        index += 2 if option.startswith(POWERSHELL_VALUED) else 1
    return stdin


def cmd_arguments(words: list[Word]) -> list[Word]:
    for index, word in enumerate(words):
        if word.value.lower() in ("/c", "/k", "//c"):  # Git Bash needs the second slash.
            return words[index + 1 :]
    return []
