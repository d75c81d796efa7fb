"""All of the gate that runs inside the project's pytest, and in the Pythons that its tests start.

It runs in the project's own environment, so it keeps to Python 3.8 and imports nothing of the
gate. `testrun/launcher.py` writes its job, and `testrun/report.py` reads its notes.
"""
