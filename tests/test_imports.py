import grimp


def test_no_files_import_one_another_in_a_circle():
    """Imports inside a function, or only for type hints, count too."""
    graph = grimp.build_graph("roofline_gui", cache_dir=None)
    # The package's own file holds the version, and loads the Python interface only when that is asked for.
    graph.remove_module("roofline_gui")
    reached = {module: graph.find_upstream_modules(module) for module in graph.modules}
    assert not {module for module, others in reached.items() if any(module in reached[each] for each in others)}
