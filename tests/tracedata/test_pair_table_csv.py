from tracedata.pair_table import is_pair_table, read_pair_table


def test_pairs_in_a_csv_file_are_a_project_and_a_row_without_a_label_is_named(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("source,target,label\nStop the kiln.,Open the relay.,1\nStop the kiln.,Log it.,0\nLog.,Log it.,\n")
    project = read_pair_table(path)
    assert project.sources.texts[0] == "Stop the kiln."
    assert project.targets.texts[:2] == ("Open the relay.", "Log it.")
    assert f"{path} row 4: no label" in project.left_out


def test_an_export_with_the_attributes_source_and_target_is_no_table_of_pairs(tmp_path):
    (path := tmp_path / "export.csv").write_text("ID,Text,Source,Target\nSYS-1,Stop the kiln.,Customer,Release 2\n")
    assert not is_pair_table(path)
