"""These need torch, and use a tiny model with random weights."""
import json
import platform

import pytest

pytest.importorskip("torch")

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import packed
import products
import train
from lesson import Example, Lesson, Turn
from llama import Llama

TOOLS = [{"name": name, "description": "Switch it. " * 6, "parameters": {"properties": {"on": {"type": "boolean"}}}} for name in ("fan", "tv")]
FAN_ON = Turn("fan on", [{"name": "fan", "arguments": {"on": True}}])
LESSON = Lesson(TOOLS, [Example("plain", [FAN_ON], [0, 1]), Example("unoffered", [Turn("fan on", [])], [1], system="Be brief."),
                        Example("finished", [Turn("hi", [], learnt=False), FAN_ON, Turn("", [], ["ok"])], [0], facts={"room": "den"})])


@pytest.fixture(autouse=True)
def tiny_base(tmp_path, monkeypatch):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    shapes = {"self_attn.q_proj": (32, 32), "self_attn.k_proj": (16, 32), "self_attn.v_proj": (16, 32), "self_attn.o_proj": (32, 32),
              "mlp.gate_proj": (48, 32), "mlp.up_proj": (48, 32), "mlp.down_proj": (32, 48), "input_layernorm": (32,),
              "post_attention_layernorm": (32,)}
    shapes = {f"layers.{i}.{name}": shape for i in range(8) for name, shape in shapes.items()} | {"embed_tokens": (256, 32), "norm": (32,)}
    save_file({f"model.{name}.weight": torch.randn(shape) / 5 + (len(shape) == 1) for name, shape in shapes.items()}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"num_hidden_layers": 8, "hidden_size": 32, "num_attention_heads": 4,
                                                      "num_key_value_heads": 2, "rms_norm_eps": 1e-5, "rope_theta": 1e5}))
    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    monkeypatch.setenv("THIMBLE_BASE", str(tmp_path))


def test_the_packed_loss_and_gradient_are_the_plain_models():
    model = Llama()
    for _, b in model.lora.values():
        b.data.normal_(std=0.05)
    weights = [p for pair in model.lora.values() for p in pair]
    batch = packed.pack_lesson(model, LESSON, 1000)
    hidden = model.hidden(batch.pack.ids, batch.pack.positions, batch.pack.visible())
    loss = torch.nn.functional.cross_entropy(model.logits(hidden[batch.rows]), torch.tensor(batch.targets), reduction="sum")
    assert sum(packed.PackedModel(model).losses(batch, model.lora)) == pytest.approx(loss.item(), rel=1e-5)
    for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
        torch.testing.assert_close(weight.grad, gradient, atol=1e-3, rtol=1e-3)


def test_only_answers_that_are_learnt_are_targets():
    model = Llama()
    targets = packed.pack_lesson(model, LESSON, 1000).targets
    assert model.tokenizer.decode(targets).replace(" ", "") == '[{"name":"fan","arguments":{"on":true}}][]' * 2


def test_a_slip_is_not_learnt_but_its_repair_is():
    model = Llama()
    turn = Turn("fan", [{"name": "fan", "arguments": {"name": "x", "on": True}}], slip="name")
    targets = packed.pack_lesson(model, Lesson(TOOLS, [Example("plain", [turn], [0])]), 1000).targets
    assert model.tokenizer.decode(targets).replace(" ", "") == '[{"name":"fan","arguments":{"":"x","on":true}}]'


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="int8 products are for x86")
def test_an_int8_product_is_near_the_float_one_despite_an_outlier():
    x, w = torch.randn(40, 64), torch.randn(96, 64)
    x[:, 3] *= 50
    want = x @ w.T
    assert (products.Int8Product(w, x.square().mean(0) ** 0.25)(x) - want).norm() < 0.02 * want.norm()


class OneLesson:
    seed = 1

    def __init__(self, stop_at=None):
        self.stop_at = stop_at

    def lesson(self, step):
        if step == self.stop_at:
            raise KeyboardInterrupt
        return LESSON


@pytest.mark.parametrize("threads", [1, 2])
def test_a_resumed_run_ends_as_an_unbroken_one_and_learns(tmp_path, threads):
    plan = train.Plan(24, 3e-3, threads)
    train.train(OneLesson(), tmp_path / "whole", None, plan)
    with pytest.raises(KeyboardInterrupt):
        train.train(OneLesson(stop_at=22), tmp_path / "broken", None, plan)
    train.train(OneLesson(), tmp_path / "broken", None, plan)
    whole, broken = (load_file(tmp_path / run / "adapter.safetensors") for run in ("whole", "broken"))
    assert all(torch.equal(whole[name], broken[name]) for name in whole)
    before, after = (train.measure(packed.PackedModel(Llama(a)), [LESSON])["all"] for a in (None, str(tmp_path / "whole" / "adapter.safetensors")))
    assert after < 0.9 * before
