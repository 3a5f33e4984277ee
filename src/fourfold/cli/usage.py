"""The errors of a command line that cannot be parsed."""

from typing import get_args

import cyclopts

from fourfold.model.errors import closest, suggest
from fourfold.model.language import tr, translation


def usage_problem(error: cyclopts.CycloptsError) -> str:
    """Word a usage error, and point to the command's help."""
    command = " ".join(["fourfold", *(error.command_chain or ()), "--help"])
    return tr("{problem} See `{command}`.", problem=_problem(error).rstrip(), command=command)


def _problem(error: cyclopts.CycloptsError) -> str:
    name = error.argument.name if error.argument else ""
    match error:
        case cyclopts.MissingArgumentError(keyword=None, argument=cyclopts.Argument() as argument):
            return tr("{name} is missing. {name}: {help}", name=name, help=translation(argument.parameter.help or ""))
        case cyclopts.MissingArgumentError():
            return tr("{name} needs a value.", name=name)
        case cyclopts.RepeatArgumentError(token=token):
            return tr("{name} is given twice. Keep one.", name=token.keyword)
        case cyclopts.UnusedCliTokensError():
            return tr('did not expect "{words}".', words=" ".join(error.unused_tokens or ()))
        case cyclopts.UnknownCommandError(unused_tokens=[word, *_], app=cyclopts.App() as app):
            commands = [command for command in app if not command.startswith("-")]
            return tr('there is no command "{word}". {advice}', word=word, advice=_nearest(word, commands))
        case cyclopts.UnknownOptionError(token=token):
            word = (token.keyword or token.value).partition("=")[0]
            options = [option for each in error.argument_collection for option in each.names if option.startswith("-")]
            return tr("there is no option {word}. {advice}", word=word, advice=_nearest(word, options))
        case cyclopts.CoercionError(token=cyclopts.Token(value=value)):
            return _wrong_value(name, value, error.target_type)
    return str(error)


def _nearest(word: str, known: list[str]) -> str:
    match = closest(word, known, cutoff=0.6)
    return tr('Did you mean "{match}"?', match=match) if match else ""


def _wrong_value(name: str, value: str, wanted: object) -> str:
    kinds: dict[object, str] = {int: tr("a whole number"), float: tr("a number"), bool: tr("true or false")}
    if wanted in kinds:
        return tr('{name} takes {kind}, not "{value}".', name=name, kind=kinds[wanted], value=value)
    advice = suggest(value, map(str, get_args(wanted)), most=20)
    return tr('{name} cannot be "{value}". {advice}', name=name, value=value, advice=advice)
