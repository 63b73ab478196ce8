"""The schema of a search space, the YAML file that defines a study."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from pydantic import Field, model_validator

from absa.models.base import ModelConfig
from absa.models.registry import get_model_class
from absa.runner.validation import Validation
from absa.utils.errors import AbsaError, make_unknown_name_error
from absa.utils.settings import Settings, find_definition, flatten, read_definition

Choice = bool | int | float | str | None

_SCORE_OBJECTIVES = ("dev_f1", "dev_precision", "dev_recall")
_SAMPLERS: dict[str, Callable[..., optuna.samplers.BaseSampler]] = {
    "tpe": optuna.samplers.TPESampler,
    "random": optuna.samplers.RandomSampler,
    "nsga2": optuna.samplers.NSGAIISampler,
}
_PRUNERS: dict[str, Callable[..., optuna.pruners.BasePruner]] = {
    "none": optuna.pruners.NopPruner,
    "median": optuna.pruners.MedianPruner,
    "percentile": optuna.pruners.PercentilePruner,
    "successive-halving": optuna.pruners.SuccessiveHalvingPruner,
    "hyperband": optuna.pruners.HyperbandPruner,
}


class Parameter(Settings):
    """The distribution of one config parameter.

    Attributes:
        type: `int` or `float` for a range, or `categorical` for a list of choices.
        low: The inclusive lower bound of a range.
        high: The inclusive upper bound of a range.
        step: The spacing of a range's values.
        log: Whether a range is sampled on a logarithmic scale.
        choices: The values of a categorical parameter.
        when: Sample this parameter only if each of these parameters has one of the listed values.
    """

    type: Literal["int", "float", "categorical"]
    low: float | None = None
    high: float | None = None
    step: float | None = None
    log: bool = False
    choices: tuple[Choice, ...] = ()
    when: dict[str, tuple[Choice, ...]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _validate_distribution(self) -> Self:
        self.to_distribution()
        return self

    def to_distribution(self) -> BaseDistribution:
        """Return the equivalent Optuna distribution.

        Raises:
            ValueError: The fields don't define a distribution of this `type`.
        """
        if self.type == "categorical":
            if self.model_fields_set & {"low", "high", "step", "log"}:
                raise ValueError("A categorical parameter takes `choices`, not a range")
            return CategoricalDistribution(self.choices)
        if self.low is None or self.high is None or self.choices:
            raise ValueError("A range requires `low` and `high`, and takes no `choices`")
        if self.type == "float":
            return FloatDistribution(self.low, self.high, self.log, self.step)
        numbers = (self.low, self.high, 1.0 if self.step is None else self.step)
        if not all(number.is_integer() for number in numbers):
            raise ValueError("`low`, `high` and `step` of an int range must be integers")
        low, high, step = map(int, numbers)
        return IntDistribution(low, high, self.log, step)

    def get_boundary_values(self) -> tuple[Choice, ...]:
        """Return the choices, or the two bounds of a range."""
        return self.choices or (self.low, self.high)

    def contains(self, value: Any) -> bool:
        """Return whether `value` can be sampled from this distribution."""
        if self.low is None or self.high is None:
            return value in self.choices
        if not isinstance(value, int | float) or not self.low <= value <= self.high:
            return False
        step_count = (value - self.low) / self.step if self.step else 0
        return abs(step_count - round(step_count)) < 1e-8

    def suggest(self, trial: optuna.Trial, name: str) -> Choice:
        """Sample a value, record it in `trial` as the parameter `name`, and return it."""
        match self.to_distribution():
            case IntDistribution(low=low, high=high, step=step, log=log):
                return trial.suggest_int(name, low, high, step=step, log=log)
            case FloatDistribution(low=low, high=high, step=step, log=log):
                return trial.suggest_float(name, low, high, step=step, log=log)
            case _:
                return trial.suggest_categorical(name, self.choices)


class Algorithm(Settings):
    """An Optuna sampler or pruner.

    Attributes:
        name: Its short name, such as `tpe` or `median`.
        options: Keyword arguments for its constructor.
    """

    name: str
    options: dict[str, Any] = Field(default_factory=dict)

    def build[T](self, kind: str, constructors: Mapping[str, Callable[..., T]], **kwargs: Any) -> T:
        """Return a new instance of the algorithm.

        Args:
            kind: "sampler" or "pruner", for error messages.
            constructors: The available algorithms, by name.
            **kwargs: Constructor arguments in addition to `options`.

        Raises:
            AbsaError: The name is unknown, or the constructor rejects the options.
        """
        if self.name not in constructors:
            raise make_unknown_name_error(kind, self.name, constructors)
        try:
            return constructors[self.name](**kwargs, **self.options)
        except (TypeError, ValueError) as error:
            raise AbsaError(f"{kind}.options: {error}.") from None


class SearchSpace(Settings):
    """The definition of a study.

    Attributes:
        description: Free text for the reader.
        model: The name of the model to tune.
        variant: The variant that provides the default config.
        fixed: Config values that are the same in all trials.
        parameters: The distribution of each searched config parameter, in sampling order.
        validation: How a trial is scored.
        objectives: The direction of each metric to optimise. The first one selects the winner.
        sampler: The algorithm that samples the parameters.
        pruner: The algorithm that stops unpromising trials.
        trials: The default number of complete and pruned trials.
    """

    description: str = ""
    model: str
    variant: str | None = None
    fixed: dict[str, Any] = Field(default_factory=dict)
    parameters: dict[str, Parameter] = Field(min_length=1)
    validation: Validation = Validation()
    objectives: dict[str, Literal["maximize", "minimize"]] = Field(
        default={"dev_f1": "maximize"}, min_length=1, max_length=3
    )
    sampler: Algorithm = Algorithm(name="tpe")
    pruner: Algorithm = Algorithm(name="none")
    trials: int = Field(default=30, ge=1)

    @property
    def shared_values(self) -> dict[str, Any]:
        """The config values of all trials: `fixed`, and the last value of the ladder, if any."""
        values = flatten(self.fixed)
        if ladder := self.validation.ladder:
            values[ladder.parameter] = ladder.values[-1]
        return values

    def build_sampler(self, seed: int) -> optuna.samplers.BaseSampler:
        """Return a new sampler that is seeded with `seed`."""
        return self.sampler.build("sampler", _SAMPLERS, seed=seed)

    def build_pruner(self) -> optuna.pruners.BasePruner:
        """Return a new pruner."""
        return self.pruner.build("pruner", _PRUNERS)

    def get_default_values(self, config: ModelConfig) -> dict[str, Any]:
        """Return the values in `config` of the searched parameters, if they are in the space."""
        values = config.to_flat_dict()
        return {
            key: values[key]
            for key, parameter in self.parameters.items()
            if parameter.contains(values[key])
        }

    def suggest(
        self, trial: optuna.Trial, config: ModelConfig, is_default_trial: bool
    ) -> dict[str, Any]:
        """Sample the parameters whose `when` conditions hold.

        Args:
            trial: The trial that samples and records the values.
            config: The base config, which provides the values of all other parameters.
            is_default_trial: Whether `trial` evaluates `config` itself. If so, a parameter whose
                value in `config` is outside the space is not sampled.

        Returns:
            The sampled values, by config key.
        """
        sampled_values: dict[str, Any] = {}
        default_values = self.get_default_values(config)
        for key, parameter in self.parameters.items():
            values = config.to_flat_dict() | sampled_values
            is_active = all(values[name] in allowed for name, allowed in parameter.when.items())
            if is_active and (key in default_values or not is_default_trial):
                sampled_values[key] = parameter.suggest(trial, key)
        return sampled_values

    def check(self, config: ModelConfig) -> None:
        """Validate the space against the base `config`, before any trial starts.

        Raises:
            AbsaError: Trials would fail, or would not do what the definition states.
        """
        self.build_sampler(seed=0)
        self.build_pruner()
        config.with_values({"refit": True})  # The winner is always refitted.
        self._check_objectives()
        if ladder := self.validation.ladder:
            for value in ladder.values:
                config.with_values({ladder.parameter: value})
        for key in self.parameters:
            self._check_parameter(key, config)

    def _check_objectives(self) -> None:
        known_objectives = (*_SCORE_OBJECTIVES, *get_model_class(self.model).objectives)
        for objective in self.objectives:
            if objective not in known_objectives:
                raise make_unknown_name_error("objective", objective, known_objectives)
        if self.pruner.name != "none" and self.objectives != {"dev_f1": "maximize"}:
            raise AbsaError("A pruner needs `dev_f1: maximize` as the only objective.")

    def _check_parameter(self, key: str, config: ModelConfig) -> None:
        parameter = self.parameters[key]
        if key in self.shared_values:
            raise AbsaError(f"{key} is both fixed and searched. Choose one.")
        for value in parameter.get_boundary_values():
            config.with_values({key: value})
        if parameter.type == "float" and isinstance(config.to_flat_dict()[key], int):
            raise AbsaError(f"{key} is an integer, so its type is `int`, not `float`.")
        keys = list(self.parameters)
        unsampled_keys = keys[keys.index(key) :]
        for dependency, allowed_values in parameter.when.items():
            if dependency in unsampled_keys:
                raise AbsaError(f"{key} depends on {dependency}, so list it after {dependency}.")
            for value in allowed_values:
                config.with_values({dependency: value})


def load_space(name_or_file: str) -> tuple[str, SearchSpace]:
    """Return the file stem and the definition of the bundled space or YAML file `name_or_file`.

    Raises:
        AbsaError: The space doesn't exist, or its file is invalid.
    """
    path = find_definition("search space", "search_spaces", name_or_file)
    return path.stem, read_definition(path, SearchSpace, Parameter, Validation, Algorithm)
