"""The project's .env file, which an agent may load for itself."""

from io import StringIO
from pathlib import Path


def dotenv_values(folder: Path) -> dict[str, str]:
    """The variables that the folder's .env file sets, read as `load_dotenv()` reads them.

    So `${NAME}` is expanded, from the environment if it is set there and otherwise from the file.
    """
    file = folder / ".env"
    if not file.is_file():
        return {}
    from dotenv.main import DotEnv

    text = file.read_text("utf-8-sig", "replace")
    values = DotEnv(None, stream=StringIO(text), override=False).dict()
    return {name: value for name, value in values.items() if value}
