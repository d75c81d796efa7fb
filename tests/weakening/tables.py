import pytest


def cases(names, table):
    """Parametrize from a dict whose keys are the ids."""
    return pytest.mark.parametrize(names, table.values(), ids=table)


def told(findings):
    """As much as the user's notice shows."""
    return "\n".join(f"{f.path} {f.rule}: {f.message.splitlines()[0]}" for f in findings)
