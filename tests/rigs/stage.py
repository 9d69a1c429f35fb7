"""A conductor with stand-ins for its microphone, models, store and clock."""

from rigs.records import tag
from rigs.voices import RATE, hum, in_room, silence, vowel
from voxkiosk.packs import load_pack
from voxkiosk.records import Age, VisitEnd
from voxkiosk.tasks.answer import Answer
from voxkiosk.visit.conductor import Conductor
from voxkiosk.visit.events import Audio, Button, Opened, Pressed
from voxkiosk.voice.passage import PassageMatch
from voxkiosk.voice.result import Rejection

SOUND = in_room(silence(0.5), vowel(1), silence(6.5))[:, None]
ADULT = Age(group="14_or_over", source="site")
NOTHING = hum(16)[:, None]
_CLINIC = load_pack("clinic")
VOICE_CHECK = _CLINIC.model_copy(update={"questions": _CLINIC.questions[:5]})  # without the red flags


class Stage:
    """Plays every part around a conductor. Each take's verdict is given with it."""

    live = available = disk_works = True
    now = 0.0
    turn = speaker_fault = None

    def __init__(self, pack=VOICE_CHECK, **options):
        self.kept, self.shown, self.assessed = [], [], []
        pack = load_pack(pack) if isinstance(pack, str) else pack
        options = {"age": ADULT} | options
        self.conductor = Conductor(pack, self, self, self.keep, [self], clock=lambda: self.now, **options)
        self.send(None)

    def send(self, *events):
        for event in events:
            self.conductor.handle(event)
        return self

    def press(self, *choices):
        for choice in choices:
            self.send(Pressed(self.view.step, choice))
        return self

    def speak(self, *verdicts, audio=SOUND):
        """Presses start first, where the step waits for that."""
        for verdict in verdicts:
            if (self.view.page, self.view.state, self.view.proposal) == ("question", "ready", None):
                self.send(Button.START)
            self.overhear(verdict, audio=audio)
        return self

    def overhear(self, verdict, audio=SOUND):
        """Sound in the room, with no touch."""
        self.verdict = verdict
        return self.send(Opened(self.turn, RATE), Audio(self.turn, audio))

    def wait(self, seconds):
        for _ in range(seconds):
            self.freeze(1)
        return self

    def freeze(self, seconds):
        self.now += seconds
        return self.send(None)

    def labels(self):
        """Each stored answer's label, and each visit's outcome."""
        results = (r for r in self.results() if isinstance(r, Answer | VisitEnd))
        return [result.label if isinstance(result, Answer) else result.outcome for result in results]

    def keep(self, finding):
        self.kept += [finding] * self.disk_works
        return self.disk_works

    def results(self):
        return [finding.result for finding in self.kept]

    def listen(self, turn, prompt_audio):
        self.turn, self.prompt_audio = turn, prompt_audio

    def stop(self):
        self.turn = None

    def get(self, engine):
        return self

    models = property(lambda self: self)

    def make_room(self, seconds):
        pass

    def labeller(self, *arguments):
        return self

    hear = read_ahead = labeller

    def tag_heard(self, heard, pack, question_id, calendar):
        return self.verdict

    def check(self, samples, rate, task):
        return self.verdict

    def match(self, samples, rate, passage):
        return PassageMatch(spoken_s=20, log_ratio=3, words_left=0)

    def assess(self, takes, age, **options):
        self.age = age
        self.assessed.append([{"speech": "reading"}.get(take.kind, take.kind) for take in takes])
        return fused(*self.assessed[-1])

    def show(self, view):
        self.view = view

    def show_level(self, progress):
        self.progress = progress

    def show_result(self, result):
        assert result in self.results(), "shown before it was stored"
        self.shown.append(result)


def answer(*arguments, **changes):
    return Answer(**dict(tag(*arguments, **changes)))


def fused(*ids):
    return Rejection(reason="no_voice", message=" + ".join(ids))
