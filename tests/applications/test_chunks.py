from hypothesis import given
from hypothesis import strategies as st
from trees import HARVEST, build, chain, trees

TREE = build(HARVEST, sentences=True)


def texts(spans):
    return [span.text for span in spans]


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
    assert texts(TREE.chunks(max_tokens=5, length=len))[:3] == ["Altho", "ugh", "it"]


def test_space_tokens_do_not_count(nlp):
    tree = nlp("We  left \n early.")._.rst_tree
    assert texts(tree.chunks(max_tokens=4)) == texts(tree.summary(max_tokens=4)) == [tree.text]


def test_a_deep_tree_is_chunked():
    tree = chain(5000)
    assert sum(map(len, tree.chunks(max_tokens=100))) == 5000
