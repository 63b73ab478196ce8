import numpy as np

from absa.features.columns import add_column
from absa.files import read_json, write_json
from absa.models.base import Extractor, ModelConfig
from absa.models.registry import add_model
from absa.selection.selectors import add_selector
from absa.text.annotation import Depth
from absa.text.bio import BEGIN, OUTSIDE, Tagging


class WordListConfig(ModelConfig):
    min_count: int = 2
    """The number of times that a word must be labelled as a term to be listed."""


class WordList(Extractor):
    name, method_version, config_class = "word-list", 1, WordListConfig
    variants = {"default": {}, "eager": {"min_count": 1}}
    depth = Depth.WORDS

    def __init__(self, config, words):
        self.config, self.words = config, set(words)

    @classmethod
    def fit(cls, config, training):
        terms = [span.term.lower() for sentence in training.train for span in sentence.aspects]
        return cls(config, [term for term in terms if terms.count(term) >= config.min_count])

    def tag(self, sentences):
        taggings = []
        for sentence in sentences:
            tags = [BEGIN if word.lower() in self.words else OUTSIDE for word in sentence.words]
            taggings.append(Tagging(tags, [1.0] * len(tags)))
        return taggings

    def write_files(self, directory):
        write_json(directory / "words.json", sorted(self.words))

    @classmethod
    def read_files(cls, config, directory):
        return cls(config, read_json(directory / "words.json"))


def search_single_columns(task):
    """Evaluate every one-column mask. `task.fitness` records the best; each yield ends a cycle."""
    yield task.fitness(np.eye(task.columns, dtype=bool))


add_model(WordList)
add_selector("single", search_single_columns)
add_column("after_the", lambda tokens: [word.lower() == "the" for word in ["", *tokens.words[:-1]]])
