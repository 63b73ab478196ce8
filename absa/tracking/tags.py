"""The names and values of run tags, and the filters on them. Stored runs hold these strings."""

from collections.abc import Mapping

PREFIX = "absa."
# Followed by a `NoteTopic`. The value is a warning about the run.
NOTE_PREFIX = "absa.note."

_SHORT_FINGERPRINT_LENGTH = 16


class Tag:
    """The name of each tag."""

    # What was run.
    ROLE = "absa.role"
    KEY = "absa.key"
    MODEL = "absa.model"
    VARIANT = "absa.variant"
    METHOD_VERSION = "absa.method_version"
    SEED = "absa.seed"
    SYSTEM = "absa.system"
    LOCAL_FILES = "absa.local_files"
    # On which data.
    DATASET = "absa.dataset"
    DATA_KEY = "absa.data_key"
    DATA_FINGERPRINT = "absa.data_fingerprint"
    CORPUS = "absa.corpus"
    CORPUS_REVIEWS = "absa.corpus_reviews"
    CORPUS_FINGERPRINT = "absa.corpus_fingerprint"
    TUNED_ON = "absa.tuned_on"
    # Related runs and models.
    MODEL_URI = "absa.model_uri"
    SCORED_MODEL = "absa.scored_model"
    TEACHER = "absa.teacher"
    PAIRED_RUN = "absa.paired_run"
    BATCH = "absa.batch"
    STUDY = "absa.study"
    TRIAL = "absa.trial"
    BEST_TRIAL = "absa.best_trial"
    WINNER = "absa.winner"
    # Where it ran, and how it ended.
    FORMAT_VERSION = "absa.format_version"
    MACHINE = "absa.machine"
    PROCESS = "absa.process"
    UNCOMMITTED_CHANGES = "absa.uncommitted_changes"
    STOPPED_EARLY = "absa.stopped_early"
    ERROR = "absa.error"
    # On an imported run: an `ImportMode`, and the run's id in the store that made it.
    IMPORTED = "absa.imported"
    ORIGIN = "absa.origin"
    # Defined by MLflow.
    RUN_NAME = "mlflow.runName"
    PARENT_RUN = "mlflow.parentRunId"
    DESCRIPTION = "mlflow.note.content"
    GIT_COMMIT = "mlflow.source.git.commit"


class Role:
    """The values of `Tag.ROLE`."""

    RUN = "run"
    # Scores without training: a stored model on other data, or an external system's predictions.
    SYSTEM = "system"
    # The parent of the runs of one command.
    GROUP = "group"
    STUDY = "study"
    TRIAL = "trial"
    WINNER = "winner"
    # The run that `mlflow run` creates to resume a study.
    RESUMPTION = "resumption"
    REPORT = "report"


class ImportMode:
    """The values of `Tag.IMPORTED`. `absa reproduce` repeats runs imported `AS_EXTERNAL`."""

    AS_EXTERNAL = "true"
    AS_OWN = "as own"


class NoteTopic:
    """The topics of notes. A note that is reported during a run is stored under `NOTE_PREFIX`."""

    # The run used the bundled sample.
    SAMPLE = "sample"
    # The training text replaced a missing corpus.
    NO_CORPUS = "no_corpus"
    # Training sentences were excluded, because dev or test also holds them.
    EXCLUDED = "excluded"
    # The config or mask depends on data that could not be checked for test sentences.
    UNCHECKED = "unchecked"
    # As `UNCHECKED`, for an evaluated model. Tables give no verdict for such a run.
    OVERLAP = "overlap"
    # The run depends on data that holds a few test sentences, within the permitted fraction.
    SHARED_SENTENCES = "shared_sentences"
    # The teacher saw labels that the student did not, or its data could not be checked.
    TEACHER = "teacher"
    # The store could not be updated after a move.
    STORE = "store"
    # Progress messages between runs, which are not stored.
    RUN = "run"
    DATASET = "dataset"


# The parameters that are also tags, so that runs can be filtered by them.
IDENTITY_TAGS = {
    "model": Tag.MODEL,
    "variant": Tag.VARIANT,
    "dataset": Tag.DATASET,
    "seed": Tag.SEED,
    "system": Tag.SYSTEM,
}


def shorten_fingerprint(fingerprint: str) -> str:
    """Return the prefix of a dataset's or corpus's `fingerprint` that a run stores."""
    return fingerprint[:_SHORT_FINGERPRINT_LENGTH]


def make_identity_tags(params: Mapping[str, object]) -> dict[str, str]:
    """Return the tags for `params`, whose names are keys of `IDENTITY_TAGS`."""
    return {IDENTITY_TAGS[name]: str(value) for name, value in params.items()}


def make_filter(
    tags: Mapping[str, str], status: str | None = None, excluded_role: str | None = None
) -> str:
    """Return an MLflow search filter.

    Args:
        tags: The value that each of these tags must have. No value may contain a single quote.
        status: The required run status, such as "FINISHED".
        excluded_role: Match only runs that have a role, and whose role differs from this.
    """
    conditions = [f"tags.`{name}` = '{value}'" for name, value in tags.items()]
    if status is not None:
        conditions.append(f"attributes.status = '{status}'")
    if excluded_role is not None:
        conditions.append(f"tags.`{Tag.ROLE}` != '{excluded_role}'")
    return " and ".join(conditions)
