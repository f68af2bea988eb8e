"""PyTorch modules through compile and torch.compile, against PyTorch's own values."""

from dataclasses import dataclass

import numpy as np
import pytest

import iree_reshape
from iree_reshape import InputError, UsageError

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("error:the model is built")
nn, F, Dim = torch.nn, torch.nn.functional, torch.export.Dim


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@dataclass
class Output:
    hidden: torch.Tensor
    cache: object
    pooled: tuple


class Encoder(nn.Module):
    """As Hugging Face writes them: optional arguments, and results that hold more than tensors."""

    def __init__(self):
        super().__init__()
        self.words, self.norm, self.qkv = nn.Embedding(50, 16), nn.LayerNorm(16), nn.Linear(16, 32)
        self.register_buffer("places", torch.randn(20, 16), persistent=False)
        self.register_buffer("allowed", torch.ones(20, 20, dtype=torch.bool).tril())

    def forward(self, ids=None, unused=None, mask=None, scale=1.0, **others):
        length = ids.shape[1]
        x = self.norm(self.words(ids) + self.places[:length])
        q, k, v = self.qkv(x).unflatten(-1, (8, 4)).transpose(1, 2).split([4, 2, 2], 1)
        mask = mask[torch.arange(ids.shape[0])][:, None, None].bool() & self.allowed[:length, :length]
        hidden = F.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)
        return Output(hidden, object(), (None, hidden.mean(2)))


def tokens(batch, length):
    """The first is padding, so its row of the mask is empty."""
    ids = torch.randint(50, (batch, length))
    return {"mask": (torch.arange(length) > 0).long().expand(batch, length), "ids": ids}


def assert_same(got, wanted, tolerance=1e-5):
    assert got.dtype.name == str(wanted.dtype).removeprefix("torch.") and got.shape == wanted.shape
    np.testing.assert_allclose(got.astype(float), wanted.detach().double(), tolerance, tolerance)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 3e-2)])
def test_a_transformer_with_dynamic_shapes(dtype, tolerance, tmp_path):
    module, sizes = Encoder().to(dtype).eval(), {0: "batch", 1: "length"}
    examples = tokens(1, 5) | {"scale": 0.3}
    iree_reshape.compile(module, examples, dynamic_shapes={"ids": sizes, "mask": sizes}).save(tmp_path / "m")
    model = iree_reshape.load(tmp_path / "m")
    assert list(map(str, model.inputs)) == ["ids: int64[batch, length]", "mask: int64[batch, length]"]
    assert [(x.name, x.shape) for x in model.outputs] == [
        ("hidden", ("batch", 4, "length", 4)),
        ("pooled_1", ("batch", 4, 4)),
    ]
    for inputs in tokens(3, 20), tokens(1, 1):
        (hidden, pooled), wanted = model(**inputs), module(**inputs, scale=0.3)
        assert_same(hidden, wanted.hidden, tolerance), assert_same(pooled, wanted.pooled[1], tolerance)
    with pytest.raises(UsageError, match="expected length <= 20, but dim 1 of 'ids' is 21"):
        model(**tokens(1, 21))


def test_a_convolutional_network_and_the_cache_of_its_weights():
    layers = nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
    module, image = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), torch.randn(2, 3, 16, 16)
    with pytest.raises(InputError, match=r"changes its buffer .*eval\(\)"):
        iree_reshape.compile(module, image, dynamic_shapes=[{0: "batch"}])
    assert module[1].num_batches_tracked == 0
    for _ in range(2):
        module.eval()[0].weight.data.neg_()
        assert_same(iree_reshape.compile(module, image.numpy())(image), module(image))


def test_ops_that_iree_alone_gets_wrong():
    def ops(x, i, long_row):
        byte, with_nan = i.to(torch.uint8), torch.where(i == 3, torch.nan, x)
        return [
            *((x.abs() * 100).clamp(max=255).to(torch.uint8), byte.sum(), byte.max(), byte // 3, byte + 1.5),
            *(torch.fmod(i, 4), i**3, x ** i.abs(), i.sort(stable=True, descending=True)[1], x.roll(2, 1)),
            *(
                x.index_put((torch.tensor([3, -1]),), x[:2], accumulate=True),
                x.flatten()[i],
                x[i % 4, i % -6],
            ),
            *(F.pad(x, (-1, 2, 1, -2)), F.avg_pool1d(x, 2), F.adaptive_max_pool1d(x, 3), torch.eye(4) @ x),
            *(
                F.interpolate(x[None, None], size=(5, 9), mode="bilinear"),
                long_row.sum(1),
                long_row.cumsum(1),
            ),
            *(torch.cat([byte, i]), x[i[:, 0].int() % 4], i.abs() >> i.abs()),
            *(i.to(torch.int8) * 30, x.index_put((i[:, 0] > 0,), torch.tensor(7.0))),
            *(with_nan.clamp(-1, 1), torch.maximum(x, with_nan), with_nan.argmax(1), with_nan.argmin(1)),
        ]

    inputs = torch.randn(4, 6), torch.arange(24).view(4, 6) % 13 - 6, torch.ones(2, 600, dtype=torch.bfloat16)
    for got, wanted in zip(iree_reshape.compile(Function(ops), inputs)(*inputs), ops(*inputs), strict=True):
        assert_same(got, wanted, 1e-4)


@pytest.mark.parametrize("length", [3, 70])
def test_ops_on_constants_that_iree_would_fold_wrongly(length):
    def ops(x):
        floats, integers = torch.full((length,), 2.5), torch.full_like(x, -3, dtype=torch.int64)
        chosen = x.masked_fill(always := torch.ones(length, dtype=torch.bool), 1.5)
        x = torch.where(always, x, x)
        results = floats * -2, floats < 0, floats % -2, floats.sign(), integers // 2, integers < 2.5
        return [
            result + x for result in (*results, torch.ones_like(x) > 0, chosen + -2, torch.tensor(2.0) ** x)
        ]

    x = torch.randn(length)
    for got, wanted in zip(iree_reshape.compile(Function(ops), x)(x), ops(x), strict=True):
        assert_same(got, wanted)


def test_large_arguments_and_nans():
    def ops(x, i):
        large, with_nan = i * (2**53 + 1), x.log()
        return [
            *((x * 1e4).sin(), (x * 1e4).cos(), (x * 1e-6).sinc(), (x * 1e4).asinh(), (x * 1e20).acosh()),
            (x * 2**24).cos(),
            *((x * 1e9).fmod(3), -large // -7 % 1000, torch.pow(-2.0, i), F.relu6(with_nan)),
            *(with_nan.max(1)[1], with_nan.sort()[0], with_nan.topk(2, largest=False)[0], x.argsort()),
        ]

    inputs = torch.randn(4, 6), torch.arange(24).view(4, 6) % 13 - 6
    for got, wanted in zip(iree_reshape.compile(Function(ops), inputs)(*inputs), ops(*inputs), strict=True):
        assert_same(got, wanted)


def test_each_pair_of_zeros_infinities_and_nans():
    def ops(x, y):
        rows, angles = torch.stack([x, y, x.flip(0)], 1), x * 1e30
        return [
            *(x.isfinite(), x.isclose(x), x**y, x**2.5, x.atan2(y), x // y, x // 0.1, 7 // y),
            *(x.double() // 0.1, x.double().fmod(y)),
            *(rows.argmax(1), rows.argmin(1), rows.topk(2)[0], rows.sort(stable=True)[1]),
            angles.sin() ** 2 + angles.cos() ** 2,
        ]

    values = torch.tensor([0, -0.0, 0.1, 1, -1, 2.5, -3, torch.inf, -torch.inf, torch.nan])
    inputs = values.repeat_interleave(10), values.repeat(10)
    for got, wanted in zip(iree_reshape.compile(Function(ops), inputs)(*inputs), ops(*inputs), strict=True):
        assert_same(got, wanted)


def test_arithmetic_on_dynamic_sizes():
    def ops(x):
        n, image = x.shape[1], x[None, None]
        resized = F.interpolate(image, size=(3, 9), mode="bilinear", align_corners=True)
        return n - torch.arange(n), x.roll(2, 1), F.pad(x, (0, -n % 8)), x.split([1, n - 1], 1)[1], resized

    model = iree_reshape.compile(Function(ops), torch.randn(4, 7), dynamic_shapes=[{1: "n"}])
    x = torch.randn(4, 13)
    for got, wanted in zip(model(x), ops(x), strict=True):
        assert_same(got, wanted)


def test_indices_and_pooling_of_dynamic_size():
    def last_tokens(x, ends):
        return x[torch.arange(x.shape[0]), ends], F.adaptive_avg_pool1d(x.transpose(1, 2), 1)

    x, ends = torch.randn(3, 5, 4), torch.tensor([4, -2, 0])
    model = iree_reshape.compile(Function(last_tokens), (x[:2], ends[:2]), dynamic_shapes=[{0: "n"}] * 2)
    for got, wanted in zip(model(x, ends), last_tokens(x, ends), strict=True):
        assert_same(got, wanted)


def test_integer_division_of_dynamic_size():
    def divided(a, b):
        return a // b, a % b, torch.fmod(a, b)

    a, b = torch.arange(9) * 7 - 30, torch.tensor([3, -2, 5, 1, -1, 9, 4, -7, 2])
    model = iree_reshape.compile(Function(divided), (a, b), dynamic_shapes=[{0: "n"}] * 2)
    for size in range(2, 10):
        for got, wanted in zip(model(a[:size], b[:size]), divided(a[:size], b[:size]), strict=True):
            assert_same(got, wanted)


def test_an_exported_program_with_related_sizes():
    def pairs(x, y, power):
        x += 1
        return {"sums": x.view(-1, 2).sum(1) + y**power, "nothing": None}

    half, x, y = Dim("half", min=3), torch.rand(8, dtype=torch.float64), torch.rand(4, dtype=torch.float64)
    program = torch.export.export(
        Function(pairs), (x[:6].clone(), y[:3], 2), dynamic_shapes=(([2 * half], [half], None),)
    )
    model, before = iree_reshape.compile(program), x.clone()
    assert_same(model(x, y), pairs(x.clone(), y, 2)["sums"], 1e-12)
    assert torch.equal(x, before) and model.outputs[0].name == "sums"
    for wrong in (x[:7], y), (x[:6], y), (x[:4], y[:2]):
        with pytest.raises(UsageError, match="expected"):
            model(*wrong)


def test_what_the_export_assumed_of_a_size_is_checked():
    branching = Function(lambda x: x + 1 if x.shape[0] % 3 else x - 1)
    model = iree_reshape.compile(branching, torch.ones(4), dynamic_shapes=[{0: "n"}])
    assert model(torch.ones(5)).tolist() == [2] * 5
    with pytest.raises(UsageError, match=r"expected .*n % 3.* != 0, but dim 0 of 'inputs_0' is 6"):
        model(torch.ones(6))
    branching = Function(lambda x: -x if x.shape[0] == 1 else x + 1)
    with pytest.raises(UsageError, match="expected n >= 2"):
        iree_reshape.compile(branching, torch.ones(4), dynamic_shapes=[{0: "n"}])(torch.ones(1))


@pytest.mark.parametrize(
    ("module", "options", "error", "message"),
    [
        (nn.ReLU(), {"example_inputs": None}, UsageError, "needs example inputs"),
        (nn.ReLU(), {"example_inputs": {"x": 1}}, UsageError, r"don't fit forward\(input\)"),
        (nn.ReLU(), {"example_inputs": [object()]}, UsageError, "'input' is a object"),
        (nn.ReLU(), {"dynamic_shapes": {"inpt": {0: "n"}}}, UsageError, "did you mean 'input'"),
        (nn.ReLU(), {"dynamic_shapes": [{2: "n"}]}, UsageError, "from 0 to 1"),
        (nn.Dropout(), {}, InputError, r"random numbers.*eval\(\)"),
        (Function(lambda x: x if x.sum() else -x), {}, InputError, "torch.export can't"),
        (Function(lambda x: x[x > 0]), {}, InputError, "with a mask; use torch.where"),
        (Function(torch.matrix_exp), {}, InputError, "IREE has no aten.linalg_matrix_exp"),
    ],
)
def test_mistakes(module, options, error, message):
    with pytest.raises(error, match=message):
        iree_reshape.compile(module, **{"example_inputs": torch.ones(2, 2)} | options)


def test_torch_compile_follows_new_sizes_and_new_weights():
    module = nn.Sequential(nn.Linear(4, 3), nn.GELU())
    compiled = torch.compile(module, backend="iree_reshape", options={"threads": 1})
    for rows in 2, 5, 7:
        module[0].bias.data += 1
        x = torch.randn(4, rows).T
        torch.testing.assert_close(compiled(x), module(x))
    with pytest.raises(UsageError, match="no gradients"):
        compiled(x).sum().backward()


def test_torch_compile_with_a_graph_break_numbers_and_an_update_in_place():
    def step(x, count):
        x.add_(count)
        size = len(x) * 2
        return (x * size if x.sum() > 0 else -x), x[1:], size

    compiled = torch.compile(step, backend="iree_reshape", dynamic=True)
    for count in 3, 4:
        ours, theirs = torch.ones(count + 2), torch.ones(count + 2)
        torch.testing.assert_close((compiled(ours, count), ours), (step(theirs, count), theirs))


def test_a_saved_program(tmp_path):
    from iree_reshape.frontends.pytorch.saved import load_program, program_runner

    file, x = tmp_path / "model.pt2", np.float32([[1, -2]])
    torch.export.save(torch.export.export(nn.Linear(2, 3), (torch.ones(1, 2),)), file)
    (wanted,) = program_runner(load_program(str(file)))([x])
    np.testing.assert_allclose(iree_reshape.compile(file)(input=x), wanted, 1e-5, strict=True)
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(InputError, match="cut short"):
        iree_reshape.compile(file)
