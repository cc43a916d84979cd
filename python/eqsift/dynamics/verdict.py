"""How good an equation is, in figures and in words."""

POOR = 2.0
"""An equation with a greater misfit does not account for the measurements."""
_LEAST_R2 = 0.1
"""A formula with less explains next to nothing of how a rate varies."""


def verdict(r2: float, misfit: float) -> str:
    """From its R² on the slopes, and its misfit on the measurements."""
    if misfit <= POOR:
        words = "within the noise" if r2 >= _LEAST_R2 else "no change of this rate stands out from the noise"
    elif r2 >= _LEAST_R2:
        words = "a POOR fit. A term or a variable may be missing"
    else:
        words = "this explains NOTHING. A variable may be missing, such as a velocity or an outside force"
    return f"R² {r2:z.4f}, misfit {misfit:.2f}: {words}"
