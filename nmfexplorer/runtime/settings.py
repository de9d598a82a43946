"""Declared parameters, and the validated, frozen models that hold their values."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema

from nmfexplorer.runtime.errors import InputError

Value = TypeVar("Value")

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@dataclass(frozen=True, eq=False)
class Parameter(Generic[Value]):
    """One setting. Its option, its control, its checks and how it is saved follow from this.

    Parameters
    ----------
    name
        The keyword in Python. The option is the same with `-` for `_`.
    default
        An int, float, bool or str; or None, which then stays a valid value.
    description
        For `--help` and the tooltip.
    title
        The control's label. By default it is made from the name.
    kind
        The type of the values, where the default is None and there are no choices.
    minimum, maximum
        Inclusive limits of a number.
    choices
        The names that it may take, each with a description.
    unset
        What None means, in a few words.
    start
        The value that the control takes when it is switched on.

    Examples
    --------
    >>> Parameter("votes", 5, "How many photos vote.", minimum=1).check(3)
    3
    """

    name: str
    default: Value
    description: str
    _: KW_ONLY
    title: str = ""
    kind: type | None = None
    minimum: float | None = None
    maximum: float | None = None
    choices: Mapping[str, object] = field(default_factory=dict)
    unset: str = "none"
    start: float | None = None

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def value_type(self) -> type:
        return self.kind or (str if self.default is None else type(self.default))

    @property
    def expected(self) -> str:
        """The valid values, in words."""
        names = ", ".join(self.choices)
        if names and self.value_type is str:
            return names
        text = _KINDS[self.value_type]
        if self.minimum is not None and self.maximum is not None:
            text += f" from {self.minimum:,} to {self.maximum:,}"
        elif self.minimum is not None:
            text += f" of at least {self.minimum:,}"
        elif self.maximum is not None:
            text += f" of at most {self.maximum:,}"
        return f"{text}, or {names}" if names else text

    def check(self, value: object, *, text: bool = False) -> Value:
        """Validate a value, or with `text` parse it as typed. Raises `InputError`."""
        if type(value).__module__ == "numpy" and getattr(value, "ndim", 1) == 0:
            value = value.item()  # type: ignore[attr-defined]
        try:
            return self._adapter.validate_python(value, strict=not text)
        except ValidationError:
            if self.choices and self.value_type is str:
                message = f"There is no {self.name} {value!r}. Choose {self.expected}."
            else:
                subject = self.flag if text else f"The setting {self.name}"
                message = f"{subject} must be {self.expected}, not {value!r}."
            raise InputError(message) from None

    @cached_property
    def _adapter(self) -> TypeAdapter[Value]:
        kind: Any = self.value_type
        if kind in (int, float):
            finite = {"allow_inf_nan": False} if kind is float else {}
            kind = Annotated[kind, Field(ge=self.minimum, le=self.maximum, **finite)]  # type: ignore[call-overload]
        if self.choices:
            names: Any = Literal[tuple(self.choices)]
            kind = names if kind is str else kind | names
        if self.default is None:
            kind = kind | None
        return TypeAdapter(kind)

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> CoreSchema:
        """Let `Annotated[type, parameter]` declare a field of a `SettingsModel`."""
        return core_schema.no_info_plain_validator_function(self.check)


class SettingsModel(BaseModel):
    """Frozen, hashable settings. Invalid values raise `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            cause = first.get("ctx", {}).get("error") or f"Setting {name}: {first['msg']}."
            raise InputError(str(cause)) from None

    def using(self, **changes: Any) -> Self:
        """Return a validated copy with some values changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def declared(cls) -> dict[str, Parameter[Any]]:
        """Return the parameters behind the fields, by field name."""
        return {
            name: each
            for name, info in cls.model_fields.items()
            for each in info.metadata
            if isinstance(each, Parameter)
        }


class PartSettings(SettingsModel):
    """Settings that also hold the values of parts' own parameters, installed or not."""

    model_config = ConfigDict(extra="allow")

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        super().__init__(**{k: v for k, v in values.items() if v is not None or k in fields})

    def __getitem__(self, parameter: Parameter[Value]) -> Value:
        """Return the value of a parameter, or its default if it has none here."""
        value = dict(self).get(parameter.name)
        return parameter.default if value is None else parameter.check(value)


SEED = Parameter(
    "seed",
    0,
    "Of the vocabulary, the splits and the factorisation. The same seed gives the same result.",
    minimum=0,
    maximum=2**32 - 1,
)
