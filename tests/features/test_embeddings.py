import shutil
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from absa.data.catalog import find_domain_corpus
from absa.data.corpus import Corpus
from absa.features import views
from absa.features.clusters import cluster_embeddings, sample_initial_centres
from absa.features.embeddings import (
    EMBEDDINGS,
    Embedding,
    EmbeddingSettings,
    train_missing_embeddings,
)
from absa.text.annotation import Depth, annotate
from absa.utils import progress
from absa.utils.errors import AbsaError

SETTINGS = EmbeddingSettings(dimensions=20, epochs=3)


class StageRecorder(progress.Callback):
    def __init__(self):
        self.totals = {}

    def on_stage_start(self, stage, total):
        self.totals[stage] = total


def test_views_match_table_3_of_the_paper():
    text = "The interactions between computers were concerned."
    (tokens,) = annotate([text], Depth.TAGS)[0]
    text_by_view = {
        view: " ".join(filter(None, views.get_view_items(tokens, view))) for view in views.VIEWS
    }
    assert text_by_view["word"] == "interactions computers concerned"
    assert text_by_view["stem"] == "interact comput concern"
    assert text_by_view["word-pos"].startswith("interactions/nn computers/nn ")


@pytest.mark.usefixtures("without_torch")
def test_parallel_and_sequential_training_give_equal_vectors(two_cores):
    corpus = find_domain_corpus("sample")
    embeddings = [Embedding(name, corpus, SETTINGS, seed=5) for name in EMBEDDINGS]
    train_missing_embeddings(embeddings)
    parallel_vectors = [embedding.load().vectors for embedding in embeddings]
    for embedding, vectors in zip(embeddings, parallel_vectors, strict=True):
        shutil.rmtree(embedding.cache_entry.directory)
        assert np.array_equal(embedding.load().vectors, vectors)
    assert not np.array_equal(replace(embeddings[0], seed=6).load().vectors, parallel_vectors[0])
    assert not np.array_equal(parallel_vectors[0], parallel_vectors[1])


@pytest.mark.usefixtures("new_home", "two_cores", "without_torch")
def test_only_uncached_shards_are_annotated():
    corpus = Corpus.from_texts("c", [f"Soup {number}" for number in range(1100)])
    shards = views.write_views(corpus, views.VIEWS)
    shutil.rmtree(shards[1])
    recorder = StageRecorder()
    with progress.use_callbacks(recorder):
        assert views.write_views(corpus, views.VIEWS) == shards
    assert (len(shards), recorder.totals) == (3, {"annotate corpus": 1})


def test_word_and_stem_views_do_not_depend_on_pos_tagging():
    corpus = Corpus.from_texts("c", ["The waiters weren't rude. I'd say: 5-star soups!"])
    (tagged_shard,) = views.write_views(corpus, views.VIEWS)
    (untagged_shard,) = views.write_views(corpus, ["word"])
    assert not (untagged_shard / "word-pos.txt").exists()
    for name in ("word.txt", "stem.txt"):
        assert (untagged_shard / name).read_text() == (tagged_shard / name).read_text() != "\n"


def test_corpus_share_gives_a_subset_of_the_vocabulary():
    full_embedding = Embedding("word.cbow", find_domain_corpus("sample"), SETTINGS, 0)
    half_embedding = replace(full_embedding, settings=SETTINGS.with_values({"corpus_share": 0.5}))
    assert set(half_embedding.load().words) < set(full_embedding.load().words)


def test_clusters_separate_topics_and_have_classes_for_stop_and_unknown_words():
    rng = np.random.default_rng(0)
    topics = [["soup", "pasta", "salad", "bread"], ["screen", "keyboard", "battery", "fan"]]
    corpus = Corpus.from_texts("c", [" ".join(rng.choice(topic, 8)) for topic in topics * 150])
    embedding = Embedding("word.skip-gram", corpus, SETTINGS.with_values({"subsampling": 0}), 0)
    clusters = cluster_embeddings([embedding], 2, seed=0)[embedding.name]
    assert sorted(map(sorted, clusters.members)) == sorted(map(sorted, topics))
    assert clusters.get_classes([None, "zebra"]) == ["stop", "unknown"]
    with pytest.raises(AbsaError, match="k = 9 is more than the 8 items"):
        cluster_embeddings([embedding], 9, seed=0)


def test_initial_centres_follow_the_kmeans_plus_plus_distribution():
    angles = np.array([0, 0.5, 1.5, 3])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    distances = 2 - 2 * vectors @ vectors.T  # Squared.
    rng, sample_count = np.random.default_rng(0), 3000
    counts = Counter(
        tuple((sample_initial_centres(vectors, 3, rng) @ vectors.T).argmax(axis=1))
        for _ in range(sample_count)
    )
    for first, second, third in permutations(range(4), 3):
        min_distances = np.minimum(distances[first], distances[second])
        second_probability = distances[first, second] / distances[first].sum()
        expected = 1 / 4 * second_probability * min_distances[third] / min_distances.sum()
        assert counts[first, second, third] / sample_count == pytest.approx(expected, abs=0.02)
