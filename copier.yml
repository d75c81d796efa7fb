_min_copier_version: "9.19" # 9.18 ignores `ask: false` and prompts
_subdirectory: template

_external_data:
  previous: "{{ _copier_conf.answers_file }}"

# A pattern that renders empty excludes nothing.
_exclude:
  - __pycache__
  - /_partials
  - "{% for path in preexisting %}/{{ path }}\n{% endfor %}"
  # Samples are the user's from the first copy on, so no update touches or restores them.
  - "{% if existing_code or _copier_operation == 'update' %}/src\n/tests\n/README.md{% endif %}"
  - "{% if existing_code %}/pyproject.toml\n/.python-version{% endif %}"
  - "{% if gate_script != 'python' %}/.agents/gate\n/.agents/gate.py\n/.agents/gate.toml{% endif %}"
  - "{% if gate_script != 'python' %}/.agents/conftest.py{% endif %}"
  - "{% if gate_script != 'bash' %}/.agents/gate.sh{% endif %}"
  - "{% if gate_script != 'powershell' %}/.agents/gate.ps1{% endif %}"
  - "{% if 'claude' not in agents %}/.claude\n/CLAUDE.md\n/.agents/upstream/claude*{% endif %}"
  - "{% if 'codex' not in agents %}/.codex\n/.agents/upstream/codex*{% endif %}"
  - "{% if not pre_commit %}/.pre-commit-config.yaml{% endif %}"
  - "{% if ci != 'github' %}/.github{% endif %}"

# One command a line: Windows PowerShell 5.1 has no `&&`.
_message_after_copy: |
  {% if not existing_code -%}
  Next, in {{ _copier_conf.dst_path }}:
    git init
    uv sync
  {% endif -%}
  {% if (existing_code or preexisting) and gate_script == 'python' -%}
  Your own files were kept. Merge the gate into them and record today's findings as debt:
    uv run .agents/gate.py adopt
  {% elif existing_code or preexisting -%}
  Your own files were kept. Merge what is in .agents/upstream/ into them by hand.
  {% if existing_code and type_checker == 'auto' -%}
  This gate cannot look for your type checker. To have one run, name it: -d type_checker=mypy
  {% endif -%}
  {% else -%}
  {{ '  ' }}{{ check_command }}
  {% endif -%}
  {% if 'codex' in agents -%}
  Codex runs no hook until you trust the project and approve its hooks in /hooks.
  {% endif -%}

_message_after_update: |
  {% if (existing_code or preexisting) and gate_script == 'python' -%}
  Copier leaves your own files alone. Bring this update into them with:
    uv run .agents/gate.py adopt
  {% elif preexisting -%}
  Copier leaves your own files alone. Merge what changed in .agents/upstream/ into them by hand.
  {% endif -%}
  Then look for conflicts and red with:
  {%- if not existing_code %}
    uv lock
  {%- endif %}
    {{ check_command }}
  {% if existing_code and gate_script == 'python' -%}
  If you turned a check on, record its old findings as debt: uv run .agents/gate.py baseline
  {% endif -%}

destination_glob:
  type: str
  when: false
  default: "{{ _copier_conf.dst_path | string | replace('[', '[[]') }}"

earlier_answers:
  type: yaml
  when: false
  # Copier warns when asked for external data that is not there.
  default: >-
    {% set found = (destination_glob ~ '/' ~ _copier_conf.answers_file) | fileglob %}
    {{ (_external_data.previous if found else {}) | to_json }}

# Files in the destination that the template has not written: at the first copy any of them, at an
# update those that the earlier answers left out. A file that a later release adds needs an entry
# here, counted as written only once a stored answer shows that release.
foreign_files:
  type: yaml
  when: false
  default: >-
    {% set old = earlier_answers %}
    {% set claude = 'claude' in old.agents | default([]) %}
    {% set written = [
    (old, ['pyproject.toml', 'README.md', 'AGENTS.md', '.gitignore', '.gitattributes',
    '.python-version', '.agents/.gitignore', '.agents/.gitattributes', '.agents/ruff.toml']),
    (old.gate_script | default('') == 'python', ['.agents/gate.toml', '.agents/conftest.py']),
    (old.pre_commit | default(false), ['.pre-commit-config.yaml']),
    (old.ci | default('') == 'github', ['.github/workflows/gate.yml']),
    (claude, ['CLAUDE.md', '.claude/settings.json']),
    ('codex' in old.agents | default([]),
    ['.codex/hooks.json', '.codex/config.toml', '.codex/rules/gate.rules'])] %}
    {% for name in ['pyright', 'ty', 'pyrefly'] %}
    {% set folder = '.claude/skills/' ~ name %}
    {{ written.append((claude and old.type_checker
    | replace('auto', 'none' if old.existing_code else 'pyright') == name,
    [folder ~ '/.lsp.json', folder ~ '/.claude-plugin/plugin.json'])) or '' }}
    {% endfor %}
    [{% for is_written, paths in written if not is_written %}{% for path in paths
    if (destination_glob ~ '/' ~ path) | fileglob
    or (_copier_conf.dst_path ~ '/' ~ path) | realpath | basename != path | basename
    %}"{{ path }}",{% endfor %}{% endfor %}]

preexisting:
  type: yaml
  ask: false
  help: Files that are the user's own, and that the template never writes
  default: >-
    {{ (earlier_answers.preexisting | default([]) + foreign_files) | unique | list | to_json }}
  # Copier keeps a stored answer until it fails validation, and then takes the default.
  validator: "{{ 'Outdated' if foreign_files | reject('in', preexisting) | list }}"

existing_code:
  type: bool
  ask: false
  help: Whether Python code was here before the template, which then brings no samples
  default: >-
    {% for glob in ['pyproject.toml', '*/pyproject.toml', '*/*/pyproject.toml', 'setup.cfg',
    '*.py', '*/*.py', '*/*/*.py', '*/*/*/*.py', '*/requirements.txt']
    if (destination_glob ~ '/' ~ glob) | fileglob -%}
    {{ 'true' if loop.first }}{% else %}false{% endfor %}

reserved_names:
  type: yaml
  when: false
  default:
    ["False", "None", "True", and, as, assert, async, await, break, class, continue, def, del,
    elif, else, except, finally, for, from, global, if, import, in, is, lambda, nonlocal, not,
    or, pass, raise, return, try, while, with, yield, tests, test, pytest, coverage, src, site,
    code, types, typing, json, os, sys, re, io, abc, time, math, random, string, email, http,
    logging]

project_name:
  type: str
  help: The project's name, as it would be published
  default: >-
    {{ _folder_name | regex_replace('[^A-Za-z0-9._-]+', '-')
    | regex_replace('^[._-]+|[._-]+$', '') or 'my-project' }}
  # Copier overwrites an answers file without asking, and this is the first chance to stop it.
  validator: >-
    {% if earlier_answers and 'gate_script' not in earlier_answers %}
    {{ _copier_conf.answers_file }} belongs to another template, and would be overwritten.
    Run the copy again with: --answers-file .copier-answers.gate.yml
    {% elif not earlier_answers and (destination_glob ~ '/.agents/gate.[ps][yhs]*') | fileglob %}
    .agents/ already holds a gate script that is not this template's. Rename it, and copy again.
    {% elif not project_name | regex_search('^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?\\Z') %}
    Use ASCII letters, digits, "-", "_" and ".", with a letter or digit at each end: my-project.
    {% endif %}

package_name:
  type: str
  help: The name to import, and the folder under src/
  default: >-
    {% set name = project_name | lower | regex_replace('[._-]+', '_') -%}
    {{ 'pkg_' if name[:1].isdigit() or name in reserved_names }}{{ name }}
  validator: >-
    {% set old = earlier_answers.package_name | default(package_name) %}
    {% if not package_name | regex_search('^[A-Za-z][A-Za-z0-9_]*\\Z') %}
    That is no Python identifier for a package. Start with an ASCII letter, and go on with
    letters, digits and "_": my_package.
    {% elif package_name in reserved_names %}
    "{{ package_name }}" is a Python keyword, or a module that the checks need.
    Choose another name, such as {{ package_name | lower }}_lib.
    {% elif old != package_name and (destination_glob ~ '/src/' ~ old ~ '/__init__.py') | fileglob %}
    An update never moves your code. Run `git mv src/{{ old }} src/{{ package_name }}`,
    correct the imports, commit, and update again.
    {% endif %}

description:
  type: str
  help: One line on what the project does
  default: ""

user_name:
  type: str
  help: The author's name, or empty
  default: ""

user_email:
  type: str
  help: The author's email address, or empty
  default: ""

python_version:
  type: str
  help: The oldest Python to support, and the one to develop on
  choices: ["3.11", "3.12", "3.13", "3.14"]
  default: "3.11"

type_checker:
  type: str
  help: The type checker. auto takes the one that your code already uses, if any
  choices: [auto, pyright, mypy, ty, pyrefly, none]
  default: "{{ 'auto' if existing_code else 'pyright' }}"

gate_script:
  type: str
  help: >-
    The gate's language. bash and powershell are one short file that runs the checks at Stop.
    Only python has the uv redirect, diagnostics, autofix, coverage, weakening, debt and adopt
  choices: [python, bash, powershell]
  default: python

block_budget:
  type: int
  help: How often the gate sends the agent back for one prompt, before it tells you instead
  default: 3
  validator: >-
    {% if block_budget < 1 %}
    The budget must be a positive whole number, such as 3. For a gate that never blocks,
    set mode = "warn" in .agents/gate.toml.
    {% endif %}

powershell:
  type: bool
  help: Add the PowerShell twin of each Claude Code permission rule (for Windows)
  default: "{{ gate_script == 'powershell' }}"
  when: "{{ gate_script != 'powershell' }}"

agents:
  type: str
  help: The coding agents to set up
  multiselect: true
  choices: [claude, codex]
  default: [claude, codex]
  validator: "{% if not agents %}Choose at least one of claude and codex.{% endif %}"

coverage:
  type: yaml
  help: >-
    The percentage of statements that tests must cover. 0 turns coverage off, and auto takes the
    threshold that your code already has, if any
  default: "{{ 'auto' if existing_code else 90 }}"
  when: "{{ gate_script == 'python' }}"
  validator: >-
    {% if coverage != 'auto' and not (coverage is number and 0 <= coverage <= 100) %}
    Give a percentage from 0 to 100, such as 90, or auto.
    {% endif %}

pre_commit:
  type: bool
  help: Add a pre-commit config, and have the gate run it
  default: false

ci:
  type: str
  help: Run the same checks in CI
  choices: [github, none]
  default: github

# Values that several files share. They are never asked, and never stored.

# Whether `adopt` finds the repository's habits, and writes them into gate.toml and AGENTS.md.
adopts:
  type: bool
  when: false
  default: "{{ existing_code and gate_script == 'python' }}"

checker:
  type: str
  when: false
  default: "{{ type_checker | replace('auto', 'none' if existing_code else 'pyright') }}"

coverage_goal:
  type: yaml
  when: false
  default: "{{ coverage | replace('auto', 0 if existing_code else 90) }}"

check_command:
  type: str
  when: false
  default: >-
    {{ {'python': 'uv run .agents/gate.py check', 'bash': 'bash .agents/gate.sh check',
    'powershell': 'pwsh -NoProfile -File .agents/gate.ps1 check'}[gate_script] }}

type_command:
  type: str
  when: false
  default: >-
    {{ {'pyright': 'pyright', 'mypy': 'mypy', 'ty': 'ty check', 'pyrefly': 'pyrefly check',
    'none': ''}[checker] }}

server_command:
  type: yaml
  when: false
  default: >-
    {{ {'pyright': ['pyright-langserver', '--stdio'], 'ty': ['ty', 'server'],
    'pyrefly': ['pyrefly', 'lsp']}.get(checker, []) | to_json }}
