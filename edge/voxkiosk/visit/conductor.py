"""Runs one visit after another. Panels and screens send it events, and show its views."""

import collections
import random
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from voxkiosk.answers.result import Tag
from voxkiosk.measures.capacity.calibration import Calibration, NoCalibration
from voxkiosk.packs import Pack
from voxkiosk.records import Age, Outcome
from voxkiosk.steps import ENGLISH
from voxkiosk.tasks.base import Attempt, Context, Engines, Entry, Notice, Take, Task
from voxkiosk.visit import notices, views
from voxkiosk.visit.breaks import Breaks
from voxkiosk.visit.counters import Counters
from voxkiosk.visit.endpointer import Endpointer, Silence, Utterance
from voxkiosk.visit.events import (
    Audio,
    Button,
    Choice,
    Event,
    Finding,
    Gap,
    Identified,
    LanguageChosen,
    Opened,
    Pressed,
    RemoteStart,
    View,
    Visitor,
)
from voxkiosk.visit.flow import Visit
from voxkiosk.visit.listener import AudioSource, Listener
from voxkiosk.visit.onboarding import Onboarding, Welcome
from voxkiosk.visit.vad import Floor
from voxkiosk.visit.views import Display

PANEL_TIMEOUT_S = 60  # then an id, a consent or a visit is dropped: the next to press may be someone else
MICROPHONE_WAIT_S = 90  # covers a spoken prompt, or plugging the microphone back in
BREAK_S = 20  # after so long without listening, the person at the microphone may be another
REST_S = 3  # between automatic visits, for the last result to be read
ENDED_S = 10  # to read why a visit ended early
WARNING_S = 20  # before a page times out: the least that WCAG 2.2.1 allows
ALERT_WAIT_S = 8  # for the person to correct a misheard alert before the staff get it
MAX_GAPS = 5
# Hands-free, nothing shows that an answer is over. Speech within this pause still belongs to it,
HANDS_FREE_PAUSE_S = 1.2
REACTION_S = 0.25  # and so does speech that begins sooner after the next prompt than anyone can react.

ASSUMED_AGE = Age(group="14_or_over", source="assumed")


class Conductor:
    """`keep` stores a finding and says whether it could. One that it could not waits here, unshown.

    `welcome` says that there is a screen. With one, or with `buttons`, a visit is guided: it waits for
    its person, unless the kiosk is `automatic`. `age` is what the site says of its users.
    """

    def __init__(
        self,
        pack: Pack,
        source: AudioSource,
        engines: Engines,
        keep: Callable[[Finding], bool],
        displays: Sequence[Display],
        *,
        menu: Sequence[Pack] = (),
        welcome: Welcome | None = None,
        buttons: bool = False,
        automatic: bool = False,
        age: Age | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        calibration: Callable[[], Calibration | NoCalibration] = lambda: "not_calibrated",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.pack = pack
        self.counters = Counters()
        self.view: View | None = None
        self.unstored: collections.deque[Finding] = collections.deque()
        self._source = source
        self._listener = Listener(source)
        self._keep = keep
        self._displays = displays
        self._automatic = automatic
        self._clock = clock
        self._has_screen = welcome is not None
        self._guided = (self._has_screen or buttons) and not automatic
        self._can_ask = self._guided and self._has_screen
        asks_age = self._can_ask and (age is None or age.group == "unknown")
        self._age = None if asks_age else age or ASSUMED_AGE
        self._context = Context(
            engines,
            pack,
            False,
            source.live,
            self._has_screen,
            self._guided,
            date_order=date_order,
            calibration=calibration,
        )
        self._timeout_s = welcome.timeout_s if welcome else PANEL_TIMEOUT_S
        self._language = self._first_language = welcome.language if welcome else ENGLISH
        self._onboarding = Onboarding(welcome if self._can_ask else None, menu)
        self._visit: Visit | None = None
        self._closing_view: View | None = None
        self._gaps = 0
        self._spillover = False  # the last take ended while its speaker may still have been talking
        self._asked_at = self._rest_until = self._forget_at = 0.0
        self._alert_since: float | None = None
        self._breaks = Breaks(clock())

    @property
    def at_rest(self) -> bool:
        """Whether the daemon could stop now without anyone noticing."""
        visited = self._visit and (self._visit.attended or not self._automatic)
        return not (
            self.unstored or visited or self._onboarding.occupied or self._closing_view or self._sound()
        )

    def handle(self, event: Event | None = None) -> None:
        """Takes an event, or just notes the time: call it at least once a second."""
        self._note_breaks()
        if self._clock() > self._forget_at:
            self._time_out()
        self._store()
        if isinstance(event, Pressed):
            self._refresh()  # its page may just have timed out
            if self.view and event.step == self.view.step:
                self._pressed(event.choice)
        elif isinstance(event, LanguageChosen):
            self._set_language(event.code)
        elif isinstance(event, Identified):
            self._identified(event)
        elif isinstance(event, RemoteStart):
            if not self._visit:
                self._onboard(self._onboarding.button(Button.START), touched=False)
        elif isinstance(event, Opened | Audio | Gap):
            if self._visit and event.turn == self._listener.turn:
                self._heard(self._visit, event)
        elif event and self._visit:
            self._act(self._visit, event, on_screen=False)
        elif event in (Button.START, Button.CANCEL, Button.CONSENT):
            self._onboard(self._onboarding.button(event), touched=True, leaves=event is Button.CANCEL)
        if self._automatic and not self._visit and self._clock() >= self._rest_until:
            self._begin(touched=False)
        self._store_overdue_alert()
        self._refresh()

    def close(self, outcome: Outcome = "interrupted") -> None:
        """Ends the open visit, if there is one, and stores what it still owes."""
        if visit := self._visit:
            visit.end(outcome)
            self._proceed(visit)

    def _note_breaks(self) -> None:
        """Notices that the daemon was frozen or the microphone away, so that the person may have changed."""
        now, visit = self._clock(), self._visit
        found = self._breaks.check(now, self._source.available)
        if not (visit and self._source.live):
            return
        unopened = visit.listening and not self._listener.endpointer
        if found.seconds > (MICROPHONE_WAIT_S if self._guided else BREAK_S) or (
            unopened and now - self._asked_at > MICROPHONE_WAIT_S
        ):
            self.close()
        elif self._guided and (found.seconds > BREAK_S or found.no_microphone):
            self._wait(self._timeout_s)
            if visit.listening:
                visit.pause(notices.SOUND_LOST)
                self._proceed(visit, prompt=False)

    def _store_overdue_alert(self) -> None:
        visit = self._visit
        if not (visit and visit.unconfirmed_alert):
            self._alert_since = None
        elif self._alert_since is None:
            self._alert_since = self._clock()
        elif self._clock() - self._alert_since >= ALERT_WAIT_S:
            visit.store_alert()
            self._collect(visit)

    def _time_out(self) -> None:
        visit = self._visit
        if visit and not visit.listening:
            visit.leave()
            self._proceed(visit)
            if visit.outcome != "complete" and self._closing_view:
                return
        if not (self._visit and (self._visit.attended or self._guided)):
            self._forget()

    def _forget(self) -> None:
        self._onboarding.clear()
        self._closing_view = None
        if self._language != self._first_language:
            self._set_language(self._first_language)

    def _pressed(self, choice: Choice) -> None:
        if choice is None:
            self._wait(self._timeout_s)
        elif self._visit:
            self._act(self._visit, choice, on_screen=True)
        elif choice is Button.CANCEL and self._onboarding.page == "consent":
            self._onboarding.clear()
            self._closing_view = views.of_ending("declined")
            self._wait(ENDED_S)
        elif isinstance(choice, Button | Pack):
            self._onboard(self._onboarding.choose(choice), touched=True, leaves=choice is Button.CANCEL)

    def _set_language(self, code: str) -> None:
        self._language = code
        self._wait(self._timeout_s)
        if (visit := self._visit) and visit.context.language != code:
            visit.set_language(code)
            self._proceed(visit)

    def _identified(self, card: Identified) -> None:
        visit = self._visit
        if visit and card.names(visit.visitor.person_id):
            return  # scanners read a card more than once
        taken = self._onboarding.person_id and not card.names(self._onboarding.person_id)
        someone_else = taken or self._closing_view or (visit and (visit.attended or self._guided))
        spillover = self._sound()
        self.close("cancelled")
        if someone_else:
            self._forget()
        self._rest_until, self._spillover = min(self._rest_until, self._clock()), spillover
        self._onboard(self._onboarding.identify(card), touched=False)

    def _onboard(self, may_begin: bool, *, touched: bool, leaves: bool = False) -> None:
        if leaves or self._closing_view:
            self._language = self._first_language
        self._closing_view = None
        self._wait(self._timeout_s)
        if self._can_ask and self._fault():
            self._onboarding.clear()  # its steps are not on show
        elif may_begin:
            self._begin(touched)

    def _wait(self, seconds: float) -> None:
        self._forget_at = self._clock() + seconds

    def _begin(self, touched: bool) -> None:
        if self.unstored:
            return
        if self._closing_view:
            self._language = self._first_language
        pack, onboarding = self._onboarding.pack or self.pack, self._onboarding
        visitor = Visitor(
            str(uuid.uuid4()), pack.name, onboarding.person_id, onboarding.consent, pack.is_lesson
        )
        onboarding.clear()
        self._closing_view, self._gaps = None, 0
        context = replace(self._context, pack=pack, lesson=pack.is_lesson, live=self._source.live)
        self._visit = Visit(pack.drawn(random.Random()), visitor, context, age=self._age, touched=touched)
        self._visit.set_language(self._language)
        self._proceed(self._visit)

    def _act(self, visit: Visit, choice: Choice, on_screen: bool) -> None:
        """Takes a press during a visit."""
        if self._fault() and self._guided and visit.page != "cancel" and choice is not Button.CANCEL:
            return  # the step is not on show
        before = visit.moves, visit.page, visit.listening
        visit.note_touch()
        self._alert_since = None
        match choice:
            # Later, it might be the next person who agrees. A screen has asked already.
            case Button.CONSENT if not (visit.spoke or self._can_ask):
                visit.visitor = replace(visit.visitor, consent=True)
            case Button.START:
                visit.start()
            case Button.REPEAT:
                visit.repeat()
            case Button.SKIP:
                visit.skip()
            case Button.BACK:
                visit.back()
            case Button.PAUSE if self._guided and visit.page == "question":
                visit.pause()
            case Button.CANCEL:
                visit.cancel(ask=on_screen)
            case Button.DISCARD:
                visit.end("discarded")
            case Entry():
                visit.enter(choice if choice != Entry() else None)
            case Age() if visit.page == "age":
                visit.set_age(choice)
        self._spillover = False
        self._wait(self._timeout_s)
        stayed = before[:2] == (visit.moves, visit.page) and choice is not Button.REPEAT
        if not (stayed and visit.listening and before[2] and visit.question):
            self._proceed(visit, prompt=not stayed)

    def _heard(self, visit: Visit, event: Opened | Audio | Gap) -> None:
        if isinstance(event, Gap):
            if visit.listening:
                self._gaps += 1
                visit.pause(notices.SOUND_LOST)
            if self._gaps > MAX_GAPS:
                visit.end("interrupted")
            self._listener.close()
            return self._proceed(visit, prompt=not self._guided)
        began, proposal = self._clock(), visit.proposal
        ending = self._listener.push(event)
        if not ((endpointer := self._listener.endpointer) and isinstance(event, Audio) and visit.question):
            return
        for display in self._displays:
            display.show_level(endpointer.progress())
        if visit.proposal and visit.proposal is not proposal:
            self._note_latency(visit.question.endpointing.analyse_after_s, began)
        if ending:
            self.counters.noise_floor_db, self._gaps = endpointer.activity.floor_db, 0
            self._ended(visit, ending, began)

    def _note_latency(self, pause_s: float, began: float) -> None:
        self.counters.latencies_ms.append(1000 * (pause_s + self._clock() - began))

    def _ended(self, visit: Visit, ending: Utterance[Attempt] | Silence, began: float) -> None:
        take, spillover, self._spillover = ending.take, self._spillover, False
        if isinstance(ending, Silence) and self._source.live:
            visit.unheard(ending.elapsed_s, muted=not take.samples.any())
        elif isinstance(ending, Silence):
            self._attempted(visit, _analysed(visit, take), None)
        elif spillover and ending.start_s < REACTION_S:
            visit.pause(notices.TOO_EARLY)
        elif visit.is_bystander(ending):
            visit.unheard(ending.elapsed_s)
        else:
            rules, proposed = take.question.endpointing, visit.proposal
            self._attempted(visit, ending.analysis, ending)
            self._spillover = ending.waited_s < rules.pause_s and visit.question is not None
            if isinstance(ending.analysis.analysis, Tag) and not proposed:
                self._note_latency(ending.waited_s, began)
        self._proceed(visit, prompt=not (visit.proposal or (visit.waiting and isinstance(ending, Silence))))

    def _attempted(self, visit: Visit, attempt: Attempt, ending: Utterance[Attempt] | None) -> None:
        self.counters.count(attempt)
        visit.attempted(attempt, ending)

    def _proceed(self, visit: Visit, *, prompt: bool = True) -> None:
        """Stores the visit's findings, then sets the microphone as it needs. `prompt` has it spoken."""
        self._collect(visit)
        if self.unstored and visit.question:
            visit.end("interrupted")
            self._collect(visit)
        if not (question := visit.question):
            return self._finish(visit)
        if self._guided or not visit.listening:
            self._wait(self._timeout_s)
        spoken = question.in_language(self._language).prompt_audio if prompt else None
        if visit.listening:
            if prompt or not self._listener.on_standby:
                self._listener.open(spoken)
            self._asked_at = self._clock()
            self._spillover &= self._source.live and not (self._guided or spoken)
            self._listener.begin_take(lambda rate, floor: self._endpointer(visit, question, rate, floor))
        elif visit.page == "question" and (spoken or question.endpointing.sustained):
            self._listener.open(spoken)
        else:
            self._listener.close()

    def _endpointer(
        self, visit: Visit, question: Task, rate: int, floor: Floor | None
    ) -> Endpointer[Attempt]:
        def analyse(take: Take) -> Attempt:
            visit.preview(attempt := _analysed(visit, take))
            return attempt

        def is_final(attempt: Attempt) -> bool:
            return question.is_final(attempt.analysis, visit.context)

        hear = partial(question.hear, context=visit.context) if question.endpointing.in_stretches else None
        least_pause_s = 0 if self._guided else HANDS_FREE_PAUSE_S
        return Endpointer(
            question, rate, analyse, is_final, hear=hear, least_pause_s=least_pause_s, floor=floor
        )

    def _sound(self) -> bool:
        """Whether someone has begun to speak in the open take."""
        endpointer = self._listener.endpointer
        return bool(endpointer and endpointer.activity.speech(faint=False))

    def _finish(self, visit: Visit) -> None:
        self._visit = None
        rest_s = ENDED_S if visit.alerted else REST_S
        self._rest_until = self._clock() + (rest_s if visit.results and self._source.live else 0)
        self._listener.close()
        if not self._automatic:
            self._listener.floor = None
        self._closing_view = views.after(visit) if visit.results or self._guided else None
        if self._closing_view:
            self._wait(self._timeout_s if self._closing_view.page == "summary" or visit.alerted else ENDED_S)
        elif visit.attended or self._guided:
            self._language = self._first_language

    def _collect(self, visit: Visit) -> None:
        self.unstored.extend(visit.findings)
        visit.findings.clear()
        self._store()

    def _store(self) -> None:
        while self.unstored and self._keep(self.unstored[0]):
            result = self.unstored.popleft().result
            for display in self._displays:
                display.show_result(result)

    def _refresh(self) -> None:
        before, view = self.view, self._present()
        moved = not before or before.place != view.place
        view = replace(
            view,
            step=(before.step if before else 0) + moved,
            language=self._language,
            mute=bool(self._source.speaker_fault),
        )
        if view != before:
            self.view = view
            for display in self._displays:
                display.show(view)

    def _fault(self) -> Notice | None:
        if self.unstored:
            return notices.CANNOT_STORE
        return None if self._source.available else notices.NO_MICROPHONE

    def _present(self) -> View:
        visit = self._visit
        if (fault := self._fault()) and not (visit and visit.page == "cancel"):
            return View("fault", notice=fault, page="fault", pack=visit.pack if visit else None)
        leaving = self._can_ask and self._forget_at - self._clock() <= WARNING_S
        if visit:
            return views.of_visit(visit, self._listener.endpointer is not None, leaving)
        if self._closing_view:
            return replace(self._closing_view, leaving=leaving and self._closing_view.page == "summary")
        return views.of_onboarding(self._onboarding, leaving)


def _analysed(visit: Visit, take: Take) -> Attempt:
    return Attempt(take.question, take.question.analyse(take, visit.context), take)
