"""Loads and fingerprints plugins: Python files that add models, selectors and feature columns."""

import ast
import hashlib
import os
import sys
import uuid
import zlib
from importlib.util import module_from_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import ModuleType

import cloudpickle

from absa.utils.errors import AbsaError

PLUGINS_VARIABLE = "ABSA_PLUGINS"

_loading_modules: list[ModuleType] = []


def load_plugins() -> None:
    """Import each file in `ABSA_PLUGINS` once. Workers inherit the variable, and do the same.

    Raises:
        AbsaError: A listed path is not a Python file.
    """
    for name in filter(None, os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep)):
        path = Path(name).expanduser()
        module_name = f"absa_plugin_{zlib.crc32(os.fsencode(path.resolve())):x}"
        if module_name in sys.modules:
            continue
        spec = spec_from_file_location(module_name, path)
        if not (path.is_file() and spec and spec.loader):
            raise AbsaError(
                f"{PLUGINS_VARIABLE} names {path}, which is not a Python file. "
                f'Give paths of .py files, separated by "{os.pathsep}".'
            )
        sys.modules[module_name] = module = module_from_spec(spec)
        _loading_modules.append(module)
        try:
            # Not the loader: its bytecode cache misses a same-size edit within one second.
            exec(compile(path.read_bytes(), path.resolve(), "exec"), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
        finally:
            _loading_modules.pop()
        # A worker unpickles a run spec before it loads plugins, so it can't import this module yet.
        cloudpickle.register_pickle_by_value(module)


def fingerprint_source(definition: object) -> str:
    """Fingerprint the source code of a model, selector or column that is being registered.

    It covers the plugin file being loaded, the module that defines `definition`, and the user's
    modules that these import at top level. Paths are not included, so a plugin can be moved.

    Args:
        definition: A class or another callable.

    Returns:
        A SHA-256 digest. For code without a file, as in a notebook, a random value, so that no
        stored result is reused.
    """
    defining_module = sys.modules.get(getattr(definition, "__module__", ""))
    # Outside a plugin file, a wrapper such as `partial` hides where the user's code is.
    if defining_module and _get_package_name(defining_module) in sys.stdlib_module_names:
        defining_module = None
    if not (_loading_modules or _get_source_path(defining_module)):
        return uuid.uuid4().hex
    pending_modules = [*_loading_modules, defining_module]
    packages = {_get_package_name(module) for module in pending_modules if module} - {"absa"}
    checksums: dict[str, bytes] = {}
    while pending_modules:
        module = pending_modules.pop()
        path = _get_source_path(module)
        if module is None or path is None or module.__name__ in checksums:
            continue
        checksums[module.__name__] = hashlib.sha256(path.read_bytes()).digest()
        pending_modules += [
            imported
            for imported in _list_imports(module, path)
            if _get_package_name(imported) in packages or not _is_library(imported)
        ]
    return hashlib.sha256(b"".join(sorted(checksums.values()))).hexdigest()


def _get_package_name(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _get_source_path(module: ModuleType | None) -> Path | None:
    path = Path(getattr(module, "__file__", None) or "")
    return path if path.suffix == ".py" and path.is_file() else None


def _is_library(module: ModuleType) -> bool:
    if _get_package_name(module) in {"absa", *sys.stdlib_module_names}:
        return True
    path = _get_source_path(module)
    return path is None or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _list_imports(module: ModuleType, path: Path) -> list[ModuleType]:
    """Return the loaded modules that the top-level import statements of `module` name."""
    names = []
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            relative_name = "." * statement.level + (statement.module or "")
            parent = resolve_name(relative_name, module.__package__)
            names += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return [imported for name in names if (imported := sys.modules.get(name))]
