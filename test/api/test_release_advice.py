"""The advice for IR that another IREE release wrote."""

import pytest

from iree_reshape import InputError, rewrite_text
from iree_reshape.mlir.bindings import iree_version
from iree_reshape.reading.releases import release_advice, stock_advice

OLD_ATTENTION = b"%0 = iree_linalg_ext.attention {indexing_maps = []}\n"
NEW_ATTENTION = b"%0 = iree_linalg_ext.attention <indexing_maps = []>\n"
OLD_SORT = b"%1 = iree_linalg_ext.sort dimension(0) outs(%a : tensor<4xf32>)\n"
SCATTER = b"%2 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)\n  ins(%u, %i : t, t)\n"


@pytest.mark.parametrize(
    ("text", "installed", "wanted"),
    [
        (OLD_ATTENTION, "3.14.0", "3.12.0"),
        (NEW_ATTENTION, "3.10.0", "3.14.0"),
        (NEW_ATTENTION + OLD_SORT, "3.14.0", "3.13.0"),
        (SCATTER.replace(b"%i", b"%i, %mask"), "3.11.0", "3.14.0"),
    ],
)
def test_names_the_newest_release_that_reads_all_of_it(text: bytes, installed: str, wanted: str) -> None:
    assert release_advice(text, "", installed).endswith(f"pip install iree-base-compiler=={wanted}")


def test_bytecode_is_recognised_by_the_verifiers_complaint() -> None:
    complaint = "'iree_linalg_ext.sort' op expected at least one `ins` operand"
    assert release_advice(b"", complaint, "3.14.0").endswith("==3.13.0")


def test_no_advice_for_the_installed_syntax_or_a_comment() -> None:
    assert release_advice(OLD_ATTENTION + SCATTER + b"// " + NEW_ATTENTION, "", "3.10.0") is None


@pytest.mark.parametrize(
    "op",
    [
        "linalg.add ins(%a, %a : T, T) outs(%a : T) -> T",
        "linalg.exp ins(%a : T) outs(%a : T) -> T",
        "linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : T) outs(%a : T) -> T",
        "linalg.elementwise <exp> ins(%a : T) outs(%a : T) -> T",
        "linalg.matmul_transpose_b ins(%a, %a : T, T) outs(%a : T) -> T",
    ],
)
def test_linalg_syntax_either_parses_or_gets_advice(op: str) -> None:
    text = f"func.func @f(%a: T) {{\n%r = {op}\nreturn }}".replace("T", "tensor<4x4xf32>")
    advice = release_advice(text.encode(), "", iree_version())
    if advice is None:
        assert op.split()[0] in rewrite_text(text, []).text
    else:
        with pytest.raises(InputError, match="is the syntax of another IREE release"):
            rewrite_text(text, [])


def test_stock_mlir_names_iree_for_its_dialects_only() -> None:
    assert "pip install iree-base-compiler" in stock_advice(
        "Dialect `util' not found for custom op 'util.func'"
    )
    assert stock_advice("custom op 'linalg.flow' is unknown") is None
