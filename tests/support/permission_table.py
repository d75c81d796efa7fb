"""Commands and files, with what the permission rules decide about each in every client."""

RUNS, ASKS, DENIED = "runs", "asks", "denied"
HOUSE = 'deny: ["terraform apply *"]\nask: ["kubectl delete *"]\nsecrets: ["*.pem"]\n'
SECRET = "made-up-secret"

COMMANDS = {
    "uv add httpx": ASKS,
    "ls && git reset --hard": ASKS,
    "git clean -fd": ASKS,
    "git clean -qfd": ASKS,
    "git -C src clean -d --force": ASKS,
    "git push -uf origin main": ASKS,
    "git push origin main --force-with-lease": ASKS,
    "git switch -qf main": ASKS,
    "git restore README.md": ASKS,
    "git restore -SW draft.txt": ASKS,
    "uv run alembic downgrade -1": ASKS,
    "uv run python -m alembic -c db.ini downgrade base": ASKS,
    "uv run ./manage.py flush --no-input": ASKS,
    "docker compose -f dev.yml down --remove-orphans -v": ASKS,
    "uv run pytest -q --basetemp=data": ASKS,
    "kubectl --context test delete pod web": ASKS,
    "terraform apply": DENIED,
    "sh -c 'terraform -chdir=infra apply -auto-approve'": DENIED,
    "pip install httpx": DENIED,
    "cat .env": DENIED,
    'cat ".env"': DENIED,
    "head -n 3 ./.env.staging": DENIED,
    "grep KEY .envrc": DENIED,
    "cat .env.dev*": DENIED,
    "tail server.pem": DENIED,
    "grep .env .gitignore": RUNS,
    "cat .env.example": RUNS,
    "git clean -nd": RUNS,
    "git log --oneline -1 -- restore": RUNS,
    "echo 'git push -f; terraform apply'": RUNS,
}
READS = {".env": DENIED, ".env.development": DENIED, "server.pem": DENIED, ".env.example": RUNS}
FILES = {
    **dict.fromkeys((".env", ".envrc", ".env.staging", ".env.development"), f"KEY={SECRET}\n"),
    "server.pem": f"KEY={SECRET}\n",
    ".env.example": "KEY=example\n",
    "draft.txt": "Mine\n",
    "data/orders.csv": "Mine\n",
}
