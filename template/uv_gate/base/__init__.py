"""Files, processes, stored state and findings. Nothing here knows of git or of a project."""
