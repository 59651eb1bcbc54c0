import numpy as np

from rangecast.intake.places import countries


def test_a_country_surrounds_its_enclaves():
    towns = {
        "Italy": (11.25, 43.77),
        "San Marino": (12.45, 43.94),
        "South Africa": (26.21, -29.12),
        "Lesotho": (28.25, -29.52),
    }
    found = countries().at(*np.array(list(towns.values())).T)
    assert found.tolist() == [countries().named(name) for name in towns]
