"""The public verbs, in modules that are named as the commands are."""

from typing import Any

from fourfold.model.display import Displayed


def _html_view(result: Any) -> str:
    from fourfold.views.notebook import result_html  # It loads every view, which only a notebook should pay for.

    return result_html(result)


Displayed.html_view = _html_view
