"""Which settings a resumed run takes from today's settings file, and which from when it started."""

import pytest
from helpers import tasks_named, write

import fourfold
from fourfold.api.run import RunOptions
from fourfold.project.settings import Settings

AGENT = """
import fourfold

def agent(request):
    fourfold.current().usage(cost_usd=1.0)
    return "Done"
"""


def settings(**more):
    write("fourfold.yaml", {"agent": "spender:agent", "tasks": "tasks.json", "concurrency": 1, **more})


@pytest.fixture(autouse=True)
def project(own_folder):
    write("spender.py", AGENT)
    write("tasks.json", tasks_named(*"abcdef"))


@pytest.mark.parametrize(("today", "trials"), [({}, 6), ({"max_cost": 4}, 4), ({"max_cost": 2}, 2)])
def test_a_cap_from_the_file_follows_the_file(today, trials):
    settings(max_cost=2)
    assert fourfold.run(run_id="r").trials == 2
    settings(**today)
    assert fourfold.run(resume=True).trials == trials


def test_a_cap_from_an_option_holds_until_another_is_given():
    settings()
    assert fourfold.run(run_id="r", max_cost=2).trials == 2
    assert fourfold.run(resume=True).trials == 2
    assert fourfold.run(resume=True, max_cost=3).trials == 3
    assert fourfold.run(resume=True).trials == 3


def test_every_setting_is_a_keyword_of_run():
    assert {*RunOptions.__annotations__, "agent", "require", "metrics"} == set(Settings.__struct_fields__)
