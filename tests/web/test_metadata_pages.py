"""The web app slices by metadata."""

import httpx2 as httpx
from helpers import write


def test_a_recurring_field_is_offered_and_leads_to_its_trials(serve):
    log = [{"task_id": f"task-{n}", "task_success": True, "intent": ["refund", "track"][n % 2]} for n in range(6)]
    with httpx.Client(base_url=serve(write("log.jsonl", log)), trust_env=False, timeout=60) as client:
        assert "by=metadata.intent" in client.get("/scorecard").text
        trials = client.get("/trials", params={"by": "metadata.intent", "slice": "track"}).text
        assert [n for n in range(6) if f"task-{n}" in trials] == [1, 3, 5]
        assert "slice=refund" in client.get("/scorecard", params={"by": "metadata.intent"}).text
        assert "The keys are: intent" in client.get("/scorecard", params={"by": "metadata.intnet"}).text
