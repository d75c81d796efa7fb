"""Which commits are the agent's own work, and which are older than its turn."""

import pytest

from tests.support.project import Project
from uv_gate.git import history, snapshot
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository

SECOND = 1_700_000_000
IN_THAT_SECOND = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{SECOND} +0000")
A_DAY_EARLIER = dict.fromkeys(IN_THAT_SECOND, f"{SECOND - 86_400} +0000")


@pytest.fixture
def project(tmp_path, state_folder):
    project = Project(tmp_path)
    project.write("shop.py", "A = 1\nB = 2\n")
    project.commit("Start", **A_DAY_EARLIER)
    return project


def own_paths_after(project, work):
    """Begin a turn half-way through `SECOND`, do the work, and list what counts as the agent's."""
    repository = Repository.open(project.root)
    start = snapshot.take(repository)._replace(time=SECOND + 0.5)
    work()
    head = repository.head()
    change = Change(Tree.of_commit(repository, start.head), Tree.of_commit(repository, head))
    own_change, _ = history.own_work(repository, start, head, change)
    return own_change.paths


def commit_a_deletion(project):
    """A commit that adds no line looks most like the replay of another."""
    project.write("shop.py", "A = 1\n")
    project.commit("Work", **IN_THAT_SECOND)


def commit_on_another_branch(project, *subjects):
    project.git("switch", "-q", "-c", "other")
    for subject in subjects:
        project.write("other.py", f"SUBJECT = {subject!r}\n")
        project.commit(subject, **IN_THAT_SECOND)
    project.git("switch", "-q", "main")


def test_a_commit_in_the_same_second_as_its_ancestor_is_own_work(project):
    project.write("other.py", "C = 3\n")
    project.commit("Work", **IN_THAT_SECOND)
    assert own_paths_after(project, lambda: commit_a_deletion(project)) == ["shop.py"]


def test_a_commit_in_the_same_second_as_those_of_another_branch_is_own_work(project):
    commit_on_another_branch(project, "On the same parent", "On another parent")
    assert own_paths_after(project, lambda: commit_a_deletion(project)) == ["shop.py"]


def test_a_commit_that_was_picked_from_another_branch_is_not(project):
    commit_on_another_branch(project, "Picked")
    project.write("notes.txt", "Hello\n")
    project.commit("Notes", **A_DAY_EARLIER)
    assert own_paths_after(project, lambda: project.git("cherry-pick", "other")) == []
