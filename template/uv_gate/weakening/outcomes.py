"""Questions about the outcomes of one run of the tests."""

Cases = dict[str, dict[str, str]]
"""For each test function, the outcome of each of its cases."""
RAN = ("passed", "failed")


def has_run(cases: dict[str, str]) -> bool:
    return any(how in RAN for how in cases.values())


def is_red(run: Cases, test: str) -> bool:
    return "failed" in (*run.get(test, {}).values(), of_its_file(run, test))


def of_its_file(run: Cases, test: str) -> str:
    """The outcome of a file or folder that failed, or was skipped, while being collected."""
    parts = test.partition("::")[0].split("/")
    places = ("/".join(parts[: count + 1]) for count in range(len(parts)))
    return next((run[place][place] for place in places if place in run), "")


def newly_idle(was: dict[str, str], now: dict[str, str]) -> list[str]:
    """The cases of a test that ran before and are now passed over, under any name."""
    ran = [case for case, how in was.items() if how in RAN]
    if stopped := [case for case in ran if case in now and now[case] not in RAN]:
        return stopped
    running = sum(how in RAN for how in now.values())
    has_more_idle = len(now) - running > len(was) - len(ran)
    if has_more_idle and running < len(ran):
        return [case for case in ran if case not in now]
    return []
