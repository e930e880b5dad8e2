"""What to simulate."""

import html
import json
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from slipstick import _core
from slipstick.errors import InputError


def _toml(value: object) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = str(Path(value).absolute())
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(str(key))} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise InputError(f"{value!r} is no value for a scene\n  Give a number, text, a path, a list or a dict.")


@dataclass(frozen=True)
class Scene:
    """The keys of a scene file. It never changes, it pickles, and it is checked when it is used."""

    _text: str = field(default="", repr=False)
    _source: str = "scene"
    _folder: Path = field(default=Path(), repr=False)
    _overrides: tuple[str, ...] = ()

    @staticmethod
    def load(file_or_example: str | os.PathLike[str]) -> "Scene":
        """A TOML file, or a built-in scene by its name."""
        text, source, folder = _core.find_scene(Path(file_or_example))
        return Scene(text, source, folder.absolute())

    @staticmethod
    def from_toml(text: str, folder: str | os.PathLike[str] = ".") -> "Scene":
        """Relative file names in the text start from `folder`."""
        return Scene(text, "scene", Path(folder).absolute())

    @staticmethod
    def from_dict(tables: Mapping[str, object], folder: str | os.PathLike[str] = ".") -> "Scene":
        """From nested dicts with the keys of a scene file."""
        return Scene.from_toml(
            "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in tables.items()), folder
        )

    def with_values(self, values: Mapping[str, object] | None = None, /, **parameters: object) -> "Scene":
        """A copy with other parameters, or keys by their dotted paths. Text is a name, file or formula."""
        changes = {**(values or {}), **parameters}
        return replace(
            self, _overrides=(*self._overrides, *(f"{key}={_toml(value)}" for key, value in changes.items()))
        )

    @property
    def parameters(self) -> Mapping[str, float]:
        """The values of `[parameters]`."""
        return MappingProxyType(self._recipe().parameters())

    def to_toml(self) -> str:
        """A scene file with every default filled in."""
        return self._recipe().resolved()

    def _repr_html_(self) -> str:
        changes = "".join(f"<li><code>{html.escape(change)}</code></li>" for change in self._overrides)
        return (
            f"<p><b>{html.escape(self._source)}</b></p><pre>{html.escape(self._text)}</pre><ul>{changes}</ul>"
        )

    def _recipe(self) -> _core.Recipe:
        return _core.Recipe(self._text, self._source, self._folder, self._overrides)
