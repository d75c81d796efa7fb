"""A checkout's projects, its settings and its debt."""
