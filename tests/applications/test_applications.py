import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import HARVEST, build, chain, trees

TREE = build(HARVEST, sentences=True)


def texts(spans):
    return [span.text for span in spans]


def test_summary_takes_the_most_nuclear_edus_in_text_order():
    assert texts(TREE.summary(max_tokens=4)) == ["the harvest was good"]
    assert texts(TREE.summary(max_tokens=8)) == ["the harvest was good", "The barns are full,"]
    assert texts(TREE.summary(max_tokens=100)) == texts(TREE.edus)
    assert TREE.summary(max_tokens=0) == []


def test_summary_fills_no_room_with_a_satellite_whose_nucleus_is_left_out():
    report = ("SN:attribution", "She said", "that the mill would stay shut.")
    tree = build(("NS:elaboration", "The river rose.", report))
    assert texts(tree.summary(max_tokens=6)) == ["The river rose."]
    assert texts(tree.summary(max_tokens=11)) == texts(tree.edus)


def test_summary_by_sentences():
    assert texts(TREE.summary(max_tokens=12, sentences=True)) == [TREE.root.nucleus.text]
    with pytest.raises(ValueError, match="no sentences"):
        build(HARVEST).summary(max_tokens=12, sentences=True)


def test_summary_keeps_an_interrupted_unit_together():
    tree = build(("NN:same-unit", ("NS:elaboration", "The mill,", "now very old,"), "is busy."))
    assert texts(tree.summary(max_tokens=4)) == ["The mill,", "is busy."]
    assert tree.summary(max_tokens=2) == []


def test_chunks_cut_at_the_weakest_link():
    assert texts(TREE.chunks(max_tokens=16)) == texts(TREE.root.children)


@given(trees, st.integers(1, 12))
def test_chunks_are_a_partition_within_budget_that_cuts_no_unit_which_fits(tree, budget):
    chunks = tree.chunks(max_tokens=budget)
    assert " ".join(texts(chunks)).split() == tree.text.split()
    assert all(0 < len(chunk) <= budget for chunk in chunks)
    for node in [*tree.nodes(), *tree.edus]:
        if len(node.text.split()) <= budget:
            assert not any(node.start_char < chunk.start_char < node.end_char for chunk in chunks)


def test_chunks_by_a_length_function():
    chunks = TREE.chunks(max_tokens=15, length=len)
    assert max(map(len, texts(chunks))) <= 15 and " ".join(texts(chunks)) == TREE.text
    with pytest.raises(ValueError, match="'Although' alone is longer"):
        TREE.chunks(max_tokens=5, length=len)


def test_space_tokens_do_not_count(nlp):
    tree = nlp("We  left \n early.")._.rst_tree
    assert texts(tree.chunks(max_tokens=4)) == texts(tree.summary(max_tokens=4)) == [tree.text]


def test_a_deep_tree_is_summarised_and_chunked():
    tree = chain(5000)
    assert texts(tree.summary(max_tokens=2)) == ["w00000", "w00001"]
    assert sum(map(len, tree.chunks(max_tokens=100))) == 5000
