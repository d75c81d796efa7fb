import json

from tests.wording.codes import phrase


def cell_line(cell, line):
    """Return the start of a finding's message about that line of that cell."""
    return phrase("line-of-cell", phrase("cell", cell, f"c{cell}"), line)


def notebook(*sources, errors=None):
    """As Jupyter saves one. A source that starts with `# ` is prose. `errors` go by cell number."""
    cells = []
    for number, source in enumerate(sources, 1):
        cell = {"cell_type": "markdown", "id": f"c{number}", "metadata": {}}
        if not source.startswith("# "):
            cell |= {"cell_type": "code", "execution_count": None, "outputs": []}
        if error := (errors or {}).get(number):
            name, value = error.split(": ")
            cell["outputs"] = [
                {"output_type": "error", "ename": name, "evalue": value, "traceback": []}
            ]
        cells.append(cell | {"source": source.splitlines(keepends=True)})
    metadata = {"language_info": {"name": "python"}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1).encode()
