"""A bash or PowerShell line -> the commands it runs -> the uv line to run instead.

`advice.refusal` is the way in. It runs before every shell command, so this package imports
nothing heavier than `re`.
"""
