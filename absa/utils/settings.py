"""The base class of all configs, and their parsing from dotted keys and YAML files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, override

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from absa.utils.errors import AbsaError, make_unknown_name_error, prefix_errors
from absa.utils.paths import get_resource_directory

# The strings that unset an optional parameter on the command line.
_NONE_STRINGS = ("none", "None", "null")


def split_list(value: object) -> object:
    """Split a string `value` at commas and whitespace, and return any other value unchanged."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


# A field of names, which also accepts one string such as "a,b" from the command line.
NameList = Annotated[tuple[str, ...], BeforeValidator(split_list)]


class Settings(BaseModel):
    """Typed, validated and immutable parameters. A field's docstring is its reference entry.

    A field whose default is another `Settings` is a group. Users address its fields by dotted keys,
    such as `training.epochs`.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def get_dotted_fields(cls) -> dict[str, FieldInfo]:
        """Return the field of every parameter, including those in groups, by dotted key."""
        fields: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Settings):
                group_fields = field.default.get_dotted_fields()
                fields |= {f"{name}.{key}": value for key, value in group_fields.items()}
            else:
                fields[name] = field
        return fields

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Create settings from `values`, which has nested or dotted keys, and may have strings.

        Raises:
            AbsaError: A key is unknown, or a value is invalid.
        """
        fields = cls.get_dotted_fields()
        nested_values: dict[str, Any] = {}
        for key, value in flatten(values).items():
            if key not in fields:
                raise make_unknown_name_error("parameter", key, fields)
            *group_names, field_name = key.split(".")
            group = nested_values
            for group_name in group_names:
                group = group.setdefault(group_name, {})
            is_unset = fields[key].default is None and value in _NONE_STRINGS
            group[field_name] = None if is_unset else value
        try:
            return cls.model_validate(nested_values)
        except ValidationError as error:
            raise AbsaError(format_validation_error(error)) from None

    def to_flat_dict(self) -> dict[str, Any]:
        """Return all values as JSON types, by dotted key."""
        return flatten(self.model_dump(mode="json"))

    def get_non_default_values(self) -> dict[str, Any]:
        """Return the items of `to_flat_dict` that differ from their defaults.

        A run key or cache key that is built from these stays the same when a parameter is added.
        """
        return flatten(self.model_dump(mode="json", exclude_defaults=True))

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with `changes` applied, which are validated as in `parse`."""
        return self.parse(self.to_flat_dict() | flatten(changes))


def flatten(values: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the nested mappings in `values` to dotted keys."""
    flat_values: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat_values |= {f"{key}.{subkey}": item for subkey, item in flatten(value).items()}
        else:
            flat_values[str(key)] = value
    return flat_values


def format_validation_error(error: ValidationError, *settings_classes: type[Settings]) -> str:
    """Return one line per problem in `error`, with its key, its value and the cause.

    For an unknown key, the line suggests a field of `settings_classes`.
    """
    field_names = [name for cls in settings_classes for name in cls.model_fields]
    lines = []
    for detail in error.errors():
        location = ".".join(part for part in detail["loc"] if isinstance(part, str))
        if detail["type"] == "extra_forbidden":
            unknown_key = str(detail["loc"][-1])
            lines.append(f"{location}: {make_unknown_name_error('key', unknown_key, field_names)}")
            continue
        cause = detail["msg"].removeprefix("Value error, ").rstrip(".")
        if not isinstance(detail["input"], Mapping):
            location += f" = {detail['input']!r}"
        lines.append(f"{location}: {cause}." if location else f"{cause}.")
    return "\n".join(lines)


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in the YAML or JSON file `path`.

    Raises:
        AbsaError: The file is unreadable or malformed, repeats a key, or is not a mapping.
    """
    try:
        content = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise AbsaError(f"{path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise AbsaError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise AbsaError(f"{path} needs lines of the form `key: value`.")
    return content


def list_bundled_definitions(directory_name: str) -> dict[str, Path]:
    """Return the YAML files of the resource directory `directory_name`, by file stem."""
    paths = sorted(get_resource_directory(directory_name).glob("*.yaml"))
    return {path.stem: path for path in paths}


def find_definition(kind: str, directory_name: str, name_or_path: str) -> Path:
    """Return the path of a user's YAML file, or of a bundled one.

    Args:
        kind: What the file defines, such as "experiment", for the error message.
        directory_name: The resource directory of the bundled definitions.
        name_or_path: An existing file, a path with a YAML suffix, or a bundled definition's name.

    Raises:
        AbsaError: `name_or_path` is none of these.
    """
    path = Path(name_or_path)
    if path.is_file() or path.suffix.lower() in (".yaml", ".yml"):
        return path
    bundled_paths = list_bundled_definitions(directory_name)
    if name_or_path.lower() not in bundled_paths:
        raise make_unknown_name_error(kind, name_or_path, bundled_paths)
    return bundled_paths[name_or_path.lower()]


def read_definition[Definition: Settings](
    path: Path, settings_class: type[Definition], *nested_classes: type[Settings], **overrides: Any
) -> Definition:
    """Read a YAML file as an instance of `settings_class`.

    Args:
        path: The file.
        settings_class: The class of the top-level mapping.
        *nested_classes: The classes of nested mappings, whose fields are suggested for a typo.
        **overrides: Top-level values that take precedence over the file's.

    Raises:
        AbsaError: The file is unreadable, or has an unknown key or an invalid value.
    """
    content = read_yaml(path)
    with prefix_errors(str(path)):
        try:
            return settings_class.model_validate(content | overrides)
        except ValidationError as error:
            message = format_validation_error(error, settings_class, *nested_classes)
            raise AbsaError(message) from None


class _UniqueKeyLoader(yaml.SafeLoader):
    """Rejects a duplicate key, of which PyYAML would silently keep the last value."""

    @override
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key_node.value for key_node, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f'"{key}" is given twice.')
        return super().construct_mapping(node, deep)
