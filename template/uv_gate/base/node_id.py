"""pytest's name for a test, with the path from the checkout's root."""

import re


class NodeId(str):
    """Such as `tests/test_a.py::TestB::test_c[1]`. A file that did not load is its path alone."""

    __slots__ = ()

    @classmethod
    def of(cls, path: str, name: str) -> "NodeId":
        return cls(f"{path}::{name}" if name else path)

    @property
    def path(self) -> str:
        return self.partition("::")[0]

    @property
    def name(self) -> str:
        """`TestB::test_c[1]`, and empty for a file."""
        return self.partition("::")[2]

    @property
    def function(self) -> "NodeId":
        """Without its parameters, and without the group that pytest-xdist appends."""
        return NodeId.of(self.path, re.split(r"[\[@]", self.name)[0])

    @property
    def last_name(self) -> str:
        """`test_c`."""
        return self.function.name.rpartition("::")[2]

    @property
    def parameters(self) -> str:
        """`1`."""
        return self.name.partition("[")[2].rpartition("]")[0]
