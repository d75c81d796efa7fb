"""The generated project that the benchmark runs on."""

from pathlib import Path

from tests.support.rendering import render

MODULE = '''\
"""Module {n}."""

from dataclasses import dataclass

RATE = {n}


@dataclass
class Line:
    quantity: int
    price: float


def total(lines: list[Line]) -> float:
    return sum(line.quantity * line.price for line in lines) + RATE
'''
TEST = """\
from shop.module_{n} import Line, total


def test_total() -> None:
    assert total([Line(2, 5)]) == 10 + {n}
"""


def generate(template: Path, folder: Path, modules: int):
    project = render(template, folder / "shop", type_checker="mypy", coverage=0)
    for n in range(modules):
        project.write(f"src/shop/module_{n}.py", MODULE.format(n=n))
        project.write(f"tests/test_module_{n}.py", TEST.format(n=n))
    project.run("uv", "add", "-q", "--dev", "coverage", check=True)
    project.commit()
    return project


def add_data_files(project, count: int):
    for n in range(count):
        project.write(f"data/{n // 100}/{n}.txt", b"%d\n" % n)
    project.commit()
