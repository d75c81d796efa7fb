"""Read a bash or PowerShell line, find the commands that it runs, and advise on them.

- `calls.calls_in` lists the programs that a line starts, with the lexers and `wrappers`.
- `advice.refusal` is the redirect. It asks `python`, `pip` and `git` how to correct each call.
- `rules`, `resets` and `git_clean` read the same calls for permission rules and discarded work.
- `effects` reads them to tell whether an earlier run of the tests still counts.

This package runs before every shell command, so it imports nothing heavier than `re`.
"""

CHANGES = "changes"
"""A command with this effect may have changed anything, also a server or another folder."""
GOES_ON = "goes on"
"""A command with this effect may make such changes for as long as the turn lasts."""
CHECKS = "checks"
"""A command with this effect runs the gate's checks."""
