import gc
import re

from fourfold import scoring  # noqa: F401 - its modules hold most of the patterns
from fourfold.model.lazy_regex import LazyRegex, lazy_regex


def test_it_matches_as_the_compiled_pattern_does():
    pattern = lazy_regex("a+", re.IGNORECASE)
    assert [pattern.findall("Aa b a"), pattern.findall("b"), pattern.sub("-", "bAb")] == [["Aa", "a"], [], "b-b"]


def test_every_pattern_that_is_loaded_compiles():
    patterns = [each for each in gc.get_objects() if type(each) is LazyRegex]
    assert patterns
    assert all(each.pattern for each in patterns)
