"""A straightforward BeeAE: BERT runs in every step, in float32, on padded batches.

It has absa-lab's architecture, hyperparameters and weight averaging, and receives the same words
and feature codes.
"""

import copy
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader
from torchcrf import CRF
from transformers import AutoTokenizer, BertModel

from peers.spans import compute_tag_f1

BATCH_SIZE = 32

# Each sentence has "words", "codes" and, outside the test split, "tags".
type Sentences = list[dict[str, Any]]


class _Inputs(NamedTuple):
    vectors: Tensor
    codes: Tensor
    mask: Tensor


class _Network(nn.Module):
    def __init__(self, encoder_width: int, code_count: int, slot_columns: list[int]) -> None:
        super().__init__()
        self.column_slots = nn.functional.one_hot(torch.tensor(slot_columns)).T.float()
        self.code_embedding = nn.Embedding(code_count, 8, padding_idx=0)
        self.code_embedding.weight.data *= 0.1
        input_size = encoder_width + 8 * len(self.column_slots)
        self.lstm = nn.LSTM(input_size, 300, 3, batch_first=True, dropout=0.4, bidirectional=True)
        self.input_dropout = nn.Dropout(0.3)
        self.dropout = nn.Dropout(0.4)
        self.output = nn.Linear(600, 3)
        self.crf = CRF(3, batch_first=True)

    def forward(self, vectors: Tensor, codes: Tensor, mask: Tensor) -> Tensor:
        value_counts = (self.column_slots @ (codes != 0).float()[..., None]).clamp(min=1)
        features = (self.column_slots @ self.code_embedding(codes) / value_counts).flatten(2)
        inputs = self.input_dropout(torch.cat([vectors, features], dim=2))
        packed = pack_padded_sequence(inputs, mask.sum(1), batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return self.output(self.dropout(states))


class _BatchEncoder:
    def __init__(self, directory: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(directory)
        self.bert = BertModel.from_pretrained(directory).eval()

    @torch.no_grad()
    def encode(self, batch: Sentences) -> _Inputs:
        """Return the network's inputs. A word's vector is the mean of its subwords' vectors."""
        words = [sentence["words"] for sentence in batch]
        subwords = self.tokenizer(
            words, is_split_into_words=True, padding=True, return_tensors="pt"
        )
        states = self.bert(**subwords).last_hidden_state
        word_id_rows = (subwords.word_ids(row) for row in range(len(batch)))
        word_ids = torch.tensor(
            [[-1 if word_id is None else word_id for word_id in row] for row in word_id_rows]
        )
        positions = torch.arange(max(map(len, words)))
        pooling = (word_ids[:, None] == positions[:, None]).float()
        vectors = pooling @ states / pooling.sum(2, keepdim=True).clamp(min=1)
        mask = positions < torch.tensor(list(map(len, words)))[:, None]
        return _Inputs(vectors, _pad_field(batch, "codes"), mask)


def train_and_tag(input_path: str, epoch_count: int) -> tuple[list[list[int]], float]:
    """Train on the JSON file `input_path`, and return the test tags and the training seconds."""
    data = json.loads(Path(input_path).read_text())
    start_time = time.perf_counter()
    torch.manual_seed(0)
    encoder = _BatchEncoder(data["encoder"])
    network = _Network(encoder.bert.config.hidden_size, data["code_count"], data["slot_columns"])
    averaged = torch.optim.swa_utils.AveragedModel(network, avg_fn=_update_moving_average)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    dev_tags = [sentence["tags"] for sentence in data["dev"]]
    best_f1 = -1.0
    for _ in range(epoch_count):
        for batch in DataLoader(data["train"], BATCH_SIZE, shuffle=True, collate_fn=list):
            inputs = encoder.encode(batch)
            optimizer.zero_grad()
            loss = -network.crf(network(*inputs), _pad_field(batch, "tags"), inputs.mask, "mean")
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimizer.step()
            averaged.update_parameters(network)
        f1 = compute_tag_f1(dev_tags, _predict_tags(averaged.module, encoder, data["dev"]))
        if f1 >= best_f1:
            best_f1, best_network = f1, copy.deepcopy(averaged.module)
    seconds = time.perf_counter() - start_time
    return _predict_tags(best_network, encoder, data["test"]), seconds


@torch.no_grad()
def _predict_tags(network: Any, encoder: _BatchEncoder, sentences: Any) -> list[list[int]]:
    network.eval()
    tags = []
    for batch in DataLoader(sentences, BATCH_SIZE, collate_fn=list):
        inputs = encoder.encode(batch)
        tags += network.crf.decode(network(*inputs), inputs.mask)
    return tags


def _pad_field(batch: Sentences, key: str) -> Tensor:
    return pad_sequence([torch.tensor(sentence[key]) for sentence in batch], batch_first=True)


def _update_moving_average(average: Tensor, weight: Tensor, step: Any) -> Tensor:
    return average.lerp(weight, 1 - min(0.99, step / (step + 9)))
