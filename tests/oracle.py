"""A plain solver: one banded solve a factor, in the textbook's product form. The fast engine must agree with it."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.linalg import solve_banded


def dense(bands):
    return np.diag(bands[0, 1:], -1) + np.diag(bands[1]) + np.diag(bands[2, :-1], 1)


def product_form(step):
    """The a_j of Π (1 + a_j X)/(1 + b_j X), whose b_j are the step's poles."""
    factors = [Polynomial([1, pole]) for pole in step.poles]
    numerator = np.prod([Polynomial([1]), *factors])
    for term, gain in enumerate(step.gains):
        numerator += np.prod([Polynomial([0, gain]), *factors[:term], *factors[term + 1 :]])
    return np.roots(numerator.coef) * -1


def march(field, operator, step, count):
    """The whole field after each step."""
    fields, numerators = [], product_form(step)
    for _ in range(count):
        for a, b in zip(numerators, step.poles, strict=True):
            left, right = operator.mass + b * operator.depth, operator.mass + a * operator.depth
            product = right[1] * field
            product[1:] += right[0, 1:] * field[:-1]
            product[:-1] += right[2, :-1] * field[1:]
            field = solve_banded((1, 1), [np.roll(left[2], 1), left[1], np.roll(left[0], -1)], product)
        fields.append(field)
    return np.array(fields)
