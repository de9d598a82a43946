from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    """Includes the imports inside functions, and those for type checking."""
    return grimp.build_graph("nmfexplorer", cache_dir=None)


def test_no_modules_import_each_other_in_a_circle(graph):
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


@pytest.mark.parametrize("package", ["discovery", "annotation"])
def test_the_folders_of_a_task_form_no_circle(graph, package):
    assert not graph.nominate_cycle_breakers(f"nmfexplorer.{package}")
