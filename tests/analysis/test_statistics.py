import numpy as np
import pytest
from scipy import stats

from workup.eval.analysis.statistics import Clustered, holm


def unclustered(values):
    return Clustered(values, range(len(values)))


def test_an_unclustered_rate_has_wilsons_interval():
    # Newcombe, Statistics in Medicine 1998: 81 of 263 gives 0.2553 to 0.3662. Ours uses t in place of z.
    found = unclustered([1] * 81 + [0] * 182).rate()
    assert (found.low, found.high) == pytest.approx((0.2553, 0.3662), abs=5e-4)


def test_copies_of_a_case_do_not_narrow_the_interval():
    values = [1] * 12 + [0] * 18
    copied = Clustered(values * 20, list(range(30)) * 20).rate()
    assert vars(copied) == pytest.approx(vars(unclustered(values).rate()))


def test_an_unclustered_amount_has_students_interval():
    values = [12, 15, 9, 22, 17, 11]
    found = unclustered(values).amount()
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_unclustered_pairs_get_mcnemars_exact_test():
    # Fagerland et al., BMC Medical Research Methodology 2013: discordant pairs 1 and 7 give 0.0703.
    assert unclustered([1] * 7 + [-1] + [0] * 13).p_value() == pytest.approx(0.0703, abs=5e-5)


def test_clustered_pairs_match_the_exact_sign_flip_test():
    sums = [3, 2, 2, -1, 4, 1, -2, 3, 1, 2]
    exact = stats.permutation_test([sums], np.sum, permutation_type="samples").pvalue
    assert unclustered(sums).p_value() == pytest.approx(exact, abs=0.005)


def test_holms_correction():
    # In order: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 raised to the 0.06 before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("clusters", "size"), [(55, 19), (55, 2), (12, 20)])
def test_intervals_cover_the_truth_on_clustered_data(clusters, size):
    random, labels, trials = np.random.default_rng(1), np.repeat(range(clusters), size).tolist(), 600
    rates = differences = 0
    for _ in range(trials):
        # Each cluster has a rate of its own in each arm. The means are 0.3 and 0.5.
        a, b = (
            random.binomial(1, np.repeat(random.beta(*shape, clusters), size))
            for shape in [(1.2, 2.8), (2, 2)]
        )
        rate, difference = Clustered(a, labels).rate(), Clustered(b - a, labels).difference()
        rates += rate.low <= 0.3 <= rate.high
        differences += difference.low <= 0.2 <= difference.high
    print(
        f"{clusters} clusters of {size}: rates {rates / trials:.3f}, differences {differences / trials:.3f}"
    )
    assert 0.925 <= rates / trials <= 0.98
    assert 0.925 <= differences / trials <= 0.98
