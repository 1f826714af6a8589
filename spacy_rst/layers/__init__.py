"""The Thinc models that a config names: encoders, and the wrapper around a network."""

#: Marks, in `Doc.user_data`, a treebank's text. The cache takes those and the training texts alone.
#: It is False on a copy that training sees only once.
FROM_CORPUS = "rst_from_corpus"
