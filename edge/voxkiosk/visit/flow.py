"""One visit: which step is open, what it waits for, and which results follow."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from voxkiosk.packs import Pack
from voxkiosk.records import Age, AskedStep, Outcome, VisitEnd
from voxkiosk.steps import NOMATCH
from voxkiosk.tasks.base import Attempt, Context, Decision, Entry, Notice, Output, Task
from voxkiosk.visit import notices
from voxkiosk.visit.endpointer import Utterance
from voxkiosk.visit.events import Finding, Page, Visitor
from voxkiosk.visit.groups import Groups
from voxkiosk.visit.route import Route

MAX_STEPS = 1000  # a pack may loop, and a radio never stops talking
MAX_TAKES_A_TOUCH = 3  # then a guided visit stops listening to whoever is talking
BYSTANDER_DB = 18  # below the person's quietest take
_GOOD = ("review", "another")  # the decisions after which a step has not been skipped
_ANSWERED = ("next", "review", "confirm")


class Visit:
    """Its methods add to `findings`, which the caller empties. `question` is None once it has ended.

    A guided visit leaves a step only at a touch, or after a take that began at one.
    """

    def __init__(
        self, pack: Pack, visitor: Visitor, context: Context, *, age: Age | None, touched: bool
    ) -> None:
        """With no `age`, the person is asked. `touched` is false if a scan alone began the visit."""
        self.pack = pack
        self.visitor = visitor
        self.results: list[BaseModel] = []
        self.findings: list[Finding] = []
        self.context = replace(context, results=self.results)
        self.outcome: Outcome | None = None
        self.spoke = self.alerted = False
        self.moves = 0
        self._age = age
        self._route = Route(pack)
        self._groups = Groups(pack)
        self._asked_again = 0
        self._quietest_db: float | None = None
        self._alert_unseen = self._cancelling = False
        self._open(pack.questions[0], touched)
        self.waiting |= context.guided and not touched

    def _open(self, question: Task | None, touched: bool) -> None:
        self.question = question
        self.notice: Notice | None = None
        self.under_review: Output | None = None
        self.proposal: Output | None = None
        """What was understood, for the person to confirm."""
        self.unconfirmed_alert: Output | None = None
        """An answer that may be an alert, and is not stored yet. Only another answer takes its place."""
        self._alert_stored = False
        self._awaiting_touch: tuple[Output, ...] = ()
        self.attempts: list[Attempt] = []
        self._decision: Decision | None = None
        self._so_far: Attempt | None = None  # the open take, as it was analysed at its last pause
        self.done = 0
        """How many attempts at the step were good."""
        self._silences = self._takes = 0
        self._waited_s = 0.0
        self.waiting: bool = False
        """The step is on show, and no take begins until a touch."""
        if question:
            earlier = self._route.enter(question)
            # A panel shows little or nothing, so the press that led here also starts the take.
            started = touched and not self.context.has_screen
            self.waiting = self.context.guided and question.starts_at_touch and not started
            if earlier and question.revisable(self.context):
                self.proposal, self.waiting = Output(earlier), True
            if question.needs_age and self._age:
                self.set_age(self._age)

    @property
    def page(self) -> Page:
        if self._cancelling:
            return "cancel"
        if self._alert_unseen:
            return "alert"
        if self.question and self.question.needs_age and not self._age:
            return "age"
        return "review" if self.under_review else "question"

    @property
    def listening(self) -> bool:
        """Whether a take is wanted now."""
        asking = self.question if self.page == "question" and not self.waiting else None
        return bool(asking and asking.listens(self.context))

    @property
    def attended(self) -> bool:
        """Whether there has been any sign of a person."""
        return bool(self.spoke or self.alerted or self._route.skipped or self.visitor.person_id)

    @property
    def following(self) -> Task | None:
        assert self.question
        return self.pack.following(self.question, self._decision.label if self._decision else None)

    @property
    def can_go_back(self) -> bool:
        previous = self._route.previous
        return bool(self.context.guided and previous and previous.revisable(self.context))

    def set_language(self, language: str) -> None:
        self.context = replace(self.context, language=language)
        self.visitor = replace(self.visitor, language=language if self.context.has_screen else None)

    def set_age(self, age: Age) -> None:
        self._age, self.visitor = age, replace(self.visitor, age=age)
        self.context = replace(self.context, age=None if age.group == "14_or_over" else 0)

    def is_bystander(self, ending: Utterance[Attempt]) -> bool:
        """Hands-free, only its level can tell that a take is not from the person whose id the visit has."""
        context, quietest_db = self.context, self._quietest_db
        if context.guided or not (context.live and self.visitor.person_id) or quietest_db is None:
            return False
        is_speech = not ending.take.question.endpointing.sustained  # a pack may ask for the softest vowel
        return is_speech and ending.level_db < quietest_db - BYSTANDER_DB

    def preview(self, attempt: Attempt) -> None:
        """Takes the analysis from a pause, while the take may still go on."""
        decision = self._decide(attempt)
        understood = decision.action == "review" and decision.label != NOMATCH
        self._so_far = attempt if understood or decision.if_skipped else None
        self._note_alert(decision.provisional, is_answer=decision.action in _ANSWERED)
        if self.proposal or decision.proposal:
            self.proposal, self.notice = decision.proposal, decision.notice if decision.proposal else None
        if decision.action == "next":
            self._groups.precompute(
                attempt, self.pack.following(attempt.question, decision.label), self.context
            )

    def attempted(self, attempt: Attempt, ending: Utterance[Attempt] | None = None) -> None:
        decision = self._decide(attempt)
        if decision.action == "unheard":
            return self.unheard(ending.elapsed_s if ending else 0)
        self.spoke, self._silences, self._so_far = True, 0, None
        if decision.action == "stop":
            return self.cancel(ask=self.context.guided and self.context.has_screen)
        if decision.action == "retry" or not attempt.question.recordings:
            attempt = replace(attempt, take=None)
        if not attempt.question.group and decision.action in ("review", "confirm"):
            self.attempts = [replace(earlier, take=None) for earlier in self.attempts]
        self._asked_again += decision.action == "retry"
        self.done += decision.action in _GOOD
        self.attempts.append(attempt)
        self._groups.add(attempt)
        self._takes += 1
        if ending and decision.action != "retry":
            self._quietest_db = min(ending.level_db, self._quietest_db or ending.level_db)
        self._apply(decision, touched=False)
        cut_off = ending and ending.cut_off and not attempt.question.endpointing.sustained
        if cut_off and self.question and not (self.notice and self.notice.cause):
            self.notice = Notice(f"{notices.CUT_OFF} {self.notice or ''}".strip(), notices.CUT_OFF.cause)

    def unheard(self, elapsed_s: float, *, muted: bool = False) -> None:
        """A silence counts once the person has had their time to begin, which a noise does not shorten."""
        assert self.question
        self.proposal = self._so_far = None
        self._waited_s += elapsed_s
        start_s = self.question.timeout_s or self.question.endpointing.start_s
        thinking_s = self.question.thinking_s() if self.context.guided else 0
        if self._waited_s < max(start_s, thinking_s):
            return
        self._waited_s = 0
        self._silences += 1
        if not self.context.guided and (self._silences >= 2 or not self.attended):
            return self.end("interrupted" if muted else "abandoned")
        self._asked_again += 1
        self.pause(notices.MUTED if muted else notices.NOT_HEARD)

    def pause(self, notice: Notice | None = None) -> None:
        """Drops the open take. A guided visit then waits for a touch."""
        self.notice, self.waiting = notice, self.context.guided
        self.proposal = self._so_far = None
        if self._decision and self._decision.action == "confirm":  # the person wants another answer
            self._decision = None

    def note_touch(self) -> None:
        """The person is still there, so the try under review was theirs."""
        self._keep(self._awaiting_touch)
        self._awaiting_touch = ()

    def store_alert(self) -> None:
        """Stores the unconfirmed alert, if there is one. The person may still confirm or change it."""
        if self.unconfirmed_alert:
            unseen = self._alert_unseen
            self._keep([self.unconfirmed_alert])
            self._alert_unseen, self.unconfirmed_alert = unseen, None

    def start(self) -> None:
        """Goes on from whatever the visit waits at."""
        if self._cancelling:
            self._cancelling = False
        elif self._alert_unseen:
            self._alert_unseen = False
        elif self.under_review:
            self._advance(touched=True)
        elif self.proposal:
            self.enter(None)
        elif self.page == "question":
            self.waiting, self._takes = False, 0

    def repeat(self) -> None:
        if self.page in ("question", "review"):
            self.pause(None if self.proposal or self.under_review else self.notice)
            self.under_review, self.waiting, self._takes, self._waited_s = None, False, 0, 0

    def enter(self, entry: Entry | None) -> None:
        """Takes an answer by touch or, with no entry, the person's agreement to the proposal."""
        asking = self.question if self.page == "question" and self.context.guided else None
        decision = asking and asking.confirm(entry, self.proposal, self.context)
        if asking and entry and not entry.confirmed:
            self.pause()
            if decision:
                self._note_alert(decision.outputs, is_answer=decision.action in _ANSWERED)
        elif decision:
            self.spoke, self._so_far = True, None
            self._apply(decision, touched=True)

    def skip(self) -> None:
        """Goes on. What was understood until now is not lost."""
        assert self.question
        if self.page == "age":
            return self.set_age(Age(group="unknown", source="person"))
        if self.page in ("cancel", "alert"):
            return
        if self._so_far:
            self.attempted(self._so_far)
            if self.under_review:
                return self.note_touch()  # the learner answered, and did not wait for the pause to end
        if self.unconfirmed_alert:
            self._decision = Decision("next", provisional=(self.unconfirmed_alert,))
        elif self._decision and self._decision.if_skipped:
            self._decision = Decision("next", provisional=self._decision.if_skipped)
        elif not (self.done or (self._decision and self._decision.provisional)):
            self._route.skip()
        self._advance(touched=True)

    def back(self) -> None:
        if self.can_go_back and self.page in ("question", "age"):
            self.store_alert()
            self._open(self._route.back(), touched=True)
            self.moves += 1

    def cancel(self, *, ask: bool) -> None:
        """With `ask`, a person who has given anything chooses whether it is kept."""
        if ask and not self._cancelling and (self.results or self._groups or self.attempts):
            self._cancelling, self.waiting = True, self.context.guided
        else:
            self.end("cancelled")

    def leave(self) -> None:
        """Nobody came back to the page."""
        failed = self.notice == notices.MUTED
        self.end("cancelled" if self._cancelling else "interrupted" if failed else "abandoned")

    def end(self, outcome: Outcome) -> None:
        """Gives what is still owed. A guest's visit in which nothing happened leaves no result."""
        last = self._decision if self.question else None
        if self._so_far and (unfinished := self._decide(self._so_far)).provisional:
            last = unfinished
        if outcome != "discarded":
            if last and last.action == "review" and not self.following:
                outcome = "complete"  # the learner left at the last answer's review
            self.store_alert()
            self._keep(last.provisional if last else ())
            self._keep(self._groups.conclude(None, self.context))
            self._keep(map(Output, self.pack.totals(self.results, self._route.withdrawn())))
        self.outcome = outcome
        self._alert_unseen = self._cancelling = False
        self._open(None, touched=False)
        if self.attended:
            self._keep([Output(self._summary(outcome))])

    def _summary(self, outcome: Outcome) -> VisitEnd:
        if outcome == "discarded":
            return VisitEnd(outcome=outcome)
        route = self._route
        return VisitEnd(
            outcome=outcome,
            skipped=tuple(route.skipped),
            asked_again=self._asked_again,
            asked=tuple(AskedStep(id=q.id, prompt=q.prompt, marked=q.marked) for q in route.asked.values()),
            failed=tuple(route.failed),
            withdrawn=route.withdrawn(),
        )

    def _decide(self, attempt: Attempt) -> Decision:
        return attempt.question.decide([*self.attempts, attempt], self.context)

    def _apply(self, decision: Decision, touched: bool) -> None:
        assert self.question
        if self.done and self._decision and decision.action == "retry" and not decision.provisional:
            decision = replace(decision, provisional=self._decision.provisional, label=self._decision.label)
        self._decision, self.notice, self.proposal = decision, decision.notice, decision.proposal
        self._note_alert(decision.provisional, is_answer=decision.action in _ANSWERED)
        self._awaiting_touch = decision.if_touched
        self._keep(decision.outputs)
        if decision.action == "next":
            return self._advance(touched, failed=decision.notice is not None)
        if decision.action == "review":
            self.under_review = (*decision.outputs, *decision.provisional, *decision.if_touched)[-1]
        again = decision.action == "retry" and self._takes < MAX_TAKES_A_TOUCH and not touched
        self.waiting = self.context.guided and (self.question.starts_at_touch or not again)

    def _advance(self, touched: bool, *, failed: bool = False) -> None:
        following, decision = self.following, self._decision
        self._keep(decision.provisional if decision else ())
        self._route.leave(decision.label if decision else None, failed)
        self._decision = None
        self.moves += 1
        if following is None or self.moves >= MAX_STEPS:
            return self.end("interrupted" if following else "complete")
        self._keep(self._groups.conclude(following, self.context))
        self._open(following, touched)
        if self._alert_unseen and not (self.context.guided and self.context.has_screen):
            self._alert_unseen, self.notice = False, notices.SEE_STAFF
        elif failed:
            self.notice = notices.STEP_FAILED

    def _note_alert(self, outputs: Iterable[Output], *, is_answer: bool) -> None:
        alert = next((output for output in outputs if _is_alert(output.result)), None)
        if alert or is_answer:
            self.unconfirmed_alert = alert

    def _keep(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            is_alert = _is_alert(output.result)
            if is_alert and self._alert_stored and getattr(output.result, "unsure", False):
                self._alert_unseen = True  # the staff have this step's alert already
            elif self._route.note(output.result):
                self.results.append(output.result)
                self.findings.append(Finding(self.visitor, output.result, output.takes))
                if is_alert:
                    self.alerted = self._alert_unseen = self._alert_stored = True


def _is_alert(result: BaseModel) -> bool:
    return getattr(result, "alert", False)
