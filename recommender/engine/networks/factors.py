"""Potentials, marginals and conditional independence (section 2.1)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Scope = tuple[int, ...]  # variables, ascending


@dataclass(slots=True, eq=False)
class Factor:
    """A potential: a number, never negative, for each combination of its variables' states."""

    scope: Scope
    values: Doubles  # an axis for each variable of the scope

    @classmethod
    def over(cls, variables: Sequence[int], values: Doubles) -> Factor:
        """The factor of a table whose axes are these variables, in any order."""
        scope = tuple(sorted(variables))
        return cls(scope, values.transpose([variables.index(variable) for variable in scope]))

    def __mul__(self, other: Factor) -> Factor:
        scope = tuple(sorted({*self.scope, *other.scope}))
        return Factor(scope, self._spread(scope) * other._spread(scope))

    def __truediv__(self, marginal: Factor) -> Factor:
        """Divide by one of its own marginals. Where that is 0 so is the factor, and it stays 0."""
        divisor = marginal._spread(self.scope)
        return Factor(self.scope, self.values / (divisor + (divisor == 0)))

    def marginal(self, variables: Collection[int]) -> Factor:
        """Sum out every variable but these."""
        scope = tuple([variable for variable in self.scope if variable in variables])
        axes = tuple([axis for axis, variable in enumerate(self.scope) if variable not in variables])
        return Factor(scope, np.add.reduce(self.values, axes))

    def normalised(self) -> Factor:
        return self / self.marginal(())

    def independent(self, these: Collection[int], given: Collection[int], those: Collection[int]) -> bool:
        """I(Y, X, Z): whether p(y, x, z) = p(y, x) p(x, z) / p(x), which is equation 2.

        The independence is full if the three sets cover the scope, and embedded if they do not.
        """
        joint = self.normalised().marginal({*these, *given, *those})
        product = joint.marginal({*these, *given}) * joint.marginal({*given, *those}) / joint.marginal(given)
        return np.allclose(joint.values, product.values, rtol=1e-9, atol=0)

    def _spread(self, scope: Scope) -> Doubles:
        """The values, shaped to broadcast over a scope that contains this one."""
        if scope == self.scope:
            return self.values
        sizes = iter(self.values.shape)
        return self.values.reshape([next(sizes) if variable in self.scope else 1 for variable in scope])
