import pytest
import torch

from spacy_rst.nn import layers


@pytest.mark.parametrize("steps", [3, 20, 45])
def test_an_lstm_gives_the_same_by_cells_whole_and_in_parts(monkeypatch, steps):
    monkeypatch.setattr(layers, "MAX_LSTM_STEPS", 20)
    lstm = torch.nn.LSTM(5, 4, batch_first=True).eval()
    rows = torch.randn(2, steps, 5, requires_grad=True)
    found, expected = layers.run_lstm(lstm, rows), lstm(rows)[0]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), rows) for x in (found, expected)))
