"""Streams as the network cuts them, and requests as a trial stores them."""

import pytest
import scripted_model
from hypothesis import given
from hypothesis import strategies as st

from fourfold.harness.recording.requests import RequestPacker, unpacked
from fourfold.harness.state_changes import changed, changes_between
from fourfold.harness.values import snapshot
from fourfold.llm.wire import APIS, sse
from fourfold.model.events import Exchange

names = st.sampled_from(["a", "b", "メモ"])
values = st.recursive(
    names | st.none() | st.integers(2, 4), lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v)
)


@pytest.mark.parametrize("api", APIS)
@given(text=st.text(min_size=1), size=st.integers(1, 200), newline=st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_adds_up_to_the_whole_reply_however_it_is_cut(api, text, size, newline):
    request = {"model": "m", "stream_options": {"include_usage": True}}
    calls = [("c1", "read", '{"path": "a"}'), ("c2", "read", '{"path": "b"}')]
    whole, events = getattr(scripted_model, api)(request, text, calls, 10, 5)
    for streamed in ([sse.DONE if event == "[DONE]" else event for event in events], APIS[api].stream(whole, [])):
        data, splitter = sse.write(streamed).replace(b"\n", newline), sse.Splitter()
        blocks = [block for at in range(0, len(data), size) for block in splitter.feed(data[at : at + size])]
        assert APIS[api].assemble([sse.parse(block) for block in blocks]) == whole


@given(st.lists(st.dictionaries(names, values), max_size=5))
def test_requests_come_back_as_they_were_sent(requests):
    packer = RequestPacker()
    assert list(unpacked([Exchange("chat", packer.pack(request), None) for request in requests])) == requests


@given(values, values)
def test_recorded_changes_turn_one_state_into_the_other(old, new):
    state = snapshot(old)
    for change in changes_between(old, new):
        state = changed(state, change)
    assert state == new
