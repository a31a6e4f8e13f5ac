from plugins.plugin_utils._inputs.files.yaml_writer import as_yaml


def test_text_that_a_reader_could_take_for_something_else_is_quoted():
    assert as_yaml([["gpu", "24Gi", "y", "1e3", "0o7"]]) == '---\n- gpu\n- 24Gi\n- "y"\n- "1e3"\n- "0o7"\n'


def test_a_shared_value_is_written_out_each_time():
    shared = ["x"]

    assert as_yaml([{"b": shared, "a": shared}]) == "---\na:\n  - x\nb:\n  - x\n"
