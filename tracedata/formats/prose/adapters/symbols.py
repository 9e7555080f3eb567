"""Fonts that show other characters than the ones stored."""

# Adobe's Symbol encoding, from 0x20 and from 0xA0. Pieces of large brackets are left as they are.
_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_PRIVATE = 0xF000  # where Windows puts the codes of such fonts
_SYMBOL = {**dict(enumerate(_LOW, start=0x20)), **dict(enumerate(_HIGH, start=0xA0)), 0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS = {0x6C: "●", 0x6E: "■", 0xA7: "▪", 0xD8: "➢", 0xDF: "←", 0xE0: "→", 0xE8: "→", 0xFB: "✗", 0xFC: "✓"}
_FONTS = {
    name: {code + shift: character for code, character in table.items() for shift in (0, _PRIVATE)}
    for name, table in {"symbol": _SYMBOL, "wingdings": _WINGDINGS}.items()
}


def from_font(font: str, text: str) -> str:
    """A character that is not known here stays, so that a change to it still shows."""
    table = _FONTS.get(font.casefold())
    return text.translate(table) if table else text
