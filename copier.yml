_min_copier_version: "9.19" # 9.18 ignores `ask: false` and prompts
_subdirectory: template/project

_external_data:
  previous: "{{ _copier_conf.answers_file }}"

# A pattern that renders empty excludes nothing.
_exclude:
  - __pycache__
  - "{% for path in preexisting %}/{{ path }}\n{% endfor %}"
  - "{% for path in unwanted_paths %}/{{ path }}\n{% endfor %}"
  # The one-file gates have no `adopt`, so the user gets what to merge into their files by hand.
  # An update renders these for the earlier release too, which may have no `upstream_names`.
  - >-
    {% for path, name in upstream_names | items if gate_script == 'python' or path not in preexisting
    %}/.agents/upstream/{{ name }}{{ '\n' }}{% endfor %}
  - >-
    {{ '/.agents/upstream' if upstream_names is defined
    and (gate_script == 'python' or not upstream_names | select('in', preexisting) | list) }}
  # Samples are the user's from the first copy on, so no update touches or restores them.
  - "{% if existing_code or _copier_operation == 'update' %}/src\n/tests\n/README.md{% endif %}"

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
  {% if own_ci and ci == 'none' -%}
  You have CI ({{ own_ci | join(', ') }}), so no workflow was added. To have yours run the gate, put
  this in place of its tests: {{ check_command }}
  {% endif -%}
  {% if 'codex' in agents -%}
  Codex runs no hook until you trust the project and approve its hooks in /hooks.
  {% endif -%}
  {{ publishing_steps -}}

_message_after_update: |
  {% if (existing_code or preexisting) and gate_script == 'python' -%}
  Copier leaves alone the files that you had before the gate. Merge any changes into them with:
    uv run .agents/gate.py adopt
  {% elif preexisting -%}
  Copier leaves your own files alone. Merge what changed in .agents/upstream/ into them by hand.
  {% endif -%}
  Check for merge conflicts and failures with:
  {%- if not existing_code %}
    uv lock
  {%- endif %}
    {{ check_command }}
  {% if existing_code and gate_script == 'python' -%}
  If you turned a check on, record its old findings as debt: uv run .agents/gate.py baseline
  {% endif -%}
  {% if 'codex' in agents -%}
  If the update added hooks, approve them in Codex's /hooks.
  {% endif -%}
  {{ publishing_steps -}}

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

# The template's files, by the answers that they need; partials/files.jinja reads those. A file
# that a release adds needs a word, such as since_publish, that only that release's answers satisfy.
files_by_answer:
  type: yaml
  when: false
  default:
    always: [AGENTS.md, .gitignore, .gitattributes, .agents/.gitignore, .agents/.gitattributes,
      .agents/upstream/rules.md]
    new_project: [pyproject.toml, README.md, .python-version]
    python: [.agents/gate, .agents/gate.py, .agents/gate.toml]
    bash: [.agents/gate.sh]
    powershell: [.agents/gate.ps1]
    claude: [CLAUDE.md, .claude/settings.json, .agents/upstream/claude-settings.json]
    claude pyright: [.claude/skills/pyright/.lsp.json,
      .claude/skills/pyright/.claude-plugin/plugin.json]
    claude basedpyright: [.claude/skills/basedpyright/.lsp.json,
      .claude/skills/basedpyright/.claude-plugin/plugin.json]
    claude ty:  [.claude/skills/ty/.lsp.json, .claude/skills/ty/.claude-plugin/plugin.json]
    claude pyrefly: [.claude/skills/pyrefly/.lsp.json,
      .claude/skills/pyrefly/.claude-plugin/plugin.json]
    codex: [.codex/hooks.json, .codex/config.toml, .codex/rules/gate.rules,
      .agents/upstream/codex-hooks.json, .agents/upstream/codex-config.toml]
    gemini: [GEMINI.md, .gemini/settings.json, .gemini/policies/gate.toml,
      .agents/upstream/gemini-settings.json]
    copilot: [.github/hooks/gate.json, .agents/upstream/copilot-hooks.json]
    copilot python: [.agents/copilot-permissions.json]
    copilot setup_steps: [.github/workflows/copilot-setup-steps.yml]
    cursor: [.cursor/hooks.json, .agents/cursor-permissions.json]
    pre_commit: [.pre-commit-config.yaml]
    ci_github: [.github/workflows/gate.yml]
    ci_github new_project since_publish: [.github/dependabot.yml]
    publish: [.github/workflows/release.yml]

upstream_names:
  type: yaml
  when: false
  default:
    AGENTS.md: rules.md
    .gitignore: gitignore
    .gitattributes: gitattributes
    .claude/settings.json: claude-settings.json
    .codex/hooks.json: codex-hooks.json
    .codex/config.toml: codex-config.toml
    .gemini/settings.json: gemini-settings.json
    .github/hooks/gate.json: copilot-hooks.json

# Files in the destination that the template has not written: at the first copy any of them, at an
# update those that the earlier answers left out. `fileglob` misses a dangling link.
foreign_files:
  type: yaml
  when: false
  default: >-
    {% from 'template/partials/files.jinja' import written_for %}
    {% set written = written_for(earlier_answers, files_by_answer).split()
    if 'gate_script' in earlier_answers else [] %}
    [{% for path in files_by_answer.values() | sum(start=[]) | reject('in', written)
    if (destination_glob ~ '/' ~ path | replace('dependabot.yml', 'dependabot.y*ml')) | fileglob
    or (_copier_conf.dst_path ~ '/' ~ path) | realpath | basename != path | basename
    %}"{{ path }}",{% endfor %}]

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
    {% filter trim %}
    {% set environments = (destination_glob ~ '/*/pyvenv.cfg') | fileglob
    | map('replace', 'pyvenv.cfg', '') | list %}
    {% set code = [] %}
    {% for glob in ['pyproject.toml', '*/pyproject.toml', '*/*/pyproject.toml', 'setup.cfg',
    '*.py', '*/*.py', '*/*/*.py', '*/*/*/*.py', '*/requirements.txt'] %}
    {% for path in (destination_glob ~ '/' ~ glob) | fileglob
    if not environments | select('in', path) | list %}{% set _ = code.append(path) %}{% endfor %}
    {% endfor %}
    {{ code | length > 0 }}
    {% endfilter %}

# Keywords, then modules that the checks need, then the standard library of Python 3.11 and later.
reserved_names:
  type: str
  when: false
  default: >-
    False None True and as assert async await break class continue def del elif else except finally
    for from global if import in is lambda nonlocal not or pass raise return try while with yield
    src tests coverage iniconfig mypy packaging pluggy pre_commit py pygments pyrefly pyright pytest
    ruff ty typing_extensions
    abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop
    base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs
    codeop collections colorsys compileall compression concurrent configparser contextlib
    contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis
    distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput
    fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip
    hashlib heapq hmac html http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools
    json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap
    modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode
    operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib
    poplib posix posixpath pprint profile profiling pstats pty pwd py_compile pyclbr pydoc
    pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched
    secrets select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket
    socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string
    stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib
    tempfile termios test textwrap this threading time timeit tkinter token tokenize tomllib trace
    traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid
    venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile
    zipimport zlib zoneinfo

project_name:
  type: str
  help: The project's name, as it would be published
  default: >-
    {{ _folder_name | regex_replace('[^A-Za-z0-9._-]+', '-')
    | regex_replace('^[._-]+|[._-]+$', '') or 'my-project' }}
  # Copier overwrites an answers file without asking, and this is the first chance to stop it.
  validator: >-
    {# It also stops `-d agents=codex`, which Copier would refuse without a remedy. #}
    {% if earlier_answers and 'gate_script' not in earlier_answers %}
    {{ _copier_conf.answers_file }} belongs to another template, and would be overwritten.
    Run the copy again with: --answers-file .copier-answers.gate.yml
    {% elif not earlier_answers and (destination_glob ~ '/.agents/gate.[ps][yhs]*') | fileglob %}
    .agents/ already holds a gate script that is not this template's. Rename it, and copy again.
    {% elif agents is string and not agents.lstrip().startswith(('[', '-')) %}
    `agents` takes a list. Type it with brackets: -d "agents=[{{ agents }}]"
    {% elif not project_name | regex_search('^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?\\Z') %}
    Use ASCII letters, digits, "-", "_" and ".", with a letter or digit at each end: my-project.
    {% endif %}

package_name:
  type: str
  help: The name to import, and the folder under src/
  default: >-
    {% set name = project_name | lower | regex_replace('[._-]+', '_') -%}
    {{ 'pkg_' if name[:1].isdigit() or name in reserved_names.split() }}{{ name }}
  validator: >-
    {% set old = earlier_answers.package_name | default(package_name) %}
    {# An update replays every stored answer, and must keep a name that an older release took. #}
    {% set is_settled = earlier_answers.package_name == package_name
    or 'existing_code' in _copier_conf.data %}
    {% if not package_name | regex_search('^[A-Za-z][A-Za-z0-9_]*\\Z') %}
    That is no Python identifier for a package. Start with an ASCII letter, and go on with
    letters, digits and "_": my_package.
    {% elif package_name in reserved_names.split() and not is_settled %}
    "{{ package_name }}" is a Python keyword, a standard module, or one that the checks need.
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
  choices: [auto, pyright, basedpyright, mypy, ty, pyrefly, none]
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
  choices: [claude, codex, gemini, copilot, cursor]
  default: [claude, codex]
  validator: >-
    {% from 'template/partials/files.jinja' import obstacles, written_for with context %}
    {{ 'Choose at least one of claude, codex, gemini, copilot and cursor.' if not agents }}
    {{ 'Only the Python gate works in Cursor. Leave out cursor, or add -d gate_script=python.'
    if 'cursor' in agents and gate_script != 'python' }}
    {{ obstacles(written_for(dict(existing_code=existing_code, type_checker=type_checker,
    gate_script=gate_script, agents=agents, pre_commit=false, ci='none'), files_by_answer).split()) }}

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

# The files of a CI that seems to run the tests. Copier cannot read them, so it goes by their names.
own_ci:
  type: yaml
  when: false
  default: >-
    {% set other_work = '(?i)^gate\\.|release|publish|deploy|^cd\\.|docs|pages|stale|label|lock|codeql'
    ~ '|scorecard|secur|dependa|renovate|lint|format|pre-commit|spell|docker|claude|copilot|issue' %}
    [{% for glob in ['.github/workflows/*.y*ml', '.gitlab-ci.yml', '.circleci/config.yml',
    'azure-pipelines.yml', 'bitbucket-pipelines.yml', 'Jenkinsfile'] if existing_code %}
    {% for name in (destination_glob ~ '/' ~ glob) | fileglob | map('basename') | sort
    if name | regex_search('(?i)test|\\bci\\b') or not name | regex_search(other_work)
    %}{{ name | to_json }},{% endfor %}{% endfor %}]

ci:
  type: str
  help: Run the same checks in CI. A repository whose own CI runs the tests needs no second run
  choices: [github, none]
  default: "{{ 'none' if own_ci else 'github' }}"
  validator: >-
    {% from 'template/partials/files.jinja' import obstacles with context %}
    {{ obstacles(files_by_answer.ci_github) if ci == 'github' }}

ci_services:
  type: str
  help: The services of your Compose file that the tests need in CI, such as "db redis", or empty
  default: ""
  when: "{{ ci == 'github' }}"
  validator: >-
    {% if ci_services | trim and not (' ' ~ ci_services | trim) | regex_search('(?a)^( +\\w[\\w.-]*)+\\Z') %}
    Give the names that your Compose file has under `services`, with spaces between them: db redis.
    {% endif %}

license:
  type: str
  help: The licence for the metadata, as an SPDX expression such as MIT or Apache-2.0, or none
  default: none
  when: "{{ not existing_code }}"
  validator: >-
    {% set name = '\\(*(?!(?i:[AL]?GPL|BSD|Apache|MPL|proprietary)(v[\\d.]+)?(?![-\\w])|mit\\b)[\\w.-]+\\+?\\)*' %}
    {% if not license | regex_search('(?a)^' ~ name ~ '( (AND|OR|WITH) ' ~ name ~ ')*\\Z') %}
    That is no SPDX expression. Give one from https://spdx.org/licenses, such as MIT, Apache-2.0,
    BSD-3-Clause, GPL-3.0-or-later or "MIT OR Apache-2.0". For no licence, answer none.
    {% endif %}

publish:
  type: bool
  help: Add a GitHub workflow that publishes each version tag to PyPI
  default: false

cooldown:
  type: bool
  ask: false
  help: Whether uv waits a week for new releases. An update leaves an older project's lock alone
  default: "{{ not earlier_answers and not existing_code }}"

setup_steps:
  type: bool
  ask: false
  help: Whether `copilot` also brings the workflow that sets up its cloud agent
  default: true

# Values that several files share. They are never asked, and never stored.

# Whether `adopt` writes the repository's plan, and its commands into AGENTS.md.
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
    {{ {'ty': 'ty check', 'pyrefly': 'pyrefly check', 'none': ''}.get(checker, checker) }}

server_command:
  type: yaml
  when: false
  default: >-
    {{ {'pyright': ['pyright-langserver', '--stdio'], 'ty': ['ty', 'server'],
    'basedpyright': ['basedpyright-langserver', '--stdio'],
    'pyrefly': ['pyrefly', 'lsp']}.get(checker, []) | to_json }}

# What these answers leave out, with the folders that would stay empty.
unwanted_paths:
  type: yaml
  when: false
  default: >-
    {% from 'template/partials/files.jinja' import folders_of, written_for %}
    {% set all = files_by_answer.values() | sum(start=[]) %}
    {% set wanted = written_for(dict(existing_code=existing_code, type_checker=type_checker,
    gate_script=gate_script, agents=agents, pre_commit=pre_commit, ci=ci, publish=publish,
    setup_steps=setup_steps),
    files_by_answer).split() %}
    {{ (all + folders_of(all).split()) | reject('in', wanted + folders_of(wanted).split())
    | unique | list | to_json }}

publishing_steps:
  type: str
  when: false
  default: |
    {% if license != 'none' and existing_code -%}
    Your pyproject.toml was kept. Add license = "{{ license }}" to it, and the licence's text as LICENSE.
    {% elif license != 'none' and not (destination_glob ~ '/LICEN[CS]E*') | fileglob -%}
    The metadata names the licence {{ license }}. Add its text as a file named LICENSE.
    {% endif -%}
    {% if publish and '.github/workflows/release.yml' in preexisting -%}
    Your own .github/workflows/release.yml was kept, so the template added no release workflow.
    {% elif publish and not earlier_answers.publish -%}
    To publish, add a trusted publisher on PyPI: workflow release.yml, environment pypi.
    {% endif -%}
