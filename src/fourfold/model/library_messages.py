"""Plain words for what msgspec and the JSON and YAML parsers say about input that they refuse."""

from fourfold.model.language import Phrase, phrase, tr, values_in

_OPEN_QUOTE = phrase("a quote is not closed")
_BAD_BACKSLASH = phrase("a backslash between double quotes must be written twice")
_BAD_INDENT = phrase("a line is indented wrongly, or has text after a closing quote")
_TAB = phrase("a line is indented with a tab")
_OPEN_BRACKET = phrase("a comma or a closing bracket is missing")

# The first that fits is used. The keys are the libraries' own words, with a field where those vary.
_PLAIN_WORDS: dict[str, Phrase] = {
    # Python's json
    "Expecting value": phrase("a value is missing or has no quotes"),
    "Expecting ',' delimiter": _OPEN_BRACKET,
    "Expecting ':' delimiter": phrase("a colon is missing"),
    "Expecting property name{rest}": phrase("a name in double quotes is missing"),
    "Illegal trailing comma{rest}": phrase("there is a comma too many"),
    "Unterminated string{rest}": _OPEN_QUOTE,
    "Invalid control character{rest}": phrase("a line break or a control character stands between quotes"),
    "Invalid \\{kind}escape": _BAD_BACKSLASH,
    # libyaml
    "mapping values are not allowed{rest}": phrase("a colon stands where none can be"),
    "could not find expected ':'": phrase("a name has no colon and space after it"),
    "did not find expected key": _BAD_INDENT,
    "did not find expected '-' indicator": _BAD_INDENT,
    "did not find expected <document start>": _BAD_INDENT,
    "block sequence entries are not allowed{rest}": phrase("a list item must start on a line of its own"),
    "did not find expected ',' or {bracket}": _OPEN_BRACKET,
    "did not find expected node content": phrase("a value is missing or has no quotes"),
    "found unexpected end of stream": _OPEN_QUOTE,
    "found unexpected document indicator": _OPEN_QUOTE,
    "found unknown escape character": _BAD_BACKSLASH,
    "did not find expected hexdecimal number": _BAD_BACKSLASH,
    "found a tab character{rest}": _TAB,
    "found character that cannot start any token": phrase("a tab, @, % or ` stands at the start of a value"),
    "found undefined alias{rest}": phrase("a value starts with *"),
    "did not find expected alphabetic or numeric character": phrase("a value starts with * or &"),
    "unacceptable character{rest}": phrase("there is a control character"),
    # msgspec
    "Expected `{kind}` of length >= 1": phrase("this must not be empty"),
    "Expected `{kind}` of length >= {limit}": phrase("expected a length of at least {limit}"),
    "Expected `{kind}` of length <= {limit}": phrase("expected a length of at most {limit}"),
    "Expected `{kind}` >= {limit}": phrase("expected {kind} of at least {limit}"),
    "Expected `{kind}` <= {limit}": phrase("expected {kind} of at most {limit}"),
    "Expected `{kind}` > {limit}": phrase("expected {kind} above {limit}"),
    "Expected `{kind}` < {limit}": phrase("expected {kind} below {limit}"),
    "Expected `{kind}`": phrase("expected {kind}"),
}
_TYPE_WORDS = {
    "str": phrase("text"),
    "int": phrase("a whole number"),
    "float": phrase("a number"),
    "bool": phrase("true or false"),
    "array": phrase("a list"),
    "object": phrase("an object"),
}


def in_plain_words(message: str) -> str:
    """Reword a parser's message, in the language in use. One that is not known is left as it is."""
    for said, plain in _PLAIN_WORDS.items():
        if (values := values_in(message, said)) is not None:
            kinds = (str(_TYPE_WORDS.get(name, name)) for name in values.get("kind", "").split(" | ") if name != "null")
            return tr(plain.template, kind=tr(" or ").join(kinds), limit=values.get("limit", "").removesuffix(".0"))
    return message
