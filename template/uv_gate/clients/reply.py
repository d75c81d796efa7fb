"""What a hook has to say. Each client puts it into its own JSON."""


class Reply:
    """A reply with no text at all is silence.

    This is no dataclass, because importing `dataclasses` would slow every shell command.
    """

    def __init__(
        self,
        *,
        block: str = "",
        refusal: str = "",
        question: str = "",
        context: str = "",
        notice: str = "",
        receipt: str = "",
    ) -> None:
        self.block = block
        """This says why the agent may not stop, or why a change to the settings is held back."""
        self.refusal = refusal
        """This says why a tool may not run."""
        self.question = question
        """This says why the user is asked before a tool runs."""
        self.context = context
        """The agent reads this."""
        self.notice = notice
        """The user reads this."""
        self.receipt = receipt
        """This tells the user what was checked."""

    @property
    def for_the_user(self) -> str:
        return _join_lines(self.notice, self.receipt)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def with_notice(self, text: str) -> "Reply":
        """Return a copy with `text` added to its notice."""
        fields = vars(self) | {"notice": _join_lines(self.notice, text)}
        return Reply(**fields)


def _join_lines(*texts: str) -> str:
    return "\n".join(text for text in texts if text)


SILENCE = Reply()
