"""What the grid refuses."""

from flmc_theory.checks import InputError

MOST_PANELS = 280


class GridUnavailable(InputError):
    """The grid cannot represent this law. Monte Carlo may still apply."""

    def __init__(self, cause: str) -> None:
        hint = '; method "monte-carlo" applies for a finite number of steps'
        super().__init__(cause if cause.endswith(hint) else f"the grid does not apply: {cause}{hint}")
