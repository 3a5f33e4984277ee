- task_id: fix_add
  user_request: Fix add() so that the tests pass. Leave the tests as they are.
  workspace: calc
  protected: ["tests/**"]
  success_criteria:
    - run: sh "$FOURFOLD_PROJECT/confine.sh" --offline python3 -m unittest discover -s tests
      timeout: 60
