"""What keeps the gate's own runs of the tests from doing harm. docs/reference/fence.md has it."""
