"""Random forest inference on integer-coded features, compiled with Numba."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from absa.features.token_table import EMPTY_SLOT, Codes


# The bounds are checked because the arrays come from a file.
@njit(cache=True, nogil=True, boundscheck=True)
def sum_forest_votes(
    token_codes: Codes,
    code_count: int,
    roots: NDArray[np.int64],
    split_codes: Codes,
    children: Codes,
    votes: NDArray[np.float32],
) -> NDArray[np.float64]:
    """Return each token's class probabilities, summed over the trees.

    The nodes of all trees are concatenated.

    Args:
        token_codes: The feature codes, of shape (tokens, slots).
        code_count: The number of distinct codes.
        roots: The index of each tree's root node.
        split_codes: For each node, the code that it tests a token for.
        children: For each node, its child if the code is absent, and its child if it is present.
            They are indices relative to the tree's root, or -1 in a leaf.
        votes: For each node, the probability of each class.
    """
    vote_sums = np.zeros((len(token_codes), votes.shape[1]))
    one_hot = np.zeros(code_count, np.uint8)
    for token_index in range(len(token_codes)):
        one_hot[token_codes[token_index]] = 1
        one_hot[EMPTY_SLOT] = 0
        for root in roots:
            node = root
            while children[node, 0] > node - root:  # Children follow their parent.
                node = root + children[node, one_hot[split_codes[node]]]
            vote_sums[token_index] += votes[node]
        one_hot[token_codes[token_index]] = 0
    return vote_sums
