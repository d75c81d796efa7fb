# Your team's rules, which `copier update` brings to each project. See docs/guides/house-rules.md.
# The template never changes this file, so your fork merges its releases without a conflict.
#
# allow: ["uv tree *"]            # commands that run unasked; `*` stands for any text
# ask: ["kubectl delete *"]       # commands that need the user's approval
# deny: ["terraform apply *"]     # commands that never run
# secrets: ["*.pem"]              # files that are never read, and never tracked
# ruff: ["T20"]                   # lint rules, where the template wrote pyproject.toml
# extra_checks: ["make schema"]   # commands that must pass; needs the Python gate
# protected: ["migrations/"]      # files that an agent must not change; needs the Python gate
