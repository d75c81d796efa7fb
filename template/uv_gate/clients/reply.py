"""What a hook has to say. Each client puts it into its own JSON."""


class Reply:
    """With no text at all, it is silence. A plain class, since it loads before every command."""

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
        """Why the agent may not stop, or why a change to the settings is held."""
        self.refusal = refusal
        """Why a tool may not run."""
        self.question = question
        """Why the user is asked before a tool runs."""
        self.context = context
        """For the agent."""
        self.notice = notice
        """For the user."""
        self.receipt = receipt

    @property
    def for_the_user(self) -> str:
        return "\n".join(filter(None, [self.notice, self.receipt]))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def with_notice(self, text: str) -> "Reply":
        return Reply(**vars(self) | {"notice": "\n".join(filter(None, [self.notice, text]))})


SILENCE = Reply()
