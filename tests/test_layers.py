import ast

from mhqg_lib.runs.profiles import PACKAGE

LAYERS = [
    {"background", "errors", "settings", "files", "examples"},
    {"engine"},
    {"llm"},
    {"data", "reader"},
    {"annotate", "scoring"},
    {"verify"},
    {"methods"},
    {"recipes"},
    {"runs"},
    {"views"},
    {"cli", "__main__", "__init__"},
]


def test_imports_run_one_way():
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = level[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("mhqg_lib"):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                upward += [(path.name, name) for name in names if level[name.split(".")[1]] > own]
    assert upward == []
