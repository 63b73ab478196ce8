"""Write the fingerprints and training-sentence hashes of the official SemEval datasets.

Run `python tools/write_semeval_provenance.py` with all four datasets installed.
"""

from absa.data import catalog
from absa.data.provenance import (
    SEMEVAL_PROVENANCE_FILE,
    DataSource,
    hash_sentences,
    serialize_sources,
)
from absa.files import write_json

if __name__ == "__main__":
    sources = [
        DataSource(
            name=dataset.name,
            fingerprint=dataset.fingerprint,
            sentence_hashes=hash_sentences(dataset.train),
        )
        for dataset in catalog.load_datasets(catalog.ALL_SEMEVAL)
    ]
    write_json(SEMEVAL_PROVENANCE_FILE, serialize_sources(sources), indent=2)
