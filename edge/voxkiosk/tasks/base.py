"""The interface between a visit and a kind of task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from voxkiosk.steps import BasePack, Step

if TYPE_CHECKING:
    from voxkiosk.audio import Samples
    from voxkiosk.inference.modelset import ModelSet
    from voxkiosk.measures.capacity.calibration import Calibration, NoCalibration

EngineT = TypeVar("EngineT")
Json = dict[str, Any]


class Notice(str):
    """Advice in English. A screen finds its translation by `cause`."""

    cause: str

    def __new__(cls, text: str, cause: str = "") -> Self:
        notice = super().__new__(cls, text)
        notice.cause = cause
        return notice


class Engines(Protocol):
    def get(self, engine: Callable[["ModelSet"], EngineT]) -> EngineT:
        """The kiosk's one instance of a class that is built from a model set, such as `Grader`."""


@dataclass(frozen=True)
class Context:
    """What a task may know of the visit that it is part of."""

    engines: Engines
    pack: BasePack
    lesson: bool = False
    live: bool = True
    """False for recordings, which cannot be asked for again."""
    has_screen: bool = False
    guided: bool = False
    """The person has buttons, and the visit waits for them."""
    language: str = "en"
    age: float | None = None
    """In years. A child, or a person who may be one, is 0, and anyone else None."""
    date_order: Literal["dmy", "mdy"] | None = None
    results: Sequence[BaseModel] = ()
    """The visit's, so far."""
    calibration: Callable[[], "Calibration | NoCalibration"] = lambda: "not_calibrated"
    """Checks the microphone as it is set at this moment."""


@dataclass(frozen=True)
class Endpointing:
    """When a take is over. A step's `timeout_s` and `max_s` replace `start_s` and `max_s`."""

    start_s: float
    """The wait for the person to begin."""
    analyse_after_s: float
    """The pause in which the take is analysed. It ends there if `Task.is_final` says so."""
    pause_s: float
    """The pause that ends it otherwise."""
    max_s: float
    faint: bool = False
    """Whether a sound counts that stands out from the room in one band only, as a whisper does."""
    sustained: bool = False
    """One held sound: the screen is told how long it has lasted, and a long take has no longer pauses."""
    in_stretches: bool = False
    """Whether `Task.hear` is given the take in stretches, while the person is still talking."""


class Stretch(NamedTuple):
    """A few seconds of a take."""

    samples: "Samples"
    rate: int
    start_s: float


class Take:
    """`samples` may be a function that gives them. `heard` is what `Task.hear` made of its stretches."""

    def __init__(
        self, question: "Task", samples: "Samples | Callable[[], Samples]", rate: int, heard: Any = None
    ) -> None:
        self.question, self._samples, self.rate, self.heard = question, samples, rate, heard

    @property
    def samples(self) -> "Samples":
        if callable(self._samples):
            self._samples = self._samples()
        return self._samples


@dataclass(frozen=True, eq=False)
class Attempt:
    """One take at a step, with what `Task.analyse` made of it."""

    question: "Task"
    analysis: Any
    take: Take | None = None
    """To free its memory, None in earlier attempts, unless they were good and the kind has `recordings`."""

    @property
    def takes(self) -> tuple[Take, ...]:
        return (self.take,) if self.take else ()


@dataclass(frozen=True)
class Output:
    """A result to store, with the takes that it came from."""

    result: BaseModel
    takes: tuple[Take, ...] = ()


@dataclass(frozen=True)
class Decision:
    """What follows an attempt."""

    action: Literal["next", "retry", "another", "review", "confirm", "unheard", "stop"]
    """`retry`: the take was no use. `another`: it was good, and one more is wanted.
    `unheard`: it counts as silence. `stop`: the person asked to end the visit.
    Only when guided: at `review` the person sees the last output, then goes on or tries again; at
    `confirm` they see the `proposal`, and `Task.confirm` takes their reply."""
    outputs: tuple[Output, ...] = ()
    """Stored at once."""
    provisional: tuple[Output, ...] = ()
    """Stored when the step is left, unless a later decision at the step has replaced them."""
    proposal: Output | None = None
    if_skipped: tuple[Output, ...] = ()
    """Stored in place of `provisional` if the person now skips the step."""
    if_touched: tuple[Output, ...] = ()
    """Stored at the person's next touch. With none, they had gone, and someone else may have spoken."""
    notice: Notice | None = None
    """With `next`, it means that the step has failed."""
    label: str | None = None
    """Chooses among the step's `branches`."""


@dataclass(frozen=True)
class Entry:
    """An answer that was given by touch."""

    labels: tuple[str, ...] = ()
    value: str | None = None
    confirmed: bool = True
    """False while it is only selected."""


class TaskResult(BaseModel):
    """The base of a new kind's result. Mark the fields that stay on the device with `DeviceOnly`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    question: str

    def brief(self) -> str:
        """A few words for a terminal or a panel."""
        raise NotImplementedError


class Task(Step):
    """A kind of step. Its fields are its pack keys, and it keeps no state.

    Loading a pack imports its kinds, so a kind imports its models inside its methods.
    """

    endpointing: ClassVar[Endpointing]
    result_kinds: ClassVar[dict[str, tuple[type[BaseModel], ...]]]
    """The classes of its results, by the `kind` of their records."""
    view: ClassVar[str]
    """The name of its file in `screen/page/tasks`."""
    group: ClassVar[str | None] = None
    """Kinds of one group share a `conclude`."""
    recordings: ClassVar[Literal["voice", "answers"] | None] = None
    """The folder for its takes, where the site keeps them and the person agrees. None keeps none."""
    clip: ClassVar[str | None] = None
    """The bundled clip on which its models are tried when the kiosk starts."""
    starts_at_touch: ClassVar[bool] = True
    """When guided, each take waits for the person to press start."""
    needs_age: ClassVar[bool] = False
    """Whether `Context.age` must be settled before it."""

    def prepare(self, context: Context) -> None:
        """Called at the start for one step of the kind in each pack, to load what the first take needs."""

    def hear(self, stretch: Stretch, earlier: Any, context: Context) -> Any:
        """With `Endpointing.in_stretches`: what is known of the take up to the end of this stretch.

        `earlier` is the same for the stretches before it, or None. It must be left unchanged.
        """
        raise NotImplementedError

    def analyse(self, take: Take, context: Context) -> Any:
        """Runs in each pause, so it may be called several times as a take grows."""
        raise NotImplementedError

    def is_final(self, analysis: Any, context: Context) -> bool:
        """Whether the take may end at this short pause."""
        return False

    def decide(self, attempts: Sequence[Attempt], context: Context) -> Decision:
        """From the attempts at this step so far. It may be called twice, so it has no side effects."""
        raise NotImplementedError

    @classmethod
    def conclude(cls, attempts: Sequence[Attempt], context: Context) -> tuple[Output, ...]:
        """From all attempts at a `group`'s steps, once no such step lies ahead or the visit ends early."""
        return ()

    def confirm(self, entry: Entry | None, proposal: Output | None, context: Context) -> Decision | None:
        """With no entry, the person agrees to the proposal. None ignores their reply."""
        return None

    def listens(self, context: Context) -> bool:
        """False if it can be answered only by touch."""
        return True

    def revisable(self, context: Context) -> bool:
        """Whether the person may come back to it, to confirm or change its last result."""
        return False

    def thinking_s(self) -> float:
        """How long a silence at a screen is not counted, as the person may still be reading."""
        return 0

    def scene(self, context: Context) -> Json:
        """What its view needs besides the prompt. Anyone near the screen can see it.

        Here and in `review_scene`, a `Path` or a `Take` reaches the page as a URL.
        """
        return {}

    def review_scene(self, output: Output, context: Context) -> Json:
        """What its view needs to show a result under review, or a proposal."""
        return {}
