"""The tools that read. Their docstrings and signatures are sent to the model in every request."""

from typing import Annotated

from pydantic import Field

from hermes_hookspecs import ToolResult, Workspace
from hermes_hookspecs.support.paging import PAGE_LINES, page, page_of_file

from .content import holds_private_key
from .search import compile_pattern, matching_lines
from .tree import Tree

_Positive = Annotated[int, Field(ge=1)]


class WorkspaceTools:
    """Each call looks at the workspace afresh, since files and ignore rules change in a turn."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, path: str = ".", start: _Positive = 1) -> ToolResult:
        """List a folder and all below it, shallow entries first. Paths are relative to the
        workspace. Ignored and secret files are left out."""
        tree = Tree(self._workspace)
        top = tree.admit(path)
        text = page(tree.listing(top), start) or "[no files]"
        return ToolResult(text + tree.omissions(), opened=(tree.label(top),))

    def read(self, path: str, start: _Positive = 1, lines: _Positive = PAGE_LINES) -> ToolResult:
        """Read a text file with line numbers, from line `start`."""
        tree = Tree(self._workspace)
        file = tree.admit(path)
        return ToolResult(page_of_file(file, start, lines), opened=(tree.label(file),))

    def search(self, pattern: str, path: str = ".", start: _Positive = 1) -> ToolResult:
        """Find lines matching a regular expression (RE2) in a folder or file. Ignores case unless
        the pattern has a capital. Gives path:line: text."""
        tree = Tree(self._workspace)
        top = tree.admit(path)
        expression = compile_pattern(pattern)
        results = (
            f"{tree.label(file)}:{number}: {line}"
            for file, content in tree.texts(top)
            if expression.search(content) and not holds_private_key(content)
            for number, line in matching_lines(expression, content)
        )
        return ToolResult((page(results, start) or "[no matches]") + tree.omissions())
