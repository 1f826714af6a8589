import pytest
import torch

from spacy_rst.nn import boundaries, layers, signals
from spacy_rst.nn.batch import Split


@pytest.mark.parametrize("steps", [3, 20, 45])
def test_an_lstm_gives_the_same_by_cells_whole_and_in_parts(monkeypatch, steps):
    monkeypatch.setattr(layers, "MAX_LSTM_STEPS", 20)
    lstm = torch.nn.LSTM(5, 4, batch_first=True).eval()
    rows = torch.randn(2, steps, 5, requires_grad=True)
    found, expected = layers.run_lstm(lstm, rows), lstm(rows)[0]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), rows) for x in (found, expected)))


def test_slices_do_not_change_what_is_read(monkeypatch):
    torch.manual_seed(0)
    head, scorer = signals.SignalHead(4, ["a", "b"]).eval(), boundaries.BoundaryScorer(4, 3, 0.0)
    vectors, nodes = torch.randn(1, 22, 4), [Split(0, 9, 22), Split(9, 15, 22)]
    above = signals.Ancestors.of(nodes, ["NS:x", "NN:y"], vectors.device)

    def read():
        return scorer(vectors), *head(layers.in_slices(head.project, vectors)[0], above)

    whole = read()
    for module in (layers, boundaries, signals):
        monkeypatch.setattr(module, "SLICE", 7)
    torch.testing.assert_close(read(), whole)


def test_convolve_is_the_layers_own_convolution():
    layer = torch.nn.Conv1d(4, 3, 5, padding=2)
    for rows in (torch.randn(1, 4), torch.randn(9, 4)):
        torch.testing.assert_close(layers.convolve(layer, rows), layer(rows.T).T)
