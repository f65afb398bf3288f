import numpy as np
import oracle
import pytest

from farfield.pe.pade import band_step, continuous, pade_step


def exact(sigma, x):
    return np.exp(1j * sigma * (np.sqrt(1 + x + 0j) - 1))


@pytest.mark.parametrize(
    ("terms", "wavelengths", "degrees"), [(4, 1, 34), (6, 2, 41), (8, 1, 59), (8, 4, 40), (10, 4, 45)]
)
def test_step_is_accurate_to_its_known_angle(terms, wavelengths, degrees):
    sigma, x = 2 * np.pi * wavelengths, -(np.sin(np.radians(np.linspace(0, degrees, 50))) ** 2)
    assert abs(1 + pade_step(sigma, terms).terms(x).sum(axis=1) - exact(sigma, x)).max() < 1e-5 * wavelengths


@pytest.mark.parametrize("wavelengths", [0.3, 1, 3, 6])
def test_no_wave_grows_and_evanescent_ones_decay(wavelengths):
    x = np.linspace(-300, 30, 33001)
    gain = abs(1 + pade_step(2 * np.pi * wavelengths, 8).terms(x).sum(axis=1))
    assert gain.max() < 1 + 1e-10
    assert gain[x < -1.2].max() < 0.7


@pytest.mark.parametrize("highest", [1, 1.02, 1.08, 1.2])
@pytest.mark.parametrize("wavelengths", [1, 2, 3, 4, 6, 8, 12])
def test_a_band_step_is_accurate_across_its_band_and_lets_no_wave_grow(wavelengths, highest):
    sigma, band = 2 * np.pi * wavelengths, (max(highest - 2.7 / wavelengths, 0.35) ** 2 - 1, highest**2 - 1)
    step, x = continuous(band_step(sigma, 8, band), sigma, band), np.linspace(*band, 300)
    error = abs(1 + step.terms(x) @ step.partial.T - exact(sigma * np.linspace(0, 1, len(step.partial)), x[:, None]))
    assert error[:, -1].max() < 1e-5 * wavelengths
    assert error.max() < 1e-3
    for loss in (0, 0.4j):
        x = np.linspace(-300, 30, 33001) + loss
        gain = abs(1 + step.terms(x).sum(axis=1))
        assert gain.max() < 1 + 1e-9
        assert gain[x.real < -1.2].max() < 0.7


def test_ranges_within_a_step_are_accurate_in_the_band_and_bounded_outside():
    step = continuous(pade_step(30.0, 8), 30.0, (-0.5, 0.4))
    fractions = np.linspace(0, 1, len(step.partial))
    inside, outside = np.linspace(-0.4, 0.35, 40), np.linspace(-50, 3, 999)
    assert abs(1 + step.terms(inside) @ step.partial.T - exact(30 * fractions, inside[:, None])).max() < 2e-3
    assert abs(1 + step.terms(outside) @ step.partial.T).max() < 3


def test_coefficients_match_ramgeo(reference_data):
    table = np.genfromtxt(reference_data / "ocean/cases/pade_coefficients.csv", delimiter=",", names=True, dtype=None)
    table, step = table[table["operator"] == "step"], pade_step(2 * np.pi, 8)
    for ours, name in ((oracle.product_form(step), "a"), (step.poles, "b")):
        assert np.sort_complex(ours) == pytest.approx(
            np.sort_complex(table[f"{name}_real"] + 1j * table[f"{name}_imag"]), abs=1e-6
        )


@pytest.mark.parametrize("terms", [0, 11])
def test_terms_outside_one_to_ten_are_refused(terms):
    with pytest.raises(ValueError, match="1 to 10"):
        pade_step(1.0, terms)
