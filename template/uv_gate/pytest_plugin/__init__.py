"""This folder goes on the PYTHONPATH of the project's pytest, so it holds nothing else."""
