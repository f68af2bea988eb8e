"""The element types that can cross a module's boundary, by their names in MLIR, NumPy and IREE's runtime."""

from typing import NamedTuple


class ElementNames(NamedTuple):
    numpy: str
    hal: str


_SMALL_FLOATS = ("E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU")
ELEMENTS = {
    "i1": ElementNames("bool", "BOOL_8"),
    "bf16": ElementNames("bfloat16", "BFLOAT_16"),
    **{f"complex<f{n}>": ElementNames(f"complex{2 * n}", f"COMPLEX_{2 * n}") for n in (32, 64)},
    **{f"f{n}": ElementNames(f"float{n}", f"FLOAT_{n}") for n in (16, 32, 64)},
    **{
        f"f8{form}": ElementNames(f"float8_{form.lower()}", f"FLOAT_8_{form.replace('FN', '_FN')}")
        for form in _SMALL_FLOATS
    },
    **{
        f"{sign}i{n}": ElementNames(f"{sign.strip('s')}int{n}", f"{sign.upper()}INT_{n}")
        for sign in ("", "s", "u")
        for n in (4, 8, 16, 32, 64)
    },
}
