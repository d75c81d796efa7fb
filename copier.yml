# The questions. What gets rendered is in template/project/, where a condition in a name picks a
# file. template/house/ is for a team's own rules, and template/partials/ for what files share.
# In a file whose path holds a quote, Jinja needs an `else` in every inline `if`.
_min_copier_version: "9.19" # 9.18 ignores `ask: false` and prompts
_subdirectory: template/project
_envops:
  undefined: jinja2.StrictUndefined # So that no `{{ text }}` vanishes from a team's rules.
_external_data:
  previous: "{{ _copier_conf.answers_file }}"
_message_after_copy: "{% include 'template/partials/after_copy.jinja' %}"
_message_after_update: "{% include 'template/partials/after_update.jinja' %}"

# An update also renders these with an earlier release's answers.
_exclude:
  - __pycache__
  - "{% for path in preexisting %}/{{ path }}\n{% endfor %}"
  - "{% if gate_script != 'python' %}/.agents/gate\n/.agents/gate.py{% endif %}"
  # Samples are the user's from the first copy on, so no update touches or restores them.
  - "{% if existing_code or _copier_operation == 'update' %}/src\n/tests\n/README.md{% endif %}"

# What is there already. `when: false` computes a value each time; `ask: false` also stores it.

earlier_answers:
  type: yaml
  when: false
  default: >-
    {% from 'template/partials/destination.jinja' import has with context %}
    {{ (_external_data.previous if has(_copier_conf.answers_file) else {}) | to_json }}

existing_code:
  type: bool
  ask: false
  help: Whether Python code was here before the template, which then brings no samples
  default: "{% import 'template/partials/destination.jinja' as it with context %}{{ it.has_code() != '' }}"

# The main questions.

project_name:
  type: str
  help: The project's name, as it would be published
  ask: "{{ not existing_code }}"
  default: >-
    {% import 'template/partials/reserved_names.jinja' as reserved -%}
    {% set name = _folder_name | regex_replace('[^A-Za-z0-9._-]+', '-') | trim('._-') or 'my-project' -%}
    {{ 'my-' if name | lower | regex_replace('[._-]+', '-') in reserved.projects }}{{ name }}
  validator: "{% import 'template/partials/answers.jinja' as check with context %}{{ check.project_name(project_name) }}"

python_version:
  type: str
  help: The oldest Python to support, and the one to develop on
  ask: "{{ not existing_code }}"
  choices: ["3.11", "3.12", "3.13", "3.14"]
  default: "3.11"

type_checker:
  type: str
  help: The type checker. auto takes the one that your code already uses, if any
  choices: [auto, pyright, basedpyright, mypy, ty, pyrefly, none]
  default: "{{ 'auto' if existing_code else 'pyright' }}"

agents:
  type: str
  help: The coding agents to set up
  multiselect: true
  choices: [claude, codex, gemini, copilot, cursor]
  default: [claude, codex]
  validator: "{{ 'Choose at least one.' if not agents }}"

gate_script:
  type: str
  help: The gate sends the agent back until lint, types and tests pass. Which one?
  choices:
    "python: also sees skipped tests, untested code and lost work": python
    "bash: one short script that only runs the checks": bash
    "powershell: the same script, for Windows": powershell
  default: python
  validator: "{{ 'Cursor needs the Python gate.' if 'cursor' in agents and gate_script != 'python' }}"

block_budget:
  type: int
  help: How often the gate sends the agent back for one prompt, before it tells you
  default: 3
  validator: "{{ 'Give a positive whole number.' if block_budget < 1 }}"

powershell:
  type: bool
  help: Does Claude Code use PowerShell here? It then needs rules of its own
  ask: "{{ 'claude' in agents and gate_script != 'powershell' }}"
  default: false

# More options. `-d` sets each of them, whether it is asked or not.

more_options:
  type: bool
  help: More options? Author, command line, coverage, pre-commit, CI, licence
  default: false

package_name:
  type: str
  help: The name to import, and the folder under src/
  ask: &for_new_code "{{ more_options and not existing_code }}"
  default: >-
    {% import 'template/partials/reserved_names.jinja' as reserved -%}
    {% set name = project_name | lower | regex_replace('[._-]+', '_') -%}
    {{ 'pkg_' if name[:1].isdigit() or name in reserved.modules }}{{ name[:56] }}
  validator: "{% import 'template/partials/answers.jinja' as check with context %}{{ check.package_name(package_name) }}"

description: {type: str, help: One line on what the project does, ask: *for_new_code, default: ""}
user_name: {type: str, help: "The author's name, or empty", ask: *for_new_code, default: ""}
user_email: {type: str, help: "The author's email address, or empty", ask: *for_new_code, default: ""}
entry_point: {type: bool, help: Add a command of the project's name, ask: *for_new_code, default: false}

coverage:
  type: yaml
  help: The percentage that tests must cover. 0 is off; auto takes your own threshold
  ask: "{{ more_options and gate_script == 'python' }}"
  default: "{{ 'auto' if existing_code else 90 }}"
  validator: >-
    {{ 'Give a number from 0 to 100, or auto.' if coverage != 'auto'
    and (coverage is boolean or coverage is not number or not 0 <= coverage <= 100) }}

pre_commit:
  type: bool
  help: Add a pre-commit config, and have the gate run it
  ask: "{{ more_options }}"
  default: false

ci:
  type: str
  help: Run the same checks in CI. Leave it out if your own CI runs the tests
  ask: "{{ more_options }}"
  choices: [github, none]
  default: "{% import 'template/partials/destination.jinja' as it with context %}{{ 'none' if it.own_ci() else 'github' }}"

ci_services:
  type: str
  help: The Compose services that the tests need in CI, such as "db redis", or empty
  ask: "{{ more_options and existing_code and ci == 'github' }}"
  default: ""
  validator: >-
    {{ 'Write the names as in: db redis' if not (ci_services ~ ' ') | regex_search('(?a)^ *(\\w[\\w.-]* +)*\\Z') }}

license:
  type: str
  help: "The licence: an SPDX expression such as MIT, or Proprietary, or none"
  ask: *for_new_code
  default: none
  validator: "{% import 'template/partials/answers.jinja' as check with context %}{{ check.license(license) }}"

publish:
  type: bool
  help: Add a GitHub workflow that publishes each version tag to PyPI
  ask: "{{ more_options and license != 'Proprietary' }}"
  default: false
  validator: "{{ 'Proprietary is not for upload. Say no.' if publish and license == 'Proprietary' }}"

# Stored, and never asked.

cooldown:
  type: bool
  ask: false
  help: Whether uv waits a week for new releases. An update leaves an older project's lock alone
  default: "{{ not earlier_answers and not existing_code }}"

first_release:
  type: str
  ask: false
  help: The release that the project began with. An update rewords no line that it may have edited
  default: "{{ '0.3' if not earlier_answers else '0.2' if 'publish' in earlier_answers else '0.1' }}"

setup_steps: {type: bool, ask: false, help: Whether `copilot` brings its cloud workflow, default: true}

preexisting:
  type: yaml
  ask: false
  help: Files that are the user's own, and that the template never writes
  default: >-
    {% from 'template/partials/destination.jinja' import users_files with context %}
    {{ (earlier_answers.get('preexisting', []) + users_files().split()) | unique | list | to_json }}
  # Copier keeps a stored answer until it fails validation, and then takes the default.
  validator: >-
    {% from 'template/partials/destination.jinja' import obstacles, users_files with context %}
    {{ obstacles() or ('Outdated' if users_files().split() | reject('in', preexisting) | list) }}

# Values that several files share. They are never asked, and never stored.

house: {type: yaml, when: false, default: "{% include 'template/partials/house.jinja' %}"}
adopts: {type: bool, when: false, default: "{{ existing_code and gate_script == 'python' }}"}
checker: {type: str, when: false, default: "{{ type_checker | replace('auto', 'none' if existing_code else 'pyright') }}"}
coverage_goal: {type: yaml, when: false, default: "{{ coverage | replace('auto', 0 if existing_code else 90) }}"}

type_command:
  type: str
  when: false
  default: "{{ {'ty': 'ty check', 'pyrefly': 'pyrefly check', 'none': ''}.get(checker, checker) }}"

check_command:
  type: str
  when: false
  default: >-
    {{ {'python': 'uv run .agents/gate.py check', 'bash': 'bash .agents/gate.sh check',
    'powershell': 'pwsh -NoProfile -File .agents/gate.ps1 check'}[gate_script] }}

by_hand: # What the user of a one-file gate has to merge into their own files.
  type: yaml
  when: false
  default: >-
    {% from 'template/partials/upstream.jinja' import chosen with context %}
    {{ (chosen | selectattr('path', 'in', preexisting) | list if gate_script != 'python' else []) | to_json }}
