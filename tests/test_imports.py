"""The structure of the source: layers, import cycles and package sizes. Lazy imports count."""

import ast
import graphlib
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCE_DIRECTORIES = ("sensegraph", "loader", "analysis", "cypher", "jaist")
# A package may import itself and the layers before its own.
LAYERS = [
    ["errors"],
    ["utils"],
    ["core"],
    ["loader", "analysis", "cypher"],
    ["jaist", "engines"],
    ["graph"],
    ["entries"],
    ["methods"],
    ["tagging", "editing"],
    ["comparison", "dictionary", "evaluation"],
    ["output"],
    ["tagger_file"],
    ["workflows"],
    ["explorer", "integrations"],
    ["cli"],
]
LAYER_INDICES = {package: index for index, layer in enumerate(LAYERS) for package in layer}
DATABASE_FREE_PACKAGES = ("utils", "core", "loader", "analysis", "jaist", "engines")
MAX_MODULES_PER_DIRECTORY = 15


def get_module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "sensegraph" else ("sensegraph", *parts)).removesuffix(".__init__")


def get_package(module):
    """Return the package directly below sensegraph that contains `module`."""
    return module.split(".")[1]


def list_imported_names(path):
    """Yield "module" for each `import module`, and "module.name" for each `from module import name`."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


SOURCE_PATHS = [path for directory in SOURCE_DIRECTORIES for path in (ROOT / directory).rglob("*.py")]
IMPORTED_NAMES = {get_module_name(path): set(list_imported_names(path)) for path in SOURCE_PATHS}
# The root package only re-exports the public names.
DEPENDENCIES = {
    module: {
        name if name in IMPORTED_NAMES else name.rpartition(".")[0]
        for name in names
        if name.startswith(("sensegraph", ".", *(f"{directory}." for directory in SOURCE_DIRECTORIES)))
    }
    for module, names in IMPORTED_NAMES.items()
    if module != "sensegraph"
}
IMPORT_EDGES = [(module, dependency) for module in DEPENDENCIES for dependency in DEPENDENCIES[module]]


def test_imports_are_absolute_and_name_a_submodule():
    assert len(IMPORT_EDGES) > 500
    assert [edge for edge in IMPORT_EDGES if edge[1] not in DEPENDENCIES] == []


def test_packages_import_only_lower_layers():
    violations = [
        (module, dependency)
        for module, dependency in IMPORT_EDGES
        if get_package(module) != get_package(dependency)
        and LAYER_INDICES[get_package(module)] <= LAYER_INDICES[get_package(dependency)]
    ]
    assert violations == []


def test_modules_have_no_import_cycle():
    assert set(graphlib.TopologicalSorter(DEPENDENCIES).static_order()) == DEPENDENCIES.keys()


def test_no_module_imports_a_private_name():
    private_imports = [
        (module, name)
        for module, names in IMPORTED_NAMES.items()
        for name in names
        if name.startswith("sensegraph.") and "._" in name
    ]
    assert private_imports == []


@pytest.mark.parametrize("package", DATABASE_FREE_PACKAGES)
def test_lower_packages_do_not_import_the_database(package):
    names = {
        name for module in DEPENDENCIES if get_package(module) == package for name in IMPORTED_NAMES[module]
    }
    assert [name for name in names if name.startswith(("neo4j", "sensegraph.cypher"))] == []


def test_no_module_imports_torch_or_transformers():
    packages = {name.partition(".")[0] for names in IMPORTED_NAMES.values() for name in names}
    assert "ctranslate2" in packages
    assert not packages & {"torch", "transformers"}


def test_no_directory_has_too_many_modules():
    module_counts = Counter(path.parent for path in SOURCE_PATHS if path.stem != "__init__")
    assert [path for path, count in module_counts.items() if count > MAX_MODULES_PER_DIRECTORY] == []


def test_the_wheel_lists_every_package():
    listed_packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed_packages) == {get_module_name(path.with_stem("__init__")) for path in SOURCE_PATHS}
