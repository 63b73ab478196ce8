"""k-means++ clustering of word embeddings (MFE-CRF, section 3.2.2)."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from absa.cache import CacheEntry
from absa.features.embeddings import Embedding, train_missing_embeddings
from absa.files import read_json, write_json
from absa.utils import progress
from absa.utils.errors import CorpusTooSmallError
from absa.utils.processes import get_core_count

STOP_CLASS = "stop"
UNKNOWN_CLASS = "unknown"

_CLUSTERS_FILE = "clusters.json"
_MAX_ITERATIONS = 15
_CANDIDATES_PER_ROUND = 32


@dataclass(frozen=True)
class Clusters:
    """A partition of one embedding's vocabulary.

    Attributes:
        members: For each cluster, its vocabulary items in descending order of frequency.
    """

    members: list[list[str]]

    def get_classes(self, items: Sequence[str | None]) -> list[str]:
        """Return the cluster index of each of `items` as a string.

        None, which represents a stop word, has `STOP_CLASS`. An item outside the vocabulary has
        `UNKNOWN_CLASS`.
        """
        return [self._class_by_item.get(item, UNKNOWN_CLASS) for item in items]

    @cached_property
    def _class_by_item(self) -> dict[str | None, str]:
        class_by_item: dict[str | None, str] = {None: STOP_CLASS}
        for cluster_index, items in enumerate(self.members):
            class_by_item.update(dict.fromkeys(items, str(cluster_index)))
        return class_by_item


def save_clusters(clusters_by_name: Mapping[str, Clusters], directory: Path) -> None:
    """Write the clusters of each embedding name to one JSON file in `directory`."""
    members_by_name = {name: clusters.members for name, clusters in clusters_by_name.items()}
    write_json(directory / _CLUSTERS_FILE, members_by_name)


def load_clusters(directory: Path) -> dict[str, Clusters]:
    """Return the clusters that `save_clusters` wrote to `directory`, by embedding name."""
    members_by_name = read_json(directory / _CLUSTERS_FILE)
    return {name: Clusters(members) for name, members in members_by_name.items()}


def cluster_embeddings(embeddings: Sequence[Embedding], k: int, seed: int) -> dict[str, Clusters]:
    """Cluster the vocabulary of each embedding, or read the clusters from the cache.

    Args:
        embeddings: The embeddings to cluster. Those that are not cached are trained first.
        k: The number of clusters per embedding.
        seed: The seed of the initial centres.

    Returns:
        The clusters, by embedding name.

    Raises:
        CorpusTooSmallError: A vocabulary has fewer than `k` items.
    """
    entries = {
        embedding: CacheEntry("clusters", 2, [embedding.key, k, seed]) for embedding in embeddings
    }

    def fetch_clusters(embedding: Embedding) -> Clusters:
        return Clusters(entries[embedding].get_or_compute(partial(_run_kmeans, embedding, k, seed)))

    uncached = [embedding for embedding in embeddings if not entries[embedding].is_valid()]
    if uncached:
        import sklearn.cluster  # noqa: F401 - threadpoolctl only limits libraries that are loaded.
        from threadpoolctl import threadpool_limits

        train_missing_embeddings(uncached)
        with (
            progress.track_stage("cluster", len(uncached)) as advance,
            threadpool_limits(1, "blas"),
            ThreadPoolExecutor(get_core_count()) as executor,
        ):
            for _ in executor.map(fetch_clusters, uncached):
                advance(1)
    return {embedding.name: fetch_clusters(embedding) for embedding in embeddings}


def sample_initial_centres(
    vectors: NDArray[np.float32], k: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Sample the initial centres of k-means++ (equation 6).

    A vector becomes the next centre with a probability proportional to its squared distance from
    the nearest centre. Updating the distances after every centre would read all vectors `k` times.
    Instead, each round draws candidates from the distances at the start of the round, and accepts
    a candidate with probability (current distance / distance at the start). This rejection
    sampling gives the same distribution.

    Args:
        vectors: One row of unit length per vocabulary item.
        k: The number of centres.
        rng: The random number generator.

    Returns:
        `k` rows of `vectors`.
    """

    def compute_distances(points: NDArray[np.float32], indices: list[int]) -> NDArray[np.float32]:
        cosines = (points @ vectors[indices].T).max(axis=-1)
        return np.asarray(2 - 2 * cosines).clip(1e-12)  # The squared distance of unit vectors.

    centre_indices = [int(rng.integers(len(vectors)))]
    distances = compute_distances(vectors, centre_indices).astype(np.float64)
    while len(centre_indices) < k:
        candidates = rng.choice(len(vectors), _CANDIDATES_PER_ROUND, p=distances / distances.sum())
        accepted = [candidates[0]]
        for candidate in candidates[1:]:
            if rng.random() * distances[candidate] < compute_distances(
                vectors[candidate], accepted
            ):
                accepted.append(candidate)
        centre_indices += accepted
        distances = np.minimum(distances, compute_distances(vectors, accepted))
    return vectors[centre_indices[:k]]


def _run_kmeans(embedding: Embedding, k: int, seed: int) -> list[list[str]]:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    word_vectors = embedding.load()
    words, vectors = word_vectors.words, word_vectors.vectors
    if k > len(words):
        raise CorpusTooSmallError(
            f"k = {k} is more than the {len(words)} items in the {embedding.view} vocabulary "
            f'of the corpus "{embedding.corpus.name}". Lower k or embedding.min_count, or add a '
            "larger corpus."
        )
    centres = sample_initial_centres(vectors, k, np.random.default_rng(seed))
    # With several threads, the summation order, and therefore the result, would vary.
    with threadpool_limits(1, "openmp"):
        labels = KMeans(k, init=centres, max_iter=_MAX_ITERATIONS).fit(vectors).labels_
    members: list[list[str]] = [[] for _ in range(k)]
    for word, label in zip(words, labels, strict=True):
        members[label].append(word)
    return members
