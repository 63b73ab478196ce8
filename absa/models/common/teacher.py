"""The config of a model that is derived from a trained model, by distillation or quantisation."""

from pathlib import Path
from typing import override

from pydantic import Field

from absa.models.base import TEACHER, Dependency, ModelConfig, TrainingContext
from absa.models.registry import find_model_directory, get_data_directory
from absa.utils.errors import AbsaError

DEFAULT_TEACHER_MODEL = "encoder"


class TeacherConfig(ModelConfig):
    """The parameters of a model that has a teacher."""

    teacher: str | None = Field(default=None, coerce_numbers_to_str=True)
    """A model, named as for `absa predict`. Unset: the store's `encoder`, trained if missing."""

    @property
    def has_teacher(self) -> bool:
        """Whether `fit` uses a teacher with these settings."""
        return True

    @property
    def teacher_directory(self) -> Path | None:
        """`teacher` as a directory, or None if it is unset or refers to a tracking store."""
        return find_model_directory(self.teacher) if self.teacher else None

    def get_teacher_directory(self, training: TrainingContext) -> Path:
        """Return the teacher that the run provides in `training`, or else `teacher_directory`.

        Raises:
            AbsaError: If there is neither.
        """
        if directory := training.teacher or self.teacher_directory:
            return directory
        raise AbsaError(
            f"teacher = {self.teacher!r} can't be resolved outside a run. Set it to a saved "
            "model's directory, or use `absa.train`."
        )

    def get_teacher_seed(self, seed: int) -> int:
        """Return the seed of the default teacher, for a run with `seed`.

        All seeds share one teacher, unless each seed samples its own `train_fraction`.
        """
        return seed if self.train_fraction < 1 else 0

    def get_default_teacher(self, seed: int) -> Dependency:
        """Return the default teacher for `seed`. It sees the same labels as its student."""
        values = {"train_fraction": self.train_fraction}
        return Dependency(DEFAULT_TEACHER_MODEL, values, self.get_teacher_seed(seed))

    @override
    def get_dependencies(self, seed: int) -> dict[str, Dependency]:
        """Return the default teacher for `seed`, unless `teacher` is set or none is needed."""
        if self.teacher or not self.has_teacher:
            return {}
        return {TEACHER: self.get_default_teacher(seed)}

    @override
    def get_input_files(self) -> dict[str, Path]:
        directory = self.teacher_directory
        return {"teacher": get_data_directory(directory)} if directory else {}
