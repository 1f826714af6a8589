"""The GPU path, on a simulated device."""

import pytest
import torch
import typer
from simulated_gpu import GPU, SimulatedGpu, stand_in_for_cuda, stand_in_for_cupy
from thinc.api import Adam

from benchmarks import gpu, gpu_checks, synthetic
from benchmarks.gpu_checks import CHECKS, Rig
from spacy_rst.layers import optimizing
from spacy_rst.layers.transformer import FrozenTransformer
from spacy_rst.training.corpus import make_example, read_docs


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return synthetic.write_encoder(tmp_path_factory.mktemp("encoder"), synthetic.TINY)


@pytest.fixture(scope="module")
def rigs(encoder, tmp_path_factory):
    return [Rig(GPU, cupy, encoder, tmp_path_factory.mktemp("rig"), True) for cupy in (False, True)]


@pytest.fixture
def device(monkeypatch):
    restored = stand_in_for_cuda(monkeypatch)
    with SimulatedGpu() as simulated:
        simulated.restored = restored
        yield simulated


def test_the_simulated_device_refuses_what_cuda_does(device):
    there, here = torch.ones(3, device=GPU), torch.ones(3)
    assert (there[torch.tensor([0])] * torch.tensor(2)).device == GPU
    assert not there.cpu().is_cuda and device.to_host == [(3,)]
    with pytest.raises(RuntimeError, match="same device"):
        there + here
    with pytest.raises(RuntimeError, match="same device"):
        here[there.long()]
    with pytest.raises(TypeError, match="numpy"):
        there.numpy()
    with pytest.raises(RuntimeError, match="cuDNN"):
        torch.nn.LSTM(1, 1, batch_first=True).to(GPU)(torch.ones(1, 70_000, 1, device=GPU))


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("with_cupy", [False, True], ids=["without CuPy", "with CuPy"])
def test_on_a_simulated_gpu(device, rigs, with_cupy, name, monkeypatch):
    if with_cupy:
        stand_in_for_cupy(monkeypatch)
    CHECKS[name](rigs[with_cupy])
    assert len(device.restored) == (name == "Resuming")


def test_cached_states_that_stay_on_the_host_are_noticed(device, rigs, monkeypatch):
    read = FrozenTransformer.layer_states
    monkeypatch.setattr(FrozenTransformer, "layer_states", lambda *given: read(*given).cpu())
    stand_in_for_cupy(monkeypatch)
    with pytest.raises(RuntimeError, match="same device"):
        rigs[True].train("default")


def test_without_cupy_token_vectors_and_the_networks_weights_stay_on_the_gpu(device, rigs):
    rig = rigs[False]
    nlp = rig.load(rig.best)
    examples = [make_example(nlp, doc) for doc in read_docs(rig.corpus, nlp.vocab)]
    encoder = nlp.get_pipe("rst_parser").model.get_ref("encoder")
    device.to_host.clear()
    gpu_checks.parse(nlp, rig.texts)
    assert not [shape for shape in device.to_host if shape[-1] == encoder.get_dim("nO")]
    device.to_host.clear()
    nlp.update(examples, sgd=Adam(0.01))
    assert set(device.to_host) == {()}  # Single figures, such as the loss.


@pytest.mark.parametrize("is_decay", [True, False])
def test_adam_in_pytorch_equals_thincs(is_decay):
    settings = {"L2": 0.1, "L2_is_weight_decay": is_decay, "grad_clip": 1.0, "use_averages": True}
    ours, thincs, key = Adam(0.1, **settings), Adam(0.1, **settings), (0, "weight")
    start, *gradients = torch.randn(6, 4, 3, generator=torch.Generator().manual_seed(0))
    weight, expected = start.clone(), start.numpy().copy()
    for gradient in gradients:
        optimizing.adam(ours, key, weight, gradient)
        expected, _ = thincs(key, expected, gradient.numpy().copy())
    assert weight.numpy() == pytest.approx(expected, abs=1e-5)
    assert ours.averages[key].numpy() == pytest.approx(thincs.averages[key], abs=1e-5)


@pytest.mark.parametrize("place", ["cpu", "cuda:0"])
def test_the_gpu_command(place, capsys, monkeypatch):
    if place == "cpu":  # The simulated device has run them all.
        monkeypatch.setattr(gpu, "CHECKS", {"A beam": CHECKS["A beam"]})
    elif not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    with pytest.raises(typer.Exit) as end:
        gpu.main(place, small=True)
    printed = capsys.readouterr().out
    assert printed.count("| passed |") >= len(gpu.CHECKS) and not end.value.exit_code
    assert "| Parser, full precision |" in printed


def test_the_gpu_command_fails_with_a_check(capsys, monkeypatch):
    monkeypatch.setattr(gpu, "CHECKS", {"Division": lambda rig: 1 / 0})
    with pytest.raises(typer.Exit) as end:
        gpu.main("cpu", small=True)
    assert end.value.exit_code == 1 and "| Division | FAILED |" in capsys.readouterr().out
