tasks: tasks.yaml
trials: 3
concurrency: 4
timeout: 600
max_steps: 50
rules:
  no_push: {never: {shell: git push}}
