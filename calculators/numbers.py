"""How numbers are settled and shown."""


def settle(value: float) -> float:
    """Drop floating-point noise, so that 100.4 °F is 38 °C exactly and stays off the far side of `> 38`."""
    return float(f"{value:.12g}") + 0.0


def show_number(value: float) -> str:
    """Six significant digits, without an exponent for large values."""
    return f"{value:.0f}" if abs(value) >= 1e5 else f"{value + 0.0:.6g}"
