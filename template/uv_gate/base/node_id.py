"""pytest's name for a test, with the path from the checkout's root."""


class NodeId(str):
    """A test's id, such as `tests/test_a.py::TestB::test_c[1]`, or the path of a whole file."""

    __slots__ = ()

    @classmethod
    def of(cls, path: str, name: str) -> "NodeId":
        return cls(f"{path}::{name}" if name else path)

    @property
    def path(self) -> str:
        return self.partition("::")[0]

    @property
    def name(self) -> str:
        """The part after the path, such as `TestB::test_c[1]`. It is empty for a file."""
        return self.partition("::")[2]

    @property
    def function(self) -> "NodeId":
        """The id without its parameters, and without the `@group` that pytest-xdist appends."""
        return NodeId.of(self.path, self.name.partition("[")[0].partition("@")[0])

    @property
    def last_name(self) -> str:
        """The function's own name, such as `test_c`."""
        return self.function.name.rpartition("::")[2]

    @property
    def is_method(self) -> bool:
        return self.function.name != self.last_name

    @property
    def parameters(self) -> str:
        """The text between the brackets, such as `1`."""
        return self.name.partition("[")[2].rpartition("]")[0]
