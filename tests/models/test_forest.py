"""The compiled random forest, against scikit-learn."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from absa.features.token_table import to_one_hot
from absa.models.baselines.classifiers import ForestConfig, RandomForest
from absa.models.baselines.forest import sum_forest_votes

CODE_COUNT, TREE_COUNT = 30, 7


@pytest.mark.parametrize(("seed", "class_count"), [(0, 2), (1, 3), (2, 3)])
def test_forest_votes_match_scikit_learn_probabilities(seed, class_count):
    rng = np.random.default_rng(seed)
    # The codes include empty slots, and codes that are repeated within a token.
    train_codes, test_codes = rng.integers(CODE_COUNT, size=(2, 200, 4), dtype=np.int32)
    one_hot, tags = to_one_hot(train_codes, CODE_COUNT), rng.integers(class_count, size=200)
    reference = RandomForestClassifier(TREE_COUNT, random_state=seed).fit(one_hot, tags)

    arrays = RandomForest.fit_arrays(ForestConfig(trees=TREE_COUNT), one_hot, tags, seed)
    tree_arrays = [arrays[name] for name in ("roots", "codes", "children", "votes")]
    votes = sum_forest_votes(test_codes, CODE_COUNT, *tree_arrays)

    expected = reference.predict_proba(to_one_hot(test_codes, CODE_COUNT))
    np.testing.assert_allclose(votes / TREE_COUNT, expected, atol=1e-6)
